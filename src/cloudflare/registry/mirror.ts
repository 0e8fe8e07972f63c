// Keeps KV's copy of a graph up with its Registry, which is the only writer of those keys.

import { messageOf } from "../../errors.ts";
import type { Released } from "../../service/ports.ts";
import { binding } from "../bindings.ts";
import type { Shelf } from "./shelf.ts";

/** The version of the format of the Registry's values in KV. */
export const KV_FORMAT = 1;
/** KV takes one write a second to a key. */
const WRITE_GAP_MS = 1100;

export const releaseKey = (graph: string): string => `${KV_FORMAT}/release/${graph}`;
export const versionKey = (graph: string, version: string): string =>
  `${KV_FORMAT}/version/${graph}/${version}`;

interface Progress {
  /** Of the release that KV has taken. */
  seq: number;
  /** Versions that it has not. */
  owed: string[];
  notBefore: number;
}

export class Mirror {
  readonly #graph: string;
  readonly #storage: SyncKvStorage;
  readonly #shelf: Shelf;

  constructor(graph: string, storage: SyncKvStorage, shelf: Shelf) {
    this.#graph = graph;
    this.#storage = storage;
    this.#shelf = shelf;
  }

  get #progress(): Progress {
    return this.#storage.get<Progress>("mirror") ?? { seq: 0, owed: [], notBefore: 0 };
  }

  #note(change: Partial<Progress>): void {
    this.#storage.put("mirror", { ...this.#progress, ...change });
  }

  owe(version: string): void {
    this.#note({ owed: [...this.#progress.owed, version] });
  }

  /** When to push next, unless KV has everything. */
  dueAt(released: Released): number | undefined {
    const { seq, owed, notBefore } = this.#progress;
    return seq === released.seq && owed.length === 0 ? undefined : notBefore;
  }

  /** Versions go before the release that names them. What KV refuses stays due. */
  async push(env: Cloudflare.Env, released: Released): Promise<void> {
    if ((this.dueAt(released) ?? Infinity) > Date.now()) return;
    try {
      const kv = binding(env, "EDGEWEAVE_GRAPHS");
      for (const version of this.#progress.owed) {
        await kv.put(versionKey(this.#graph, version), this.#shelf.text(version));
        this.#note({ owed: this.#progress.owed.slice(1) });
      }
      if (this.#progress.seq !== released.seq)
        await kv.put(releaseKey(this.#graph), JSON.stringify(released));
      this.#note({ seq: released.seq });
    } catch (error) {
      console.error({ event: "kv_push_failed", graph: this.#graph, error: messageOf(error) });
    }
    this.#note({ notBefore: Date.now() + WRITE_GAP_MS });
  }
}
