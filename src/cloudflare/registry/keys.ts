// A graph's threads by their key, of which one at most is live. It belongs to the graph's Registry.
import { EdgeweaveError } from "../../errors.ts";
import type { Json } from "../../graph/json.ts";
import { limits } from "../../limits.ts";
import type { Invoke, Start } from "../../operations/operations.ts";
import { Expiries } from "./expiries.ts";
import { isStale, type Order, orderOf } from "./order.ts";

export interface Claim {
  id: string;
  created: boolean;
  /** The start was dropped, and `id` is the thread that was live. */
  dropped?: true;
}

export interface Terms {
  /** Whether a live thread keeps the key. */
  spare: boolean;
  /** The start's place in its sender's own order, which deliveries may not keep. */
  order?: Json;
}

interface Held {
  thread: string;
  order: Order;
  /** When it took the key. */
  at: number;
}

export class Keys {
  readonly expiries: Expiries;
  readonly #kv: SyncKvStorage;
  readonly #invoke: Invoke;
  readonly #claims = new Map<string, Promise<unknown>>();

  constructor(storage: DurableObjectStorage, invoke: Invoke) {
    this.expiries = new Expiries(storage);
    this.#kv = storage.kv;
    this.#invoke = invoke;
  }

  #held(key: string): Held | undefined {
    return this.#kv.get(`key/${key}`);
  }

  /** A row is kept for as long as a sender might repeat itself. */
  #put(row: string, value: Held | string): void {
    if (this.#kv.get(row) === undefined) this.expiries.add(row, Date.now() + limits.redeliveryMs);
    this.#kv.put(row, value);
  }

  /** An `event` stays with the thread first found for it, so that no successor takes its repeat. */
  async holder(key: string, event?: string): Promise<string | undefined> {
    if (event === undefined) return this.#held(key)?.thread;
    return this.#inTurn(key, async () => {
      const holder = this.#held(key)?.thread;
      const first = holder && this.#kv.get<string>(`event/${event}`);
      if (holder === undefined || first) return first;
      // One that is deleted, or whose start was cut off, cannot take it, and a later one may.
      if (!(await this.#invoke(holder, "exists"))) return undefined;
      this.#put(`event/${event}`, holder);
      return holder;
    });
  }

  claim(key: string, { spare, order }: Terms, start: Start): Promise<Claim> {
    return this.#inTurn(key, () => this.#claim(key, spare, orderOf(order), start));
  }

  sweep(): Promise<void> {
    return this.expiries.sweep(async (row) => {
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

  /** Work on one key goes in turns, though each waits on other objects. */
  #inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const claim = (this.#claims.get(key) ?? Promise.resolve()).then(work);
    const done: Promise<unknown> = claim
      .catch(() => {})
      .then(() => this.#claims.get(key) === done && this.#claims.delete(key));
    this.#claims.set(key, done);
    return claim;
  }

  /** In this order, a crash at any point leaves at most one thread live, and the same claim again finishes it. */
  async #claim(key: string, spare: boolean, order: Order, start: Start): Promise<Claim> {
    const { id } = start;
    const droppedFor = this.#kv.get<string>(`dropped/${id}`);
    if (droppedFor !== undefined) return { id: droppedFor, created: false, dropped: true };
    // Neither a repeat of an old start nor a bad input may cancel anything.
    if (await this.#invoke(id, "knows", start)) return { id, created: false };
    const { thread: holder, order: latest } = this.#held(key) ?? {};
    if (
      holder !== undefined &&
      holder !== id &&
      (isStale(order, latest) || !(await this.#invoke(holder, "giveWay", id, spare)))
    ) {
      this.#put(`dropped/${id}`, holder);
      return { id: holder, created: false, dropped: true };
    }
    this.#put(`key/${key}`, { thread: id, order: order ?? latest, at: Date.now() });
    return { id, created: await this.#invoke(id, "start", start) };
  }
}
