// Counts of a version's threads, and whether one version's are worse than another's.
import type * as z from "zod";
import type * as shapes from "./shapes.ts";

/** Each thread is counted once, by where it stands now. `failed` and `rejected` are among the `ended`. */
export type Outcomes = z.output<typeof shapes.outcomes>;

/** The threads of both versions that started in one period, during which their shares did not change. */
export interface Period {
  next: Outcomes;
  old: Outcomes;
}

/** What the Directory says of a rollout's threads. */
export interface Counts {
  periods: Period[];
  /** The threads of the last period that are still at work. */
  running: Record<keyof Period, number>;
}

export const NONE: Outcomes = { ended: 0, failed: 0, rejected: 0, held: 0 };

export const plus = (sum: Outcomes, more: Outcomes, times = 1): Outcomes => ({
  ended: sum.ended + times * more.ended,
  failed: sum.failed + times * more.failed,
  rejected: sum.rejected + times * more.rejected,
  held: sum.held + times * more.held,
});

export const totalOf = (parts: Outcomes[]): Outcomes =>
  parts.reduce((sum, part) => plus(sum, part), NONE);

/** The threads that have an outcome. Every rate is a share of these. */
export const judged = ({ ended, held }: Outcomes): number => ended + held;

/**
 * By how many standard deviations the new version has more `bad` threads than it would if the versions
 * were alike: the Cochran–Mantel–Haenszel statistic, with the correction for continuity. Each period
 * is compared by itself, or an outage in a stage with a large share would count against the new version.
 */
export function excess(periods: Period[], bad: (outcomes: Outcomes) => number): number {
  let [surplus, variance] = [0, 0];
  for (const { next, old } of periods) {
    const threads = judged(next) + judged(old);
    if (threads < 2) continue;
    const rate = (bad(next) + bad(old)) / threads;
    surplus += bad(next) - rate * judged(next);
    variance += (rate * (1 - rate) * judged(next) * judged(old)) / (threads - 1);
  }
  return variance > 0 ? (surplus - 0.5) / Math.sqrt(variance) : 0;
}
