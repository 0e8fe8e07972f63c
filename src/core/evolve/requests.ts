// Applies the facts of an approval or a question.

import type { FactOf, RequestFact } from "../facts.ts";
import { isAsking } from "../flow.ts";
import { setPhase } from "../indexes/live.ts";
import type { Thread } from "../thread.ts";
import type { RequestVisit } from "../visit.ts";
import { targetOf } from "./target.ts";

function addVote(visit: RequestVisit, { vote, edited, bare }: FactOf<"voted">): void {
  visit.votes = [...visit.votes, vote];
  if (!vote.approved) {
    visit.comment = vote.comment ?? "";
    return;
  }
  // An edit takes back the yeses that were given to the payload before it.
  if (edited)
    Object.assign(visit, edited.question, { yes: [], edited: { by: vote.by, hash: edited.seen } });
  if (bare || visit.bareEdits) visit.bareEdits = { ...visit.bareEdits, ...(bare ?? vote.edits) };
  visit.yes = [...new Set([...visit.yes, vote.by])];
  visit.comment = vote.comment ?? visit.comment;
}

export function evolveRequest(thread: Thread, fact: RequestFact): void {
  const lane = targetOf(thread, fact, isAsking);
  const { visit } = lane;
  switch (fact.type) {
    case "voted":
      return addVote(visit, fact);
    case "answered":
      visit.votes = [fact.vote];
      visit.values = fact.values;
      visit.outcome = "answered";
      return;
    case "reminded":
      return setPhase(thread, lane, "waiting", visit.deadline);
    case "escalated":
      visit.level = fact.to.level;
      visit.deadline = fact.to.deadline;
      visit.yes = [];
      return setPhase(thread, lane, "waiting", fact.to.wakeAt);
    case "decided":
      visit.outcome = fact.outcome;
      return;
    default:
      fact satisfies never;
  }
}
