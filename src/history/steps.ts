import type * as z from "zod";
import { isObject, type Json, sizeOf } from "../base/json.ts";
import { limits } from "../base/limits.ts";
import { iso } from "../base/text.ts";
import type { Left } from "../core/facts.ts";
import {
  addressOf,
  fanOutOf,
  isLane,
  type Lane,
  labelOf,
  type Parent,
  type Worker,
} from "../core/flow.ts";
import { intoWrites } from "../core/leave.ts";
import { batchOf, shownOf } from "../core/state.ts";
import { keyOf, nodeOf, type Thread, topOf } from "../core/thread.ts";
import type { Visit } from "../core/visit.ts";
import type { Node } from "../graph/document.ts";
import { wholeOf } from "../graph/path.ts";
import { maskField } from "../graph/sensitive.ts";
import { isAgentTask } from "../graph/traits.ts";
import type { Journal } from "../runtime/journal.ts";
import { contextOf } from "../views/context.ts";
import type { Scrub } from "../views/mask.ts";
import type { Page } from "../views/page.ts";
import { shownPayload, usageView } from "../views/thread.ts";
import { edgesTried, ownChecks } from "../views/why.ts";
import { type Moment, momentsAfter } from "./moments.ts";
import type * as shapes from "./shapes.ts";

export type Step = z.output<typeof shapes.step>;

export type StepWithState = z.output<typeof shapes.stepWithState>;

/** The fields that a step has because of its visit's kind. */
function particulars({ thread, flow, fact }: Moment, scrub: Scrub): Partial<Step> {
  const visit = flow.visit as Visit;
  const payload = scrub(shownPayload(flow));
  if (visit.kind === "request") {
    const votes = visit.votes.map((vote) => ({
      ...vote,
      at: iso(vote.at),
      edits: scrub(vote.edits),
      comment: scrub(vote.comment),
    }));
    return { payload, context: scrub(contextOf(visit, isLane(flow) ? flow : undefined)), votes };
  }
  if (visit.kind === "pause") return {};
  if (visit.kind === "fanOut") return { approval: visit.grant?.step };
  const sensitive = flow.live.graph.sensitive();
  const receipt = isObject(fact.receipt)
    ? Object.fromEntries(
        Object.entries(fact.receipt).map(([key, part]) => [key, maskField(sensitive, key, part)]),
      )
    : fact.receipt;
  return {
    attempts: visit.sends,
    model: visit.model,
    payload,
    key: payload === undefined || visit.reused ? undefined : keyOf(thread, addressOf(flow)),
    receipt: scrub(receipt),
    reused: visit.reused,
    approval: visit.grant?.step,
  };
}

/** A detail that goes into a sensitive field is as sensitive as it is there. */
function shownDetail({ live: { graph } }: Worker, node: Node, { exit, detail }: Left): Json {
  const [write] = Object.entries(intoWrites(graph, node, exit, detail));
  if (!write) return detail ?? null;
  const shown = maskField(graph.sensitive(), ...write);
  return write[1] === detail ? shown : ((shown as Json[])[0] as Json);
}

/** A step of an agent that went as usual is routing, unless it is the model's turn or stands in for one. */
function isRouting({ live: { graph } }: Worker, name: string, { exit, to }: Left): boolean {
  if (!graph.isAgent() || isAgentTask(graph.node(name)) || name === "spent") return false;
  return (exit === "completed" || exit === "met") && !(name === "pick" && to === "report");
}

/** Applies the step to its thread, and describes it. */
export function stepOf(moment: Moment, scrub: Scrub): Step {
  const { thread, flow, fact, at } = moment;
  const visit = flow.visit as Visit;
  const node = nodeOf(thread, flow);
  const step: Step = {
    step: moment.step,
    node: labelOf(flow),
    exit: fact.exit,
    detail: scrub(shownDetail(flow, node, fact)),
    address: addressOf(flow),
    version: thread.version,
    after: flow.cause,
    to: fact.to,
    edge: fact.edge,
    routing: isRouting(flow, visit.node, fact) || undefined,
    why: [],
    wrote: isLane(flow) ? Object.keys(batchOf(flow, fact.writes, fact.merge, fact.cleared)) : [],
    startedAt: iso(visit.since),
    endedAt: iso(at),
    usage: usageView(visit.used),
    ...(isLane(flow) && ownChecks(flow, node, scrub)),
    ...particulars(moment, scrub),
  };
  moment.apply();
  if (isLane(flow)) step.why = edgesTried(flow, visit.node, fact, scrub);
  return step;
}

/** A page also ends early when its steps are large. */
export function stepsPage(
  journal: Journal,
  scrub: Scrub,
  total: number,
  after: number,
  limit: number,
): Page<Step> {
  const items: Step[] = [];
  let bytes = 0;
  for (const moment of after < total ? momentsAfter(journal, after) : []) {
    const step = stepOf(moment, scrub);
    items.push(step);
    bytes += sizeOf(step);
    if (items.length === limit || bytes > limits.resultBytes) break;
  }
  const last = after + items.length;
  return { items, next: last < total ? String(last) : null };
}

/** An undo has no state of its own. It is shown that of the graph which is being undone, or else of the lane at the join. */
function undoneLane(thread: Thread, parent: Parent): Lane {
  if (parent.kind === "root") return topOf(thread);
  return nodeOf(thread, parent).kind === "subgraph" ? (fanOutOf(parent).lanes[0] as Lane) : parent;
}

export function stepWithState(moment: Moment, scrub: Scrub): StepWithState {
  const { flow } = moment;
  const view = shownOf(isLane(flow) ? flow : undoneLane(moment.thread, flow.live.parent));
  const earlier = Object.entries(wholeOf(view));
  const step = stepOf(moment, scrub);
  const before = Object.fromEntries(earlier.filter(([field]) => step.wrote.includes(field)));
  return { ...step, state: scrub(wholeOf(view)), before: scrub(before) };
}
