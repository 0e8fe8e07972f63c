// Follows the flows by which format 1 sent its messages, to find what a thread still owes at the end.

import { evolveOutbox } from "../../core/evolve/outbox.ts";
import type { Payload } from "../../core/messages.ts";
import { type Message, serviceOf } from "../../core/outbox.ts";
import { updateDraft } from "../../core/people/notices.ts";
import type { Thread } from "../../core/thread.ts";
import type { Failure } from "../../core/visit.ts";
import type { Delivery, Errand, OldCall, OldFact } from "./format-1.ts";

export interface Courier {
  channel: string;
  /** The errand that it is on, those that are between attempts, and those that it has not begun. */
  visit?: OldCall;
  deferred?: OldCall[];
  errands: Errand[];
}

/** A message that was not delivered. It has a `visit` if it was tried. */
interface Unsent {
  channel: string;
  errand: Errand;
  visit?: OldCall;
  givenUpWith?: Failure;
}

/** An update of format 1 went to a whole channel, and covered the notices that were ahead of it. */
function queueUpdates(thread: Thread, channel: string, wait: number): void {
  for (const { message, to, ref } of thread.notices[wait] ?? [])
    if (serviceOf(to) === channel && (ref !== undefined || thread.outbox.pending.has(message)))
      evolveOutbox(thread, { type: "queued", ...updateDraft(to, wait) }, thread.updatedAt);
}

/** A message that is still to be sent gets its whole time afresh, since format 1 counted attempts instead. */
function queueMessage(thread: Thread, { channel, errand, visit, givenUpWith }: Unsent): void {
  const { place: to = channel, ...payload } = errand;
  const [message, key] = [thread.outbox.nextId, visit && `${channel}:${visit.id}`];
  const at = visit && givenUpWith ? visit.since : thread.updatedAt;
  evolveOutbox(thread, { type: "queued", to, payload, key }, at);
  if (!visit) return;
  if (givenUpWith)
    evolveOutbox(thread, { type: "undeliverable", message, failure: givenUpWith }, at);
  else if (visit.phase === "backoff") {
    const [failure, retryAt] = [visit.problem as Failure, visit.wakeAt as number];
    const throttled = visit.throttled || undefined;
    evolveOutbox(thread, { type: "postponed", message, failure, retryAt, throttled }, at);
  }
  (thread.outbox.find(message) as Message<Payload>).attempts = visit.sends;
}

export class Couriers {
  /** By the id of the flow. */
  readonly flows = new Map<number, Courier>();
  /** The notices that were sent or given up, by the id of their request's visit. */
  deliveries: Record<number, Delivery[]> = {};
  readonly #givenUp: Unsent[] = [];

  /** `newId` gives the id of the flow, if the channel has none yet. */
  queue(channel: string, errand: Errand, newId: () => number): void {
    const known = [...this.flows.values()].find((courier) => courier.channel === channel);
    if (known) known.errands.push(errand);
    else this.flows.set(newId(), { channel, errands: [errand] });
  }

  /** Applies a fact about a courier. `newId` gives the id of a visit that begins. */
  apply(courier: Courier, fact: OldFact, at: number, newId: () => number): void {
    const visit = courier.visit as OldCall;
    if (fact.type === "began")
      courier.visit = { id: newId(), since: at, errand: courier.errands.shift() } as OldCall;
    else if (fact.type === "changed") Object.assign(visit, fact.set);
    else if (fact.type === "sent")
      Object.assign(visit, { phase: "running", sends: (visit.sends ?? 0) + 1 });
    else if (fact.type === "recalled") courier.visit = courier.deferred?.shift();
    else if (fact.type === "deferred") {
      courier.deferred ??= [];
      const before = courier.deferred.findLastIndex(
        ({ wakeAt }) => (wakeAt as number) <= (visit.wakeAt as number),
      );
      courier.deferred.splice(before + 1, 0, visit);
      courier.visit = undefined;
    } else if (fact.type === "delivered") {
      this.#deliver(courier.channel, visit, fact);
      courier.visit = undefined;
    }
  }

  #deliver(
    channel: string,
    visit: OldCall,
    { ref, failure }: Pick<Delivery, "ref" | "failure">,
  ): void {
    const errand = visit.errand as Errand;
    if (failure && errand.kind !== "update")
      this.#givenUp.push({ channel, errand, visit, givenUpWith: failure });
    else if (errand.kind === "ask" || errand.kind === "remind") {
      this.deliveries[errand.wait] ??= [];
      this.deliveries[errand.wait]?.push({
        place: errand.place as string,
        level: errand.level,
        ref,
      });
    }
  }

  #unsent(): Unsent[] {
    return [...this.flows.values()].flatMap(({ channel, visit, deferred = [], errands }) => [
      ...[...deferred, ...(visit ? [visit] : [])]
        .sort((a, b) => a.id - b.id)
        .map((tried) => ({ channel, errand: tried.errand as Errand, visit: tried })),
      ...errands.map((errand) => ({ channel, errand })),
    ]);
  }

  /** Puts all that was not delivered into the thread's outbox. A message that was tried keeps its idempotency key. */
  moveTo(thread: Thread): void {
    for (const [wait, sent] of Object.entries(this.deliveries)) {
      const delivered = sent.filter(({ failure }) => !failure);
      thread.notices[Number(wait)] = delivered.map(({ place, level, ref }) => ({
        message: 0,
        to: place,
        level,
        ref,
      }));
    }
    for (const unsent of [...this.#givenUp, ...this.#unsent()]) {
      const { channel, errand } = unsent;
      if (errand.kind === "update") queueUpdates(thread, channel, errand.wait);
      else queueMessage(thread, unsent);
    }
  }
}
