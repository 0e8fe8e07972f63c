import { effortSpent } from "../graph/effort.ts";
import { limits } from "../limits.ts";
import { evolve } from "./evolve.ts";
import type { Fact, Opening, VisitChange } from "./facts.ts";
import type { Flow } from "./flow.ts";
import type { Thread } from "./thread.ts";

/** One instant of a thread's life. Each fact is applied as it is decided, so the next rule sees it. */
export class Turn {
  readonly thread: Thread;
  readonly now: number;
  /** Whether the deployment has an outgoing webhook. */
  readonly announces: boolean;
  readonly facts: Fact[] = [];
  writtenBytes = 0;
  readonly #effortBefore = effortSpent();

  constructor(thread: Thread, now: number, announces = false) {
    this.announces = announces;
    this.thread = thread;
    this.now = now;
  }

  /** Whether what needs nothing from outside should wait for the next turn, to keep a row small. */
  get isFull(): boolean {
    return (
      this.facts.length >= limits.turnFacts ||
      this.writtenBytes >= limits.turnBytes ||
      effortSpent() - this.#effortBefore >= limits.effort
    );
  }

  emit(fact: Fact): void {
    this.facts.push(fact);
    evolve(this.thread, fact, this.now);
  }

  begin(flow: Flow, visit: Opening): void {
    this.emit({ type: "began", flow: flow.id, visit });
  }

  change(flow: Flow, why: string, set: VisitChange): void {
    this.emit({ type: "changed", flow: flow.id, why, set });
  }
}
