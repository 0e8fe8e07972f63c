// Time, chance and faults. A seed turns some faults on, each at a strength of its own.
import { VirtualClock } from "../src/testing/virtual-clock.ts";
import { Prng } from "./prng.ts";

export const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
export const EPOCH = Date.UTC(2030, 0, 1);

/** In percent: of commits, alarms, messages, calls or the workload's commands. */
const rates = {
  "crash before a commit": 3,
  "crash after a commit": 3,
  "crash in a handler": 8,
  "crash at any time": 10,
  "thread unloaded": 15,
  "failed write": 3,
  "Registry crashes": 6,
  "alarm late": 15,
  "alarm doubled": 15,
  "alarm dropped": 6,
  "message late": 10,
  "message lost": 4,
  "message arrives after its sender gave up": 3,
  "reply lost": 5,
  "request repeated": 15,
  "handler slow": 25,
  "handler outlasts its timeout": 6,
  "handler hangs": 4,
  "handler throws": 8,
  "handler refuses": 6,
  "result invalid": 2,
  "effect's reply lost": 22,
  "Directory down": 6,
  "channel down": 6,
  "KV down": 4,
  "deploy removes a handler": 6,
  "clock stands still": 10,
  "clock jumps back": 8,
  "clock jumps ahead": 5,
};
export type Fault = keyof typeof rates;
export const faults = Object.keys(rates);
type Outage = Extract<Fault, `${string} down`>;
export type Counts = Record<string, number>;

/** What a fault of the simulator's own making throws. Any other error is the product's. */
export class Injected extends Error {}

export class Simulation {
  readonly clock = new VirtualClock(EPOCH);
  readonly random: Prng;
  /** What really happened, as `group: what`. */
  readonly counts: Counts = {};
  /** Errors that nobody injected. */
  readonly errors: unknown[] = [];
  readonly mix = new Map<Fault, number>();
  readonly #downUntil = new Map<Outage, number>();
  readonly #print: ((line: string) => void) | undefined;
  healed = false;
  splitsTransactions = false;

  constructor(seed: number, print?: (line: string) => void) {
    this.random = new Prng(seed);
    this.#print = print;
    const share = this.random.pick([15, 40, 40, 80]);
    for (const [fault, rate] of Object.entries(rates))
      if (this.random.chance(share))
        this.mix.set(fault as Fault, rate * this.random.pick([0.5, 1, 3]));
  }

  trace(...parts: unknown[]): void {
    if (!this.#print) return;
    const text = parts.map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
    this.#print(`${String(this.clock.now() - EPOCH).padStart(10)} ${text.join(" ")}`);
  }

  count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  occurred(fault: string, where = ""): void {
    this.count(`fault: ${fault}`);
    this.trace("!", fault, where);
  }

  /** For a fault that counts only once something has met it. */
  draws(fault: Fault): boolean {
    const rate = this.healed ? undefined : this.mix.get(fault);
    return rate !== undefined && this.random.chance(rate);
  }

  injects(fault: Fault, where?: string): boolean {
    if (!this.draws(fault)) return false;
    this.occurred(fault, where);
    return true;
  }

  mayGoDown(outage: Outage): void {
    if (this.draws(outage))
      this.#downUntil.set(outage, this.clock.now() + this.random.pick([3000, MINUTE, 10 * MINUTE]));
  }

  /** What is down either refuses, or hangs for a while first. */
  async reach(outage: Outage): Promise<void> {
    if (this.healed || this.clock.now() >= (this.#downUntil.get(outage) ?? 0)) return;
    this.occurred(outage);
    if (this.random.chance(25)) await this.sleep(40 * SECOND);
    throw new Injected(outage);
  }

  delay(): number {
    return this.random.pick([1, 20, 900, 6 * SECOND, 45 * SECOND, 6 * MINUTE]);
  }

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => this.clock.at(this.clock.now() + ms, wake));
  }

  readonly report = (error: unknown): void => {
    if (!(error instanceof Injected)) this.errors.push(error);
  };

  /** Runs the clock until `until`, or until nothing is left to happen. False if that never comes. */
  async run(until = Infinity): Promise<boolean> {
    for (let steps = 0; steps < 5000; steps++) {
      // A tick that a microtask asks for comes after all the microtasks.
      await Promise.resolve();
      await new Promise((settled) => process.nextTick(settled));
      const time = Math.min(until, this.clock.next());
      if (time === Infinity || !this.clock.step(time)) return true;
    }
    return false;
  }
}
