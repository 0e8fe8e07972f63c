// What is left of a deleted thread, and for how long.
import { wakeAt } from "../core/agenda.ts";
import type { Thread } from "../core/thread.ts";
import { after } from "../graph/duration.ts";
import { limits } from "../limits.ts";
import type { Summary } from "../views/summary.ts";
import type { Grave, Journal } from "./journal.ts";
import { summariesOwed } from "./lister.ts";
import type { Ports } from "./ports.ts";

/** When its graph's retention has the thread deleted. Notices that it still owes go out first. */
export function expiryOf(thread: Thread, now: number): number | undefined {
  const { retention } = thread.live.graph.document;
  const isDone = retention && thread.end && wakeAt(thread, now) === undefined;
  return isDone ? after(thread.endedAt as number, retention) : undefined;
}

/** Only what metrics are made of. */
const bare = ({ entry, ...rest }: Summary): Summary => ({
  ...rest,
  entry: entry && { ...entry, approvals: [], item: { ...entry.item, error: null } },
});

/** An id that a sender chose stays taken for as long as the sender might repeat it. */
export function graveOf(thread: Thread, { list }: Ports): Grave {
  const { id, startedAt, anonymous } = thread;
  const last = { id, startedAt, seq: Number.MAX_SAFE_INTEGER };
  return {
    id,
    startedAt,
    graph: thread.live.graph.document.id,
    deletedUntil: anonymous ? startedAt : startedAt + limits.redeliveryMs,
    owed: list ? [...Array.from(summariesOwed(thread), bare), last] : [],
  };
}

export const sweepAt = ({ owed, deletedUntil }: Grave, now: number): number =>
  owed.length > 0 ? now : deletedUntil;

/** Takes a deleted thread off the lists, and once its id is free, removes the last of it. */
export async function sweep(journal: Journal, { list, clock, store }: Ports): Promise<void> {
  const grave = journal.grave();
  if (!grave) return;
  for (const summary of grave.owed) await list?.(summary);
  if (clock.now() >= grave.deletedUntil) await store.wipe();
  else if (grave.owed.length > 0) journal.bury({ ...grave, owed: [] });
}
