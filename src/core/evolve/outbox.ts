// Applies the facts of a thread's outbox, and keeps the record of how each notice has fared.

import { touch } from "../indexes/live.ts";
import type { Payload } from "../messages.ts";
import type { OutboxFact } from "../outbox.ts";
import type { Thread } from "../thread.ts";

export function evolveOutbox(thread: Thread, fact: OutboxFact<Payload>, at: number): void {
  const { outbox, notices } = thread;
  const id = fact.type === "queued" ? outbox.nextId : fact.message;
  const draft =
    fact.type === "queued" ? fact : (outbox.pending.get(id) ?? outbox.undelivered.get(id));
  outbox.apply(fact, at);
  if (draft?.payload.kind !== "ask" && draft?.payload.kind !== "remind") return;

  const { wait, level, flow } = draft.payload;
  notices[wait] ??= [];
  if (fact.type === "queued") notices[wait].push({ message: id, to: draft.to, level });
  const notice = notices[wait].findLast(({ message }) => message === id);
  if (!notice) return;
  if (fact.type === "delivered") notice.ref = fact.result;
  notice.failure = fact.type === "undeliverable" ? fact.failure : undefined;
  // The request may have to move on to people who can be reached.
  const asker = notice.failure && thread.flows.get(flow);
  if (asker) touch(thread, asker);
}
