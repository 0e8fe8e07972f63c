// A person's yes, bound to one payload.

import { EdgeweaveError, orRefusal, quoted } from "../../errors.ts";
import { comparisons, passes } from "../../graph/condition.ts";
import type { NodeOf } from "../../graph/document.ts";
import { hashOf, type Json, type JsonObject, same } from "../../graph/json.ts";
import { overlay, type View } from "../../graph/path.ts";
import { resolve } from "../../graph/values.ts";
import type { Flow } from "../flow.ts";
import { payloadOf } from "../grants.ts";
import { leave } from "../leave.ts";
import {
  alreadyDecided,
  beginRequest,
  checkAsked,
  hasExpired,
  levelOf,
  notify,
  passUnreached,
  peopleOf,
  type Question,
  requestOf,
  titleIn,
} from "../people/chain.ts";
import { refresh } from "../people/errands.ts";
import { rulingOf } from "../rule.ts";
import { reserve, shownOf, viewOf } from "../state.ts";
import type { Turn } from "../turn.ts";
import type { ApprovalVisit } from "../visit.ts";
import type { Rules } from "./rules.ts";

type Approval = NodeOf<"approval">;
type Outcome = NonNullable<ApprovalVisit["outcome"]>;

export interface Decision {
  approved: boolean;
  by: string;
  /** The channel that it came by. */
  via: string;
  /** The hash of the payload that the person saw. */
  hash: string;
  edits?: JsonObject;
  comment?: string;
}

/** What is put before a person, once `edits` are made. */
function question(flow: Flow, node: Approval, edits: JsonObject): Question {
  const { graph } = flow.live;
  const [view, visible] = [overlay(viewOf(flow), edits), overlay(shownOf(flow), edits)];
  const payloadIn = (state: View): Json =>
    node.authorizes
      ? payloadOf(graph, node.authorizes, state)
      : (resolve(node.with ?? null, state) ?? null);
  const payload = payloadIn(view);
  const editable = Object.keys(node.editable).map((field) => [field, view.get(field)]);
  return {
    title: titleIn(flow, node, visible),
    payload,
    shown: graph.sensitive().size > 0 ? payloadIn(visible) : undefined,
    context: node.context === undefined ? undefined : resolve(node.context, visible),
    hash: hashOf(Object.keys(edits).length > 0 ? [payload, edits] : payload),
    values: Object.fromEntries(editable.filter(([, value]) => value !== undefined)),
    edits,
  };
}

export function conclude(turn: Turn, flow: Flow, node: Approval, outcome: Outcome): void {
  const { id, payload, edits, yes, votes, comment } = requestOf(flow);
  const approved = outcome === "approved";
  const grant = approved ? { hash: hashOf(payload), step: turn.thread.counts.steps + 1 } : null;
  turn.change(flow, outcome, { outcome });
  if (requestOf(flow).people.length > 0) refresh(turn, id);
  leave(turn, flow, {
    exit: outcome,
    detail: {
      approved,
      by: approved ? yes : votes.flatMap((cast) => (cast.approved ? [] : cast.by)),
      ...(comment && { comment }),
    },
    writes: approved ? edits : undefined,
    grants: node.authorizes ? { [node.authorizes]: grant } : undefined,
  });
}

function checkEdit(flow: Flow, node: Approval, field: string, value: Json): void {
  const refuse = (message: string): EdgeweaveError =>
    new EdgeweaveError("invalid_edit", message, { field });
  if (!Object.hasOwn(node.editable, field)) {
    throw refuse(
      `"${field}" cannot be edited. The editable fields are: ${quoted(Object.keys(node.editable)) || "none"}.`,
    );
  }
  flow.live.graph.fields.demand(field, value, "invalid_edit");
  const [test, view] = [node.editable[field] as Json, viewOf(flow)];
  if (same(test, {}) || same(value, view.get(field))) return;
  if (orRefusal(() => passes(field, test, overlay(view, { [field]: value }), view)) !== true) {
    throw refuse(`"${field}" must be ${bounds(flow, node, field)}.`);
  }
}

