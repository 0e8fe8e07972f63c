// What a Registry's alarm does. No chore that fails keeps another from being done.

import { messageOf } from "../../errors.ts";
import { millis } from "../../graph/duration.ts";
import { same } from "../../graph/json.ts";
import { limits } from "../../limits.ts";
import { look, running } from "../../service/releases/ledger.ts";
import { hasDirectory } from "../bindings.ts";
import { askDirectory } from "../directory/ask.ts";
import type { Keys } from "./keys.ts";
import type { LedgerStore } from "./ledger-store.ts";

const LEAST_LOOK_MS = 1000;
const RETRY_MS = 60_000;

export class Chores {
  readonly #store: LedgerStore;
  readonly #keys: Keys;
  readonly #storage: DurableObjectStorage;
  readonly #env: Cloudflare.Env;

  constructor(store: LedgerStore, keys: Keys, storage: DurableObjectStorage, env: Cloudflare.Env) {
    this.#store = store;
    this.#keys = keys;
    this.#storage = storage;
    this.#env = env;
  }

  /** Never throws: the platform gives up on an alarm after six tries, and this does not. */
  async run(): Promise<void> {
    let next: number;
    try {
      const push = this.#store.mirror.push(this.#env, this.#store.released());
      const starts = this.#keys
        .recoverAll()
        .catch((error: unknown) => this.#report("start_recovery_failed", error));
      await Promise.all([push, starts, this.#look(), this.#enrol(), this.#keys.sweep()]);
      next = this.#dueAt();
    } catch (error) {
      this.#report("registry_failed", error);
      next = Date.now() + RETRY_MS;
    }
    if (next < Infinity) await this.#storage.setAlarm(Math.max(next, Date.now() + 1));
  }

  #report(event: string, error: unknown): undefined {
    console.error({ event, graph: this.#store.graph, error: messageOf(error) });
  }

  #dueAt(): number {
    const rollout = running(this.#store.read());
    const lookMs = rollout
      ? Math.min(Math.max(millis(rollout.stageTime), LEAST_LOOK_MS), limits.rolloutLookMs)
      : Infinity;
    const push = this.#store.mirror.dueAt(this.#store.released()) ?? Infinity;
    const enrolMs = this.#owesEnrolment() ? RETRY_MS : Infinity;
    return Math.min(push, this.#keys.dueAt(), Date.now() + Math.min(lookMs, enrolMs));
  }

  #owesEnrolment(): boolean {
    return hasDirectory(this.#env) && !this.#storage.kv.get("enrolled");
  }

  async #enrol(): Promise<void> {
    if (!this.#owesEnrolment()) return;
    try {
      await askDirectory(this.#env, (directory) => directory.enrol(this.#store.graph));
      this.#storage.kv.put("enrolled", true);
    } catch (error) {
      this.#report("enrol_failed", error);
    }
  }

  async #look(): Promise<void> {
    const store = this.#store;
    const asked = store.read();
    const watched = running(asked);
    if (!watched) return;
    const { version } = watched;
    const counts = await askDirectory(this.#env, (directory) =>
      directory.outcomes(store.graph, watched),
    ).catch((error: unknown) => this.#report("rollout_look_failed", error));
    // Requests get in while the Directory answers, and the answer is about the rollout as it was.
    const ledger = store.read();
    const rollout = running(ledger);
    if (!rollout || ledger.seq !== asked.seq || !same(rollout.periods, watched.periods)) return;
    const cleared = !store.evalLack(ledger, version);
    const move = look(ledger, rollout, { now: Date.now(), counts, cleared });
    store.commit(move);
    if (move.event?.cause === "rollout_rolled_back")
      console.warn({ event: move.event.cause, graph: store.graph, version, why: move.event.why });
  }
}
