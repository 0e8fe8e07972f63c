// A typed question. The schema of the field that it goes `into` is its form.
import { EdgeweaveError, orRefusal } from "../../errors.ts";
import type { NodeOf } from "../../graph/document.ts";
import { hashOf, type Json, same } from "../../graph/json.ts";
import { resolve } from "../../graph/values.ts";
import type { Flow } from "../flow.ts";
import { intoWrites, leave } from "../leave.ts";
import {
  alreadyDecided,
  beginRequest,
  checkAsked,
  hasExpired,
  notify,
  passUnreached,
  peopleOf,
  requestOf,
  titleIn,
} from "../people/chain.ts";
import { refresh } from "../people/errands.ts";
import { batchOf, checkBatch, shownOf } from "../state.ts";
import type { Turn } from "../turn.ts";
import type { ApprovalVisit } from "../visit.ts";
import type { Rules } from "./rules.ts";

type Ask = NodeOf<"ask">;

export interface Answer {
  answer: Json;
  by: string;
  via: string;
}

/** Records an answer, or throws having changed nothing. Says whether it is new. A closed question has no `flow`. */
export function takeAnswer(
  turn: Turn,
  flow: Flow | undefined,
  node: Ask,
  visit: ApprovalVisit,
  { answer, by, via }: Answer,
): boolean {
  checkAsked(visit, by);
  const writes = { [node.into]: answer };
  if (!flow) {
    if (visit.votes[0]?.by === by && same(visit.values, writes)) return false;
    throw alreadyDecided(visit);
  }
  const refusal = orRefusal(() => {
    const filled = intoWrites(flow.live.graph, node, "answered", answer);
    checkBatch(turn, flow, batchOf(flow, filled), filled);
  });
  if (refusal) throw new EdgeweaveError("invalid_answer", refusal.message, refusal.body);
  turn.change(flow, "answered", {
    outcome: "answered",
    values: writes,
    votes: [{ by, via, at: turn.now, hash: visit.hash }],
  });
  return true;
}

export function leaveAnswered(turn: Turn, flow: Flow, node: Ask): void {
  const { id, values } = requestOf(flow);
  refresh(turn, id);
  leave(turn, flow, { exit: "answered", detail: values[node.into] });
}

export const ask: Rules<Ask> = {
  arrive(turn, flow, node) {
    const people = peopleOf(flow, node);
    const payload = resolve(node.with ?? null, shownOf(flow)) ?? null;
    beginRequest(turn, flow, node, people, {
      title: titleIn(flow, node, shownOf(flow)),
      payload,
      hash: hashOf(payload),
      values: {},
      edits: {},
    });
    notify(turn, flow, node, "ask");
  },

  settle: passUnreached,

  due(turn, flow, node) {
    if (!hasExpired(turn, flow, node)) return;
    turn.change(flow, "expired", { outcome: "expired" });
    refresh(turn, requestOf(flow).id);
    leave(turn, flow, { exit: "expired" });
  },
};