const operatorWords: Record<string, string> = {
  $eq: "equal to",
  $ne: "other than",
  $gt: "more than",
  $gte: "at least",
  $lt: "less than",
  $lte: "at most",
  $in: "one of",
  $contains: "something that contains",
  $glob: "text like",
};

/** What an edit must keep to, in words: "more than 0 and at most 500". */
export function bounds(flow: Flow, node: Approval, field: string): string {
  const test = node.editable[field] as Json;
  const worded = same(test, {})
    ? []
    : comparisons(test).filter(([operator]) => operator in operatorWords);
  return worded
    .map(
      ([operator, operand]) =>
        `${operatorWords[operator]} ${JSON.stringify(resolve(operand, shownOf(flow)) ?? null)}`,
    )
    .join(" and ");
}

/** The decision, with the defaults inside its edits filled in. */
function withDefaults({ live: { graph } }: Flow, decision: Decision): Decision {
  const edits = Object.entries(decision.edits ?? {}).map(([field, value]) => [
    field,
    graph.fields.filled(field, value).value,
  ]);
  return { ...decision, edits: Object.fromEntries(edits) };
}

/** Whether this person has already decided just this. */
function repeats(visit: ApprovalVisit, { approved, by, hash, edits = {} }: Decision): boolean {
  if (!approved) return visit.votes.some((cast) => cast.by === by && !cast.approved);
  const agrees = Object.entries(edits).every(([field, value]) => same(value, visit.values[field]));
  const ownEdit =
    visit.edited?.by === by && visit.edited.hash === hash && Object.keys(edits).length > 0;
  return (
    visit.yes.includes(by) &&
    visit.outcome !== "rejected" &&
    agrees &&
    (hash === visit.hash || ownEdit)
  );
}

/**
 * Records a decision, or throws having changed nothing. Gives the outcome if this decides it.
 * A closed approval has no `flow`.
 */
export function vote(
  turn: Turn,
  flow: Flow | undefined,
  node: Approval,
  visit: ApprovalVisit,
  given: Decision,
): Outcome | undefined {
  const decision = flow ? withDefaults(flow, given) : given;
  const { approved, by, via, hash, comment } = decision;
  checkAsked(visit, by);
  if (repeats(visit, decision)) return undefined;
  if (!flow) throw alreadyDecided(visit);
  if (hash !== visit.hash)
    throw new EdgeweaveError(
      "stale_hash",
      "The request has changed since you saw it. Look at it again.",
    );
  const cast = { by, via, at: turn.now, approved, hash, comment };
  if (!approved) {
    turn.change(flow, "voted", { votes: [...visit.votes, cast], comment: comment ?? "" });
    return "rejected";
  }
  const changes = Object.entries(decision.edits ?? {}).filter(
    ([field, value]) => !same(value, visit.values[field]),
  );
  for (const [field, value] of changes) checkEdit(flow, node, field, value);
  const edits = changes.length > 0 ? Object.fromEntries(changes) : undefined;
  const edited = edits && {
    ...question(flow, node, { ...visit.edits, ...edits }),
    edited: { by, hash },
  };
  // Each vote is kept with its edits, and two people can edit in turn for ever.
  if (edited) reserve(turn, { ...edited, cast: { ...cast, comment: comment ?? "", edits } });
  turn.change(flow, "voted", {
    ...edited,
    yes: [...new Set([...(edited ? [] : visit.yes), by])],
    votes: [...visit.votes, { ...cast, hash: edited?.hash ?? hash, edits }],
    comment: comment ?? visit.comment,
  });
  if (visit.yes.length >= levelOf(node, visit.level).need) return "approved";
  refresh(turn, visit.id);
  if (edited) notify(turn, flow, node, "ask");
  return undefined;
}

export const approval: Rules<Approval> = {
  arrive(turn, flow, node) {
    const { approves, whyAsked } = rulingOf(turn.thread, flow, node);
    const people = approves ? [] : peopleOf(flow, node);
    beginRequest(turn, flow, node, people, { ...question(flow, node, {}), whyAsked });
    if (approves) conclude(turn, flow, node, "approved");
    else notify(turn, flow, node, "ask");
  },

  settle: passUnreached,

  due(turn, flow, node) {
    if (hasExpired(turn, flow, node)) conclude(turn, flow, node, "expired");
  },
};
