// A graph's threads by their key, of which one at most is live. It belongs to the graph's Registry.

import { EdgeweaveError } from "../../base/errors.ts";
import { limits } from "../../base/limits.ts";
import { gapMs, hashJitter, jittered } from "../../core/backoff.ts";
import { doesNotFit } from "../../history/refit.ts";
import type { Claim, Inheritance, Terms } from "../../service/threads/claims.ts";
import type { Invoke } from "../../service/threads/operations.ts";
import type { Start } from "../../service/threads/starts.ts";
import { Expiries } from "./expiries.ts";
import { isStale, type Order, orderOf } from "./order.ts";

interface Held {
  thread: string;
  order: Order;
  /** When it took the key. */
  at: number;
  /** Absent when the thread took the key by its own start. */
  origin?: Inheritance["origin"];
}

/** A start that has been let in and may not have finished. */
interface Pending extends Held {
  spare: boolean;
  /** The name under which the thread's id is reserved. */
  reservation: string;
}

const PENDING = "pending/";
/** The alarm finishes a start that was cut off after this long. */
const RECOVERY_MS = 5000;

const stillLive = (holder: string): EdgeweaveError =>
  doesNotFit(
    `The thread "${holder}" has the same key and has not ended. Only one may be live, so cancel it first.`,
  );

export class Keys {
  readonly #expiries: Expiries;
  readonly #storage: DurableObjectStorage;
  readonly #kv: SyncKvStorage;
  readonly #invoke: Invoke;
  readonly #claims = new Map<string, Promise<unknown>>();

  constructor(storage: DurableObjectStorage, invoke: Invoke) {
    this.#expiries = new Expiries(storage);
    this.#storage = storage;
    this.#kv = storage.kv;
    this.#invoke = invoke;
  }

