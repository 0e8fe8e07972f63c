// Budgets of steps, tokens, dollars and time. What a flow spends counts for every flow above it,
// so lanes and subgraphs share the budgets around them.

import { millis } from "../../graph/duration.ts";
import type { Budget } from "../../graph/kinds/common.ts";
import { type Flow, isTop, labelOf, nameOf } from "../flow.ts";
import { close } from "../stop.ts";
import type { Turn } from "../turn.ts";
import type { Problem, Visit } from "../visit.ts";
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

export const exhausted = (owner: string, what: string): Problem => ({
  code: "budget_exhausted",
  message: `"${owner}" has used up its budget of ${what}.`,
});

/**
 * Whether each graph around the flow has `steps` more to give, and time, and before a `paid` call,
 * tokens and dollars. If not, the graph whose budget it is fails.
 */
export function withinBudget(turn: Turn, flow: Flow, steps: number, paid = false): boolean {
  for (let inner = flow; inner.live.parent; inner = inner.live.parent) {
    const { graph, parent } = inner.live;
    if (!isTop(inner)) continue;
    const { id, budget } = graph.document;
    const elapsedMs = turn.now - (parent.visit as Visit).since;
    const what =
      inner.spent + steps > (budget.steps ?? Infinity)
        ? `${budget.steps} steps`
        : overrun(budget, elapsedMs, paid ? inner.used : undefined);
    if (!what) continue;
    close(turn, parent, {
      exit: "error",
      failure: { ...exhausted(id, what), node: labelOf(flow) },
      merge: [],
      undo: [0],
    });
    return false;
  }
  return true;
}

/** Why the flow's node, or one that it is a lane of, may make no more calls, if it may not. */
export function nodeOverrun(turn: Turn, flow: Flow, paid: boolean): Problem | undefined {
  for (let inner = flow; inner.live.parent; inner = inner.live.parent) {
    const { budget } = inner.live.graph.node(nameOf(inner));
    const { since, used } = inner.visit as Visit;
    const what = budget && overrun(budget, turn.now - since, paid ? used : undefined);
    if (what) return exhausted(labelOf(inner), what);
  }
  return undefined;
}
