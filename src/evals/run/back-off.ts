// A case runs on a virtual clock, where the delay before a retry takes no time. A real service needs
// that time, so a live call that it turned away waits in real time too.
import type { Outcome } from "../../core/outcome.ts";
import type { Context } from "../../runtime/handler.ts";
import type { Clock } from "../../runtime/ports.ts";

/** Somebody is waiting for the eval, so a longer delay is cut to this. */
const LONGEST_MS = 60_000;

/** The codes of the failures that come from a service, and not from the graph's own code. */
const serviceCodes = ["http_error", "model_error"];

/** Repeats in real time the delay that the core chose for a retry, with its jitter and any delay that was stated. */
export class RealBackOff {
  readonly #clock: Clock;
  /** When each visit's last call failed, on the virtual clock. */
  readonly #failedAt = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Notes how a call ended. */
  record({ key }: Context, outcome: Outcome): void {
    const failure = "failure" in outcome ? outcome.failure : undefined;
    if (failure?.retry && (failure.retryAfterMs || serviceCodes.includes(failure.code)))
      this.#failedAt.set(key, this.#clock.now());
    else this.#failedAt.delete(key);
  }

  /** Waits before a live call, if it is the retry of one that a service turned away. */
  async wait({ key }: Context): Promise<void> {
    const failedAt = this.#failedAt.get(key);
    if (failedAt === undefined) return;
    const delayMs = Math.min(this.#clock.now() - failedAt, LONGEST_MS);
    await new Promise((resolve) => setTimeout(resolve, delayMs));
  }
}
