/**
 * How long to wait before looking again at something that has gone on for `ageMs`. Waiting as long
 * again doubles the gap each time, with no count that an eviction would lose.
 */
export const backoffMs = (ageMs: number, leastMs = 1000, mostMs = 300_000): number =>
  Math.min(Math.max(ageMs, leastMs), mostMs);
