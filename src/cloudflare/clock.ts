import { hashJitter } from "../core/backoff.ts";
import type { Clock } from "../runtime/ports.ts";

export const clock: Clock = {
  now: () => Date.now(),
  jitter: hashJitter,
  at(time, wake) {
    const timer = setTimeout(wake, Math.max(1, time - Date.now()));
    return () => clearTimeout(timer);
  },
};
