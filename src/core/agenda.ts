// What should be happening now. It is derived from the thread and never emitted, so that going on
// after a crash is the same as going on after a step.

import { movesByItself, type Status } from "./status.ts";
import { closingOf } from "./stop.ts";
import { rootOf, type Thread, type Timer } from "./thread.ts";

export function nextTimer({ live: { timers } }: Thread): Timer | undefined {
  for (let timer = timers.peek(); timer; timer = timers.peek()) {
    if (timer.visit.phase !== "over" && timer.visit.wakeAt === timer.at) return timer;
    timers.pop();
  }
  return undefined;
}

export const isSettled = ({ live }: Thread): boolean => live.unsettled.length === 0;

/** Whether there is something to do that waits for nothing. */
export const isEager = ({ live }: Thread): boolean =>
  live.phases.ready.size > 0 || live.unsettled.length > 0;

/** When the thread next needs to run: at once while any handler should be running, and never when idle. */
export function wakeAt(thread: Thread, now: number): number | undefined {
  return isEager(thread) || thread.live.phases.running.size > 0 ? now : nextTimer(thread)?.at;
}

export function statusOf(thread: Thread): Status {
  const { phases, couriers, unsettled } = thread.live;
  const { held, ready, running, backoff } = phases;
  if (thread.end) return thread.end.status;
  if (held.size > 0) return "held";
  if (closingOf(rootOf(thread))?.exit === "cancelled") return "cancelling";
  const errands = [...couriers.values()].filter((courier) => courier.visit).length;
  return unsettled.length > 0 || ready.size + running.size + backoff.size > errands
    ? "running"
    : "waiting";
}

export const isMoving = (thread: Thread): boolean => movesByItself(statusOf(thread));
