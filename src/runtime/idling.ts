import type { Clock } from "./ports.ts";

/** How a running alarm waits. No other alarm can fire meanwhile, so deadlines need a timer in memory. */
export class Idling {
  readonly #clock: Clock;
  #wake: (() => void) | undefined;
  #timer: { at: number; cancel(): void } | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Until `wake`, or `time` at the latest. An earlier timer is kept, which spares each step a new one. */
  until(time: number): Promise<void> {
    if (!this.#timer || time < this.#timer.at) {
      this.#timer?.cancel();
      const cancel = this.#clock.at(time, () => {
        this.#timer = undefined;
        this.wake();
      });
      this.#timer = { at: time, cancel };
    }
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  wake(): void {
    this.#wake?.();
  }

  /** Leaves no timer, which would keep the object in memory. */
  end(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }
}
