// What a flow must pass before it visits a node: a map's width and a cycle's caps.

import { EdgeweaveError } from "../../errors.ts";
import type { Node } from "../../graph/document.ts";
import { describe } from "../../graph/json.ts";
import { demand, lookUp } from "../../graph/path.ts";
import { type Flow, forkOf, labelOf, nameOf, type Progress } from "../flow.ts";
import { viewOf } from "../state.ts";
import type { Turn } from "../turn.ts";
import type { Problem } from "../visit.ts";
import { exhausted, overrun } from "./budgets.ts";
import { sum } from "./usage.ts";

/** Whether each map around the flow has room for its item to work. If not, the flow joins that map's queue. */
export function withinWidth(flow: Flow): boolean {
  for (let item = flow; item.live.parent; item = item.live.parent) {
    const { opener, parent, calls } = item.live;
    const { working, queue } = forkOf(parent);
    if (opener?.kind !== "map" || calls > 0 || working < opener.concurrency) continue;
    queue.set(item, (queue.get(item) ?? new Set<Flow>()).add(flow));
    return false;
  }
  return true;
}

function measure(turn: Turn, flow: Flow, path: string | undefined, visit: number): Progress {
  const last = flow.progress?.[nameOf(flow)];
  if (last?.visit === visit) return last;
  const value = path === undefined ? undefined : (last ? demand : lookUp)(viewOf(flow), path);
  if (value !== undefined && typeof value !== "number") {
    throw new EdgeweaveError(
      "wrong_type",
      `The progress "${path}" is ${describe(value)}, not a number.`,
    );
  }
  const rose = value === undefined || last?.best === undefined || value > last.best;
  const progress = rose
    ? { since: turn.now, used: flow.used, ...last, visit, best: value, stale: 0 }
    : { ...last, visit, stale: last.stale + 1 };
  turn.emit({ type: "measured", flow: flow.id, progress });
  return progress;
}

/** Why this arrival leaves by `exhausted`, if it does. */
export function exhaustion(
  turn: Turn,
  flow: Flow,
  { maxVisits, converge }: Node,
): Problem | undefined {
  if (maxVisits === undefined && !converge) return undefined;
  const visit = (flow.visits[nameOf(flow)] ?? 0) + 1;
  if (maxVisits !== undefined && visit > maxVisits) {
    return { code: "max_visits", message: `"${labelOf(flow)}" has had its ${maxVisits} visits.` };
  }
  if (!converge) return undefined;
  const { since, used, best, stale } = measure(turn, flow, converge.progress, visit);
  if (stale >= converge.patience) {
    return {
      code: "no_progress",
      message: `"${converge.progress}" has not risen above ${best} in ${stale} returns.`,
    };
  }
  const what = visit > 1 && overrun(converge, turn.now - since, sum(flow.used, used, -1));
  return what ? exhausted(labelOf(flow), what) : undefined;
}
