// What is left of a deleted thread, and for how long.

import { after } from "../base/duration.ts";
import { limits } from "../base/limits.ts";
import { wakeAt } from "../core/agenda.ts";
import type { Payload } from "../core/messages.ts";
import { Outbox } from "../core/outbox.ts";
import type { Thread } from "../core/thread.ts";
import type { Summary } from "../views/summary.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Journal, Tombstone } from "./journal.ts";
import { DIRECTORY, lastSummary, outboxOf, summaryIn } from "./listing.ts";
import type { Ports } from "./ports.ts";

/** When the graph's retention has the thread deleted, once its outbox is empty. */
export function expiryOf(thread: Thread, now: number): number | undefined {
  const { retention } = thread.live.graph.document;
  const isDone = retention && thread.end && wakeAt(thread, now) === undefined;
  return isDone ? after(thread.endedAt as number, retention) : undefined;
}

/**
 * An id that a sender chose stays taken for as long as the sender might repeat it. The Directory is
 * still owed the thread's last totals, and then the news that it is gone.
 */
export function tombstoneOf(
  thread: Thread,
  present: () => Summary,
  { list, clock }: Ports,
): Tombstone {
  const { id, startedAt, anonymous, outbox } = thread;
  const owed = [...outbox.pending.values()].filter(({ to }) => to === DIRECTORY);
  const gone = { id, startedAt, seq: Number.MAX_SAFE_INTEGER };
  const summaries = list ? [...owed.map((message) => summaryIn(message) ?? present()), gone] : [];
  return {
    id,
    startedAt,
    graph: thread.live.graph.document.id,
    deletedUntil: anonymous ? startedAt : startedAt + limits.redeliveryMs,
    outbox: outboxOf(summaries.map(lastSummary), clock.now()),
  };
}

/** Whether the tombstone has nothing left to send, and keeps its id taken no longer. */
export const isSpent = ({ outbox, deletedUntil }: Tombstone, now: number): boolean =>
  !outbox?.pending.length && deletedUntil <= now;

/** When the tombstone next has something to do. */
export const sweepAt = ({ outbox, deletedUntil }: Tombstone): number =>
  new Outbox(outbox).next(DIRECTORY)?.at ?? deletedUntil;

/** Sends what a tombstone owes, and once its id is free, removes the last of the thread. */
export async function sweep(journal: Journal, { list, clock, store }: Ports): Promise<void> {
  const found = journal.tombstone();
  if (!found) return;
  const outbox = new Outbox(found.outbox);
  const isOwing = outbox.pending.size > 0;
  const dispatcher = new Dispatcher<Payload>(clock, {
    service: () => ({
      timeoutMs: limits.listingMs,
      send: (message) => list?.(summaryIn(message) as Summary),
    }),
    keyOf: ({ id }) => `${found.id}/${id}`,
    report: (fact) => outbox.apply(fact, clock.now()),
  });
  if (isOwing) await dispatcher.drain(() => outbox);
  const tombstone = { ...found, outbox: outbox.pending.size > 0 ? outbox.toJSON() : undefined };
  if (isSpent(tombstone, clock.now())) await store.wipe();
  else if (isOwing) journal.leaveTombstone(tombstone);
}
