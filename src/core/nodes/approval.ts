// A person's yes, bound to one payload. From its notice to its effect, an approval goes like this:
//
// 1. `arrive` begins a request. Unless `autoApprove` says yes, `notify` puts notices for its people in the outbox.
// 2. A decision comes in as a command, and `vote` records it if it quotes the payload's present hash.
// 3. Once enough people have said yes, `conclude` leaves by `approved`, with a grant for that payload.
// 4. A destructive effect's own `arrive`, in `call.ts`, goes on only if its payload still has the grant's hash.
// 5. The grant is used up when the lane follows an edge from the effect (`followEdge`, in `evolve/flows.ts`).

import { EdgeweaveError } from "../../base/errors.ts";
import { hashOf, type Json, type JsonObject, same } from "../../base/json.ts";
import type { NodeOf } from "../../graph/document.ts";
import { overlay, type View } from "../../graph/path.ts";
import { resolve } from "../../graph/values.ts";
import type { Lane } from "../flow.ts";
import { payloadOf } from "../grants.ts";
import { leave } from "../leave.ts";
import {
  alreadyDecided,
  beginRequest,
  checkAsked,
  escalateIfUnreached,
  hasExpired,
  remindOrEscalate,
  titleIn,
} from "../people/chain.ts";
import { checkEdit, withDefaults } from "../people/edits.ts";
import { levelOf, notify, updateNotices } from "../people/notices.ts";
import { peopleOf } from "../people/recipients.ts";
import { rulingOf } from "../rule/ruling.ts";
import { reserve, shownOf, viewOf } from "../state.ts";
import type { Transaction } from "../transaction.ts";
import type { Question, RequestVisit } from "../visit.ts";
import type { Request } from "../waits.ts";
import type { Behaviour } from "./behaviour.ts";

type Approval = NodeOf<"approval">;
type Outcome = "approved" | "rejected" | "expired";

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
function questionOf(lane: Lane, node: Approval, edits: JsonObject): Question {
  const { graph } = lane.live;
  const [view, visible] = [overlay(viewOf(lane), edits), overlay(shownOf(lane), edits)];
  const payloadIn = (state: View): Json =>
    node.authorizes
      ? payloadOf(graph, node.authorizes, state)
      : (resolve(node.with ?? null, state) ?? null);
  const payload = payloadIn(view);
  const editable = Object.keys(node.editable).map((field) => [field, view.get(field)]);
  return {
    title: titleIn(lane, node, visible),
    payload,
    shown: graph.sensitive().size > 0 ? payloadIn(visible) : undefined,
    context: node.context === undefined ? undefined : resolve(node.context, visible),
    hash: hashOf(Object.keys(edits).length > 0 ? [payload, edits] : payload),
    values: Object.fromEntries(editable.filter(([, value]) => value !== undefined)),
    edits,
  };
}

/** Whether this person has already made this same decision, as after a double click. */
function isRepeat(
  visit: RequestVisit,
  { approved, by, hash }: Decision,
  edits: JsonObject,
): boolean {
  if (!approved) return visit.votes.some((cast) => cast.by === by && !cast.approved);
  const agrees = Object.entries(edits).every(([field, value]) => same(value, visit.values[field]));
  const isOwnEdit =
    visit.edited?.by === by && visit.edited.hash === hash && Object.keys(edits).length > 0;
  return (
    visit.yes.includes(by) &&
    visit.outcome !== "rejected" &&
    agrees &&
    (hash === visit.hash || isOwnEdit)
  );
}

/** What the votes so far decide, if anything. A single no rejects the request. */
export function outcomeOfVotes(
  node: Approval,
  { votes, yes, level }: RequestVisit,
): Outcome | undefined {
  if (votes.at(-1)?.approved === false) return "rejected";
  return yes.length >= levelOf(node, level).need ? "approved" : undefined;
}

/** Records a decision, or throws having changed nothing. A repeat changes nothing either. */
export function vote(
  tx: Transaction,
  { lane, node, visit }: Request<Approval>,
  decision: Decision,
): void {
  const { approved, by, via, hash, comment } = decision;
  const given = lane ? withDefaults(lane, decision.edits ?? {}) : (decision.edits ?? {});
  checkAsked(visit, by);
  if (isRepeat(visit, decision, given)) return;
  if (!lane) throw alreadyDecided(visit);
  if (hash !== visit.hash)
    throw new EdgeweaveError(
      "stale_hash",
      "The request has changed since you saw it. Look at it again.",
    );
  const cast = { by, via, at: tx.now, approved, hash, comment };
  const changes = approved
    ? Object.entries(given).filter(([field, value]) => !same(value, visit.values[field]))
    : [];
  for (const [field, value] of changes) checkEdit(lane, node, field, value);

  if (changes.length === 0) tx.emit({ type: "voted", flow: lane.id, vote: cast });
  else {
    const edits = Object.fromEntries(changes);
    const question = questionOf(lane, node, { ...visit.edits, ...edits });
    // Each vote is kept with its edits, and two people can edit in turn for ever.
    reserve(tx, { ...question, cast: { ...cast, comment: comment ?? "", edits } });
    const bare = Object.fromEntries(
      changes.map(([field]) => [field, decision.edits?.[field] as Json]),
    );
    tx.emit({
      type: "voted",
      flow: lane.id,
      vote: { ...cast, hash: question.hash, edits },
      bare: same(bare, edits) ? undefined : bare,
      edited: { question, seen: hash },
    });
  }
  if (outcomeOfVotes(node, visit)) return;
  updateNotices(tx, visit.id);
  if (changes.length > 0) notify(tx, lane, node, "ask");
}

/** Leaves by the outcome's exit. A yes writes the edits and gives a grant, and any other outcome takes one back. */
export function conclude(
  tx: Transaction,
  lane: Lane<RequestVisit>,
  node: Approval,
  outcome: Outcome,
): void {
  const { id, payload, edits, yes, votes, comment } = lane.visit;
  const approved = outcome === "approved";
  const grant = approved ? { hash: hashOf(payload), step: tx.thread.counts.steps + 1 } : null;
  tx.emit({ type: "decided", flow: lane.id, outcome });
  updateNotices(tx, id);
  leave(tx, lane, {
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

export const approval: Behaviour<Approval, RequestVisit> = {
  arrive(tx, lane, node) {
    const { approves, whyAsked } = rulingOf(tx.thread, lane, node);
    const people = approves ? [] : peopleOf(lane, node);
    const asking = beginRequest(tx, lane, node, {
      ...questionOf(lane, node, {}),
      people,
      whyAsked,
    });
    if (approves) conclude(tx, asking, node, "approved");
    else notify(tx, asking, node, "ask");
  },

  settle: escalateIfUnreached,

  due(tx, lane, node) {
    if (hasExpired(tx.now, node, lane.visit)) conclude(tx, lane, node, "expired");
    else remindOrEscalate(tx, lane, node);
  },
};
