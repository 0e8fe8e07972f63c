// What a lane must pass before it visits a node: a map's concurrency and a cycle's caps.

import { EdgeweaveError } from "../../base/errors.ts";
import { typeInWords } from "../../graph/condition.ts";
import type { Node } from "../../graph/document.ts";
import { demand, lookUp } from "../../graph/path.ts";
import { fanOutOf, type Lane, labelOf, nameOf, outerLane } from "../flow.ts";
import { viewOf } from "../state.ts";
import type { Transaction } from "../transaction.ts";
import type { Failure } from "../visit.ts";
import { exhausted, overrun } from "./budgets.ts";
import { sum } from "./usage.ts";

/** The item around the lane whose map has no room for one more item to work, if there is one. */
export function fullMapAround(lane: Lane): Lane | undefined {
  for (let item: Lane | undefined = lane; item; item = outerLane(item)) {
    const { opener, parent, calls } = item.live;
    if (opener?.kind === "map" && calls === 0 && fanOutOf(parent).working >= opener.concurrency)
      return item;
  }
  return undefined;
}

/** Puts the lane in the queue of its item's map, which touches it when there is room. */
export function waitForRoom(item: Lane, lane: Lane): void {
  const { queue } = fanOutOf(item.live.parent);
  queue.set(item, (queue.get(item) ?? new Set<Lane>()).add(lane));
}

const nextVisit = (lane: Lane): number => (lane.visits[nameOf(lane)] ?? 0) + 1;

/** Records how the cycle is doing as the lane comes to a node with `converge`, once for each visit. */
export function measure(
  tx: Transaction,
  lane: Lane,
  { maxVisits = Infinity, converge }: Node,
): void {
  const [last, visit, path] = [lane.progress?.[nameOf(lane)], nextVisit(lane), converge?.progress];
  if (last?.visit === visit || visit > maxVisits) return;
  const value = path === undefined ? undefined : (last ? demand : lookUp)(viewOf(lane), path);
  if (value !== undefined && typeof value !== "number")
    throw new EdgeweaveError(
      "wrong_type",
      `The progress "${path}" is ${typeInWords(value)}, not a number.`,
    );
  const rose = value === undefined || last?.best === undefined || value > last.best;
  const progress = rose
    ? { since: tx.now, used: lane.used, ...last, visit, best: value, stale: 0 }
    : { ...last, visit, stale: last.stale + 1 };
  tx.emit({ type: "measured", flow: lane.id, progress });
}

/** Why this arrival leaves by `exhausted`, if it does. */
export function exhaustionOf(
  now: number,
  lane: Lane,
  { maxVisits, converge }: Node,
): Failure | undefined {
  if (maxVisits !== undefined && nextVisit(lane) > maxVisits)
    return { code: "max_visits", message: `"${labelOf(lane)}" has had its ${maxVisits} visits.` };
  const progress = converge && lane.progress?.[nameOf(lane)];
  if (!progress) return undefined;
  const { visit, since, used, best, stale } = progress;
  if (stale >= converge.patience)
    return {
      code: "no_progress",
      message: `"${converge.progress}" has not risen above ${best} in ${stale} returns.`,
    };
  const what = visit > 1 && overrun(converge, now - since, sum(lane.used, used, -1));
  return what ? exhausted(labelOf(lane), what) : undefined;
}
