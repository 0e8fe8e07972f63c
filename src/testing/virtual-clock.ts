import type { Clock } from "../runtime/ports.ts";

interface Timer {
  time: number;
  wake(): void;
}

/** A clock that moves only when it is told to. */
export class VirtualClock implements Clock {
  readonly jitter = (): number => 0;
  readonly #timers = new Set<Timer>();
  #now: number;

  constructor(now = Date.parse("2030-01-01T00:00:00Z")) {
    this.#now = now;
  }

  now(): number {
    return this.#now;
  }

  at(time: number, wake: () => void): () => void {
    const timer = { time, wake };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** The time of the first timer, or `Infinity`. */
  next(): number {
    let first = Infinity;
    for (const { time } of this.#timers) first = Math.min(first, time);
    return first;
  }

  /** Moves on and fires nothing, so the timers on the way are late. */
  jump(ms: number): void {
    this.#now += ms;
  }

  /** Moves to the first timer that is due by `until` and fires it. With none, moves to `until`. */
  step(until: number): boolean {
    let first: Timer | undefined;
    for (const timer of this.#timers) {
      if (timer.time <= until && timer.time < (first?.time ?? Infinity)) first = timer;
    }
    this.#now = Math.max(this.#now, first?.time ?? until);
    if (!first) return false;
    this.#timers.delete(first);
    first.wake();
    return true;
  }
}
