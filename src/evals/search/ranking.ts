// Which candidates of a search are best, and how it reports them.
import type { Change } from "../../graph/diff/differences.ts";
import type { Document } from "../../graph/document.ts";
import type { Contrast } from "../evaluate.ts";
import type { Figures } from "../report.ts";
import type { Spent } from "../run/meter.ts";
import type { Estimate } from "../statistics.ts";
import type { Breach } from "./constraints.ts";

export interface Measured extends Figures {
  costUsd: number;
  /** Of the pass rate. */
  interval: Estimate;
}

/** A graph that a search looked at, and what became of it. */
export interface Candidate {
  /** What it changes, such as `draft.model = "fast"; without review`. */
  name: string;
  /** Absent if it fails a check. */
  version?: string;
  /** `dominated`: another is as good in all three. `unfinished`: the budget ran out. */
  standing: "frontier" | "dominated" | "thrown_out" | "unfinished";
  breaches: Breach[];
  searched?: Measured;
  /** Only the baseline, and those on the frontier of the cases searched on, are run on the others. */
  heldOut?: Measured;
}

export interface Finalist extends Required<Candidate> {
  /** Publish it as any other. */
  document: Document;
  changes: Change[];
  /** On the held-out cases. Absent if the budget did not reach to the baseline. */
  againstBaseline?: Contrast;
}

/** What `search` gives. */
export interface SearchReport {
  graph: string;
  cases: { searched: number; heldOut: number };
  /** Of the variations. The search may have stopped short of them all. */
  combinations: number;
  stopped: "exhausted" | "candidates" | "budget";
  /** As it was applied, with its defaults. */
  budget: { candidates: number; costUsd: number; steps?: number };
  /** On the held-out cases, cheapest first. */
  frontier: Finalist[];
  /** `null` if nothing met the constraints within the budget. */
  winner: Finalist | null;
  /** In the order tried. The baseline is the first. */
  candidates: Candidate[];
  spent: Spent;
}

function dominates(a: Measured, b: Measured): boolean {
  const gains = [a.passRate - b.passRate, b.costUsd - a.costUsd, b.latencyMs - a.latencyMs];
  return gains.every((gain) => gain >= 0) && gains.some((gain) => gain > 0);
}

/** Those that no other beats in one of quality, cost and latency without losing in another. */
export const frontierOf = <T>(all: T[], figures: (one: T) => Measured): T[] =>
  all.filter((one) => !all.some((other) => dominates(figures(other), figures(one))));

/** By the figures of the cases searched on, so that those held out are not flattered by the choice. */
export function winnerOf(
  frontier: Finalist[],
  prefer: "cost" | "latency",
  tolerance: number,
): Finalist | null {
  const best = Math.max(...frontier.map(({ searched }) => searched.passRate));
  const price = ({ searched }: Finalist): number =>
    prefer === "cost" ? searched.costUsd : searched.latencyMs;
  const close = frontier.filter(({ searched }) => best - searched.passRate <= tolerance + 1e-9);
  return (
    close.sort((a, b) => price(a) - price(b) || a.changes.length - b.changes.length)[0] ?? null
  );
}