  #held(key: string): Held | undefined {
    return this.#kv.get(`key/${key}`);
  }

  /** A row is kept for as long as a sender might repeat itself. */
  #put(row: string, value: Held | string): void {
    if (this.#kv.get(row) === undefined) this.#expiries.add(row, Date.now() + limits.redeliveryMs);
    this.#kv.put(row, value);
  }

  /** An `event` stays with the thread first found for it, so that no successor takes its repeat. */
  async holder(key: string, event?: string): Promise<string | undefined> {
    if (event === undefined) return this.#held(key)?.thread;
    return this.#inTurn(key, async () => {
      const holder = this.#held(key)?.thread;
      const first = holder && this.#kv.get<string>(`event/${event}`);
      if (holder === undefined || first) return first;
      // A thread that is deleted cannot take the event, and a later one may.
      if (!(await this.#invoke(holder, "exists"))) return undefined;
      this.#put(`event/${event}`, holder);
      return holder;
    });
  }

  claim(key: string, terms: Terms, start: Start): Promise<Claim> {
    const [{ id }, { spare }, order] = [start, terms, orderOf(terms.order)];
    return this.#inTurn(key, async () => {
      const droppedFor = this.#kv.get<string>(`dropped/${id}`);
      if (droppedFor !== undefined) return { id: droppedFor, created: false, dropped: true };
      const { thread: holder = id, order: latest } = this.#held(key) ?? {};
      const loses =
        holder !== id &&
        (isStale(order, latest) || (spare && (await this.#invoke(holder, "isLive"))));
      if (!loses) return this.#start(key, { spare, order }, start);
      return (await this.#invoke(id, "knows", start))
        ? { id, created: false }
        : this.#drop(id, holder);
    });
  }

  /** Starts a live fork under the key. Gives whether the fork is new. */
  startFork(key: string, terms: Inheritance, start: Start): Promise<boolean> {
    return this.#inTurn(key, async () => {
      if (await this.#invoke(start.id, "knows", start)) return false;
      await this.#demandFree(key, terms);
      const { origin, order } = terms;
      const claim = await this.#start(key, { spare: true, order: orderOf(order), origin }, start);
      if (claim.dropped) throw stillLive(claim.id);
      return claim.created;
    });
  }

  /** Gives the key to a thread that exists already. */
  take(key: string, terms: Inheritance, thread: string, dryRun: boolean): Promise<void> {
    return this.#inTurn(key, async () => {
      if (this.#held(key)?.thread === thread) return;
      await this.#demandFree(key, terms);
      if (dryRun) return;
      const heir = { thread, order: orderOf(terms.order), origin: terms.origin };
      const keeper = await this.#handOver(key, heir, true);
      if (keeper !== undefined) throw stillLive(keeper);
    });
  }

  /** Throws if the key's thread is live, or if acting under the key would put older work after newer. */
  async #demandFree(key: string, { origin, isInherited, order }: Inheritance): Promise<void> {
    const held = this.#held(key);
    if (!held && isInherited)
      throw doesNotFit(
        "The key has been idle for so long that nothing says whether a newer start has had it. Start a new thread.",
      );
    if (!held) return;
    const last = held.origin ?? { id: held.thread, startedAt: held.at };
    if (last.id !== origin.id && (isInherited || last.startedAt >= origin.startedAt))
      throw doesNotFit(
        `The newer thread "${held.thread}" has taken the key, and older work must not act after it. Go on from that thread, or start a new one.`,
      );
    if (isStale(orderOf(order), held.order))
      throw doesNotFit(`The thread "${held.thread}" has the same key, and is later in its order.`);
    if (await this.#invoke(held.thread, "isLive")) throw stillLive(held.thread);
  }

  #drop(id: string, holder: string): Claim {
    this.#put(`dropped/${id}`, holder);
    return { id: holder, created: false, dropped: true };
  }

  /** Supersedes the key's thread by `next`. Gives the id of that thread if it is live and to be spared. */
  async #handOver(
    key: string,
    { thread, order, origin }: Omit<Held, "at">,
    spare: boolean,
  ): Promise<string | undefined> {
    const { thread: holder = thread, order: latest } = this.#held(key) ?? {};
    if (holder !== thread && !(await this.#invoke(holder, "giveWay", thread, spare))) return holder;
    this.#put(`key/${key}`, { thread, order: order ?? latest, at: Date.now(), origin });
    return undefined;
  }

  /**
   * The id is reserved before anything is cancelled, so a start that is refused cancels nothing. From
   * then on the start is always finished: after a crash by the key's next turn, or by the alarm.
   */
  async #start(
    key: string,
    terms: Pick<Pending, "spare" | "order" | "origin">,
    start: Start,
  ): Promise<Claim> {
    const { id, version } = start;
    const reservation = `${version.graph}/${key}`;
    const pending: Pending = { ...terms, thread: id, at: Date.now(), reservation };
    const recoverAt = pending.at + RECOVERY_MS;
    if (((await this.#storage.getAlarm()) ?? Infinity) > recoverAt)
      void this.#storage.setAlarm(recoverAt);
    this.#kv.put(PENDING + key, pending);
    const isNew = await this.#invoke(id, "reserve", reservation, start).catch((error: unknown) => {
      // After any other error, the reservation may have been made.
      if (error instanceof EdgeweaveError) this.#kv.delete(PENDING + key);
      throw error;
    });
    const claim = isNew ? await this.#finish(key, pending) : { id, created: false };
    this.#kv.delete(PENDING + key);
    return claim;
  }

  /** Each step is safe to repeat, and the new thread runs only once the old one has given way. */
  async #finish(key: string, pending: Pending): Promise<Claim> {
    const { thread, spare, reservation, origin } = pending;
    const keeper = await this.#handOver(key, pending, spare);
    if (keeper === undefined)
      return { id: thread, created: await this.#invoke(thread, "startReserved", reservation) };
    await this.#invoke(thread, "unreserve", reservation);
    // A fork is refused and may be asked for again, so it is not remembered as dropped.
    return origin ? { id: keeper, created: false, dropped: true } : this.#drop(thread, keeper);
  }

  async #recover(key: string): Promise<void> {
    const pending = this.#kv.get<Pending>(PENDING + key);
    if (!pending) return;
    if (await this.#invoke(pending.thread, "isReserved", pending.reservation))
      await this.#finish(key, pending);
    this.#kv.delete(PENDING + key);
  }

  /** Work on one key goes in turns, though each waits on other objects. A start that was cut off goes first. */
  #inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const before = this.#claims.get(key) ?? Promise.resolve();
    const claim = before.then(() => this.#recover(key)).then(work);
    const done: Promise<unknown> = claim
      .catch(() => {})
      .then(() => this.#claims.get(key) === done && this.#claims.delete(key));
    this.#claims.set(key, done);
    return claim;
  }

  /** When the alarm next has work here. */
  dueAt(): number {
    const now = Date.now();
    let due = this.#expiries.dueAt() ?? Infinity;
    for (const [key, { at }] of this.#kv.list<Pending>({ prefix: PENDING }))
      due = Math.min(
        due,
        now + jittered(hashJitter(`${key}/${now}`), gapMs(now - at, RECOVERY_MS)),
      );
    return due;
  }

  /** Finishes every start that was cut off. */
  async recoverAll(): Promise<void> {
    const rows = [...this.#kv.list({ prefix: PENDING })];
    await Promise.all(rows.map(([row]) => this.#inTurn(row.slice(PENDING.length), async () => {})));
  }

  sweep(): Promise<void> {
    return this.#expiries.sweep(async (row) => {
      if (!row.startsWith("key/")) return void this.#kv.delete(row);
      const key = row.slice("key/".length);
      return this.#inTurn(key, () => this.#expire(key));
    });
  }

  /** A key stays while its thread could go on or cannot be asked, and for as long as any row after that. */
  async #expire(key: string): Promise<number | undefined> {
    const { thread, at } = this.#held(key) as Held;
    const since = await this.#invoke(thread, "read", 0).then(
      ({ status, updatedAt }) =>
        status === "completed" || status === "cancelled" ? Date.parse(updatedAt) : Date.now(),
      (error: unknown) =>
        error instanceof EdgeweaveError && error.code === "unknown_thread" ? at : Date.now(),
    );
    const until = since + limits.redeliveryMs;
    if (until > Date.now()) return until;
    this.#kv.delete(`key/${key}`);
    return undefined;
  }
}
