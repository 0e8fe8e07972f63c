// Keeps the Directory up to date with one thread. What is owed follows from the journal, so it survives a crash.
import { backoffMs } from "../backoff.ts";
import { isSettled } from "../core/agenda.ts";
import type { Thread } from "../core/thread.ts";
import { type Summary, summaryOf } from "../views/summary.ts";
import type { Ports } from "./ports.ts";

/** How long an alarm stays for the Directory's reply. */
const PATIENCE_MS = 10_000;

const FEW_APPROVALS = 20;
const REST_MS_EACH = 1;

/** In order: the last for each version that it left unlisted, and then the present one. */
export function* summariesOwed(thread: Thread): Generator<Summary> {
  for (const left of thread.unlisted) yield summaryOf({ ...thread, ...left, end: undefined });
  if (thread.listed < thread.counts.facts) yield summaryOf(thread);
}

/** A summary holds every open approval, so one after each decision would cost the square of their number. */
function restMs({ entry }: Summary): number {
  const open = entry?.approvals.length ?? 0;
  return open > FEW_APPROVALS ? open * REST_MS_EACH : 0;
}

export class Lister {
  readonly #ports: Ports;
  readonly #done: (thread: Thread, seq: number | undefined) => void;
  #notBefore = 0;
  /** Until when a reply is waited for, if one is. */
  awaitedUntil = 0;

  /** `done` gets the number of the summary that was taken, or none if it failed. */
  constructor(ports: Ports, done: (thread: Thread, seq: number | undefined) => void) {
    this.#ports = ports;
    this.#done = done;
  }

  /** When to send next, if anything is owed. */
  dueAt({ listed, counts }: Thread, now: number): number | undefined {
    return this.#ports.list && listed < counts.facts ? Math.max(now, this.#notBefore) : undefined;
  }

  /** Sends the thread's summary if that is due, and does not wait. */
  send(thread: Thread): void {
    const { clock, list } = this.#ports;
    const now = clock.now();
    // A thread reads as running until it has settled, which may add no fact to put that right.
    if (!list || this.dueAt(thread, now) !== now || !isSettled(thread)) return;
    const summary: Summary = summariesOwed(thread).next().value;
    const retryMs = backoffMs(now - thread.updatedAt);
    const until = now + PATIENCE_MS;
    [this.awaitedUntil, this.#notBefore] = [until, until + retryMs];
    const settle = (seq: number | undefined): void => {
      const pauseMs = seq ? restMs(summary) : retryMs;
      if (this.awaitedUntil === until)
        [this.awaitedUntil, this.#notBefore] = [0, pauseMs && clock.now() + pauseMs];
      this.#done(thread, seq);
    };
    list(summary).then(
      () => settle(summary.seq),
      () => settle(undefined),
    );
  }
}
