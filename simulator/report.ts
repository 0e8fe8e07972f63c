// A report sums up the outcomes of some seeds. This file loads nothing of the product, so that a bug can be planted afterwards.
import type { Counts } from "./simulation.ts";
import type { Violation } from "./world.ts";

export interface Report {
  seeds: number;
  cpuMs: number;
  digest: number;
  counts: Counts;
  failures: { seed: number; violations: Violation[] }[];
}

export const emptyReport = (): Report => ({
  seeds: 0,
  cpuMs: 0,
  digest: 0,
  counts: {},
  failures: [],
});

export function addTo(total: Report, { seeds, cpuMs, digest, counts, failures }: Report): void {
  total.seeds += seeds;
  total.cpuMs += cpuMs;
  total.digest ^= digest;
  total.failures.push(...failures);
  for (const [what, count] of Object.entries(counts))
    total.counts[what] = (total.counts[what] ?? 0) + count;
}
