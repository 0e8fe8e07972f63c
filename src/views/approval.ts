// An approval or a question as people see it.

import type * as z from "zod";
import type { Flow } from "../core/flow.ts";
import { bounds } from "../core/nodes/approval.ts";
import { askedOf, checkAsked, lapseOf, levelOf } from "../core/people/chain.ts";
import type { Thread } from "../core/thread.ts";
import type { ApprovalVisit } from "../core/visit.ts";
import { type Found, findApproval, waitId } from "../core/waits.ts";
import type { PeopleNode } from "../graph/document.ts";
import { inlined } from "../graph/schema/json-schema.ts";
import { maskField } from "../graph/sensitive.ts";
import { iso, isoOrNull } from "../text.ts";
import { contextOf } from "./context.ts";
import { scrubOf } from "./mask.ts";
import type * as shapes from "./shapes.ts";

export type ApprovalWait = z.output<typeof shapes.approvalWait>;

export function approvalWait(
  thread: Thread,
  label: string,
  node: PeopleNode,
  visit: ApprovalVisit,
  flow?: Flow,
): ApprovalWait {
  const { hash, yes, deadline, since, level } = visit;
  const [title, payload] = scrubOf(thread)([visit.title, visit.shown ?? visit.payload] as const);
  return {
    ...{ id: waitId(thread, visit), kind: node.kind, node: label, since: iso(since) },
    ...{
      title,
      payload,
      context: scrubOf(thread)(contextOf(visit, flow)),
      hash,
      to: askedOf(visit),
      need: levelOf(node, level).need,
      approvedBy: yes,
    },
    deadline: isoOrNull(deadline),
    undelivered: (thread.deliveries[visit.id] ?? []).flatMap(({ place, failure }) =>
      failure ? { to: place, ...failure } : [],
    ),
  };
}

/** A field that an approval lets be edited, or that a question asks for. */
export type FormField = z.output<typeof shapes.formField>;

export type ApprovalView = z.output<typeof shapes.approval>;

function fieldsOf(thread: Thread, { flow, label, node, visit, former }: Found): FormField[] {
  if (former) return [];
  const graph = thread.live.graph.graphAt(label);
  return (node.kind === "ask" ? [node.into] : Object.keys(node.editable)).map((name) => {
    const value = visit.values[name];
    return {
      name,
      // An editable field is never sensitive, and while it is open its value must come back as it is.
      value:
        value === undefined || flow
          ? value
          : scrubOf(thread)(maskField(graph.sensitive(), name, value)),
      schema: inlined(graph.document.state, graph.fields.schema(name) ?? true),
      bounds: flow && node.kind === "approval" ? scrubOf(thread)(bounds(flow, node, name)) : "",
    };
  });
}

export function viewAt(thread: Thread, found: Found, level: number): ApprovalView {
  const { label, node, visit } = found;
  const { outcome, yes, votes, comment } = visit;
  return {
    ...approvalWait(thread, label, node, visit, found.flow),
    thread: thread.id,
    graph: thread.live.graph.document.id,
    outcome: outcome === "expired" ? undefined : outcome,
    decidedBy: outcome === "approved" ? yes : votes.slice(-1).map(({ by }) => by),
    comment: scrubOf(thread)(comment),
    lapse: lapseOf(visit, level),
    needsAccess: node.identity === "access",
    fields: fieldsOf(thread, found),
  };
}

/** Open or decided. With `to`, only if that person was asked and it has not lapsed for them. */
export function approvalView(thread: Thread, id: string, to?: string): ApprovalView {
  const found = findApproval(thread, id);
  if (to !== undefined) checkAsked(found.visit, to);
  return viewAt(thread, found, found.visit.level);
}
