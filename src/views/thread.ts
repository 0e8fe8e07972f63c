// A thread as the API, the link page and the harness show it.

import type * as z from "zod";
import { statusOf } from "../core/agenda.ts";
import type { Usage } from "../core/bounds/usage.ts";
import { addressOf, type Flow, labelOf, oldestFirst } from "../core/flow.ts";
import { lacksHandler } from "../core/nodes/call.ts";
import { shownOf } from "../core/state.ts";
import { keyOf, nodeOf, type Thread, topOf } from "../core/thread.ts";
import type { Failure, Visit } from "../core/visit.ts";
import { waitId } from "../core/waits.ts";
import type { Json, JsonObject } from "../graph/json.ts";
import { wholeOf } from "../graph/path.ts";
import { asksPeople, type CallNode } from "../graph/traits.ts";
import { inputOf } from "../graph/values.ts";
import { iso, isoOrNull } from "../text.ts";
import { approvalWait } from "./approval.ts";
import { scrubOf, shownFailure } from "./mask.ts";
import type * as shapes from "./shapes.ts";

export type Wait = z.output<typeof shapes.wait>;
export type UsageView = z.output<typeof shapes.usage>;

export function usageView(used: Usage | undefined): UsageView | undefined {
  if (!used) return undefined;
  const { inputTokens, outputTokens, costUsd, estimated, unpriced } = used;
  return {
    inputTokens,
    outputTokens,
    costUsd: unpriced > 0 ? null : costUsd,
    estimated: estimated > 0,
  };
}

export interface ThreadView<State = JsonObject>
  extends Omit<z.output<typeof shapes.thread>, "state"> {
  state: State;
}

/** What people were shown, or what an effect or an undo is given, with the sensitive fields in it masked. */
export function shownPayload(flow: Flow): Json | undefined {
  const { visit, live } = flow;
  if (visit?.kind === "approval") return visit.shown ?? visit.payload;
  if (visit?.kind !== "call") return undefined;
  if (visit.undo || visit.input === undefined || live.graph.sensitive().size === 0)
    return (visit.undo ?? visit).input;
  return inputOf(live.graph.node(visit.node) as CallNode, shownOf(flow));
}

function waitOf(thread: Thread, flow: Flow): Wait {
  const visit = flow.visit as Visit;
  const node = nodeOf(thread, flow);
  if (visit.kind === "approval" && asksPeople(node))
    return approvalWait(thread, labelOf(flow), node, visit, flow);
  const base = { id: waitId(thread, visit), node: labelOf(flow), since: iso(visit.since) };
  if (visit.kind === "call") {
    const error = shownFailure(scrubOf(thread), visit.problem as Failure);
    if (lacksHandler(visit)) return { ...base, kind: "handler", error };
    if (visit.outage) return { ...base, kind: "outage", error };
    const payload = scrubOf(thread)(shownPayload(flow) ?? null);
    return {
      ...base,
      kind: visit.undo ? "undo" : "effect",
      key: keyOf(thread, addressOf(flow)),
      payload,
      error,
    };
  }
  const deadline = isoOrNull(visit.wakeAt);
  return node.kind === "wait"
    ? { ...base, kind: "wait", event: node.event, deadline }
    : { ...base, kind: "sleep", deadline };
}

export function threadView(thread: Thread, reveal = false): ThreadView {
  const [scrub, top] = [scrubOf(thread), topOf(thread)];
  const { id, version, end, live } = thread;
  const stuck = [...live.phases.held, ...live.phases.waiting];
  return {
    id,
    graph: live.graph.document.id,
    version,
    status: statusOf(thread),
    verdict: end?.verdict ?? null,
    state: reveal ? { ...top.own } : scrub(wholeOf(shownOf(top))),
    waits: oldestFirst(stuck).map((flow) => waitOf(thread, flow)),
    error: end?.error ? shownFailure(scrub, end.error) : null,
    undoErrors: thread.undoFailures.map((failure) => shownFailure(scrub, failure)),
    parent: thread.parent,
    successor: thread.successor,
    steps: thread.counts.steps,
    usage: usageView(top.used),
    startedAt: iso(thread.startedAt),
    updatedAt: iso(thread.updatedAt),
  };
}
