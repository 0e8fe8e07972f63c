// Follows a thread from outside its object, which therefore sleeps whenever the thread does.

import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../backoff.ts";
import { hasEnded, movesByItself, type Status } from "../core/status.ts";
import type { Step } from "../history/steps.ts";
import type { Invoke } from "./operations.ts";

export type ThreadEvent =
  | { event: "step"; data: Step }
  | { event: "status"; data: { status: Status } }
  /** The thread has ended, or has stood still for so long that nobody is taken to be looking. */
  | { event: "end"; data: { status: Status } };

const HOLD_MS = 20_000;
const PAUSE_MS = { least: 100, most: 15_000 };
const STILL_MS = 5 * 60_000;

/** `undefined` comes between looks, so that the reader may stop or keep its connection alive. */
export async function* watch(
  invoke: Invoke,
  id: string,
  from: number,
): AsyncGenerator<ThreadEvent | undefined> {
  let [after, stillMs] = [from, 0];
  let last: Status | undefined;
  for (;;) {
    const { items, next, status } = await invoke(id, "news", after, last ? HOLD_MS : 0);
    for (const data of items) yield { event: "step", data };
    after += items.length;
    if (next !== null) continue;
    if (status !== last) yield { event: "status", data: { status } };
    if (items.length > 0 || status !== last || movesByItself(status)) stillMs = 0;
    if (hasEnded(status) || stillMs >= STILL_MS) return yield { event: "end", data: { status } };
    last = status;
    yield undefined;
    const pauseMs = backoffMs(stillMs / 4, PAUSE_MS.least, PAUSE_MS.most);
    await sleep(pauseMs);
    stillMs += pauseMs;
  }
}
