// Follows the flows by which format 1 sent its messages, to find what a thread still owes at the end.

import { evolveOutbox } from "../../core/evolve/outbox.ts";
import { updateNotices } from "../../core/people/notices.ts";
import type { Thread } from "../../core/thread.ts";
import { Transaction } from "../../core/transaction.ts";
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
  apply(courier: Courier, fact: OldFact, newId: () => number): void {
    const visit = courier.visit as OldCall;
    if (fact.type === "began")
      courier.visit = { id: newId(), errand: courier.errands.shift() } as OldCall;
    else if (fact.type === "changed") Object.assign(visit, fact.set);
    else if (fact.type === "sent")
      Object.assign(visit, { phase: "running", sends: (visit.sends ?? 0) + 1 });
    else if (fact.type === "recalled") courier.visit = courier.deferred?.shift();
    else if (fact.type === "deferred") {
      courier.deferred = [...(courier.deferred ?? []), visit].sort(
        (a, b) => (a.wakeAt ?? 0) - (b.wakeAt ?? 0),
      );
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
    const [updated, now] = [new Set<number>(), thread.updatedAt];
    for (const { channel, errand, visit, givenUpWith } of [...this.#givenUp, ...this.#unsent()]) {
      const { place, ...payload } = errand;
      if (payload.kind === "update") {
        updated.add(payload.wait);
        continue;
      }
      const [message, key] = [thread.outbox.nextId, visit && `${channel}:${visit.id}`];
      evolveOutbox(thread, { type: "queued", to: place ?? channel, payload, key }, now);
      if (givenUpWith)
        evolveOutbox(thread, { type: "undeliverable", message, failure: givenUpWith }, now);
      else if (visit?.phase === "backoff" && visit.problem)
        evolveOutbox(
          thread,
          { type: "postponed", message, failure: visit.problem, retryAt: visit.wakeAt as number },
          now,
        );
    }
    for (const wait of updated) updateNotices(new Transaction(thread, now), wait);
  }
}
