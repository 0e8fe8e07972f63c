// Budgets of steps, tokens, dollars and time. What a lane spends counts for every flow above it,
// so lanes and subgraphs share the budgets around them.

import { millis } from "../../base/duration.ts";
import type { Budget } from "../../graph/kinds/common.ts";
import { isTop, type Lane, labelOf, nameOf, outerLane, type Parent } from "../flow.ts";
import { failGraph } from "../stop.ts";
import type { Transaction } from "../transaction.ts";
import type { Failure, Visit } from "../visit.ts";
import type { Usage } from "./usage.ts";

/** The part of `budget` that is used up, in words, if any is. Without `used`, only time is looked at. */
export function overrun(
  { tokens, costUsd, within }: Budget,
  elapsedMs: number,
  used: Usage | undefined,
): string | undefined {
  if (within !== undefined && elapsedMs >= millis(within)) return within;
  if (!used) return undefined;
  if (tokens !== undefined && used.inputTokens + used.outputTokens >= tokens)
    return `${tokens} tokens`;
  return costUsd !== undefined && used.costUsd >= costUsd ? `$${costUsd}` : undefined;
}

export const exhausted = (owner: string, what: string): Failure => ({
  code: "budget_exhausted",
  message: `"${owner}" has used up its budget of ${what}.`,
});

/** A graph's budget that has run out, with the flow whose lane that graph is. */
export interface SpentBudget {
  parent: Parent;
  failure: Failure;
}

/** The nearest graph around the lane that lacks the time or the `steps`, or before a `paid` call, the tokens or dollars. */
export function spentBudget(
  now: number,
  lane: Lane,
  { steps = 0, paid = false },
): SpentBudget | undefined {
  for (let inner: Lane | undefined = lane; inner; inner = outerLane(inner)) {
    if (!isTop(inner)) continue;
    const { graph, parent } = inner.live;
    const { id, budget } = graph.document;
    const what =
      inner.spent + steps > (budget.steps ?? Infinity)
        ? `${budget.steps} steps`
        : overrun(budget, now - parent.visit.since, paid ? inner.used : undefined);
    if (what) return { parent, failure: { ...exhausted(id, what), node: labelOf(lane) } };
  }
  return undefined;
}

/** Fails the graph whose budget has run out. */
export function failBudget(tx: Transaction, { parent, failure }: SpentBudget): void {
  failGraph(tx, parent, failure);
}

/** Why the lane's node, or one that it is a lane of, may make no more calls, if it may not. */
export function nodeOverrun(now: number, lane: Lane<Visit>, paid: boolean): Failure | undefined {
  for (let inner: Lane<Visit> | undefined = lane; inner; inner = outerLane(inner)) {
    const { budget } = inner.live.graph.node(nameOf(inner));
    const what =
      budget && overrun(budget, now - inner.visit.since, paid ? inner.visit.used : undefined);
    if (what) return exhausted(labelOf(inner), what);
  }
  return undefined;
}
