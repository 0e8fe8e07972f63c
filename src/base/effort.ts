// Work that data or a document can multiply is counted, since in production the clock stands still while it runs.
import { EdgeweaveError } from "./errors.ts";
import { limits } from "./limits.ts";

let spent = 0;
let allowed = Infinity;

/** Returns all the work counted so far. Only the difference across synchronous work means anything. */
export const effortSpent = (): number => spent;

/** Counts work. One unit is about the cost of matching one character against one place in a pattern. */
export function spend(units: number): void {
  spent += units;
  if (spent <= allowed) return;
  const message = `It takes over ${limits.effort / 1e6} million units of work to check. Make it smaller or simpler.`;
  throw new EdgeweaveError("too_complex", message);
}

/** Runs synchronous `work`, and throws `too_complex` if it passes the limit. Nested calls share one limit. */
export function metered<T>(work: () => T): T {
  const outer = allowed;
  allowed = Math.min(outer, spent + limits.effort);
  try {
    return work();
  } finally {
    allowed = outer;
  }
}

/** Runs deferred work without counting it, so that whichever check happens to trigger it does not pay. */
export function uncounted<T>(work: () => T): T {
  const outer = { spent, allowed };
  allowed = Infinity;
  try {
    return work();
  } finally {
    ({ spent, allowed } = outer);
  }
}
