// Tries variations of a graph on some cases, and reports the best of them on the others.
import * as z from "zod";
import { diff } from "../graph/diff/diff.ts";
import type { Change } from "../graph/diff/differences.ts";
import type { Document } from "../graph/document.ts";
import { isObject, type JsonObject } from "../graph/json.ts";
import { graphOf } from "../graph/version.ts";
import { limits } from "../limits.ts";
import { checked } from "../operations/requests.ts";
import { Bench, invalid } from "./bench.ts";
import { type Breach, checkEvidence } from "./constraints.ts";
import { type Difference, differenceOf, type RunOptions } from "./evaluate.ts";
import { Takes } from "./live.ts";
import type { Spent } from "./meter.ts";
import { Proposals } from "./proposals.ts";
import type { CaseResult, Figures } from "./report.ts";
import { type Entry, Searcher } from "./searcher.ts";
import type { Estimate } from "./statistics.ts";
import type { Subject } from "./subject.ts";
import { type AnyGraph, budgetSchema, type Suite, share } from "./suite.ts";
import { editsOf, variationSchema } from "./variations.ts";

/** The part of a search that is JSON. */
export const planSchema = z.strictObject({
  vary: z.array(variationSchema).max(limits.variations).default([]),
  /** For a node, the paths of the state that it must still be shown, and that must have a value there. */
  evidence: z.record(z.string(), z.array(z.string()).min(1)).default({}),
  /** For the whole search, in place of the suite's. `candidates` counts those that are run, with the baseline. */
  budget: budgetSchema
    .extend({ candidates: z.int().min(1).max(limits.proposals).default(50) })
    .prefault({}),
  /** The share of the cases that is not searched on. */
  heldOut: z.number().gt(0).lt(1).default(0.5),
  /** Another seed holds out other cases. */
  seed: z.int().default(0),
  /** The winner is the cheapest, or the quickest, whose pass rate is within `tolerance` of the best. */
  prefer: z.enum(["cost", "latency"]).default("cost"),
  tolerance: share.default(0),
});

export interface Search<State = JsonObject> extends z.input<typeof planSchema> {
  suite: Suite<State>;
  /** Whole graphs to try beside the variations, by name. */
  candidates?: Record<string, AnyGraph>;
}

export interface Measured extends Figures {
  /** Of the pass rate. */
  interval: Estimate;
}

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

export interface Finalist extends Candidate {
  version: string;
  searched: Measured;
  heldOut: Measured;
  /** Publish it as any other. */
  document: Document;
  changes: Change[];
  /** On the held-out cases. Absent if the budget did not reach to the baseline. */
  againstBaseline?: Difference;
}

export interface SearchReport {
  graph: string;
  cases: { searched: number; heldOut: number };
  /** Of the variations. The search may have stopped short of them all. */
  combinations: number;
  stopped: "exhausted" | "candidates" | "budget";
  /** On the held-out cases, cheapest first. */
  frontier: Finalist[];
  /** `null` if nothing met the constraints within the budget. */
  winner: Finalist | null;
  /** In the order tried. The baseline is the first. */
  candidates: Candidate[];
  spent: Spent;
}

export type Plan = z.output<typeof planSchema>;

function candidateOf(entry: Entry, frontier: Entry[]): Candidate {
  const { name, subject, breaches, searched, heldOut, unfinished } = entry;
  const ranked = frontier.includes(entry) ? "frontier" : unfinished ? "unfinished" : "dominated";
  const standing = breaches.length > 0 ? "thrown_out" : ranked;
  return { name, version: subject?.version.version, standing, breaches, searched, heldOut };
}

/** By the figures of the cases searched on, so that those held out are not flattered by the choice. */
function winnerOf(frontier: Finalist[], { prefer, tolerance }: Plan): Finalist | null {
  const best = Math.max(...frontier.map(({ searched }) => searched.passRate));
  const price = ({ searched }: Finalist): number =>
    prefer === "cost" ? (searched.costUsd ?? 0) : searched.latencyMs;
  const close = frontier.filter(({ searched }) => best - searched.passRate <= tolerance + 1e-9);
  return (
    close.sort((a, b) => price(a) - price(b) || a.changes.length - b.changes.length)[0] ?? null
  );
}

/**
 * Searches for better versions of a suite's graph. No effect is carried out.
 *
 * @example
 * const { winner } = await search({ suite, vary: [{ kind: "model", node: "draft", options: ["fast"] }] });
 */
export async function search<State>(
  declared: Search<State>,
  options: RunOptions = {},
): Promise<SearchReport> {
  if (!isObject(declared) || !declared.suite)
    throw invalid("A search is an object with a suite and what may vary.");
  const { suite, candidates = {}, ...rest } = declared as Search<State>;
  const plan = checked(planSchema, rest);
  const bench = new Bench(suite, [], new Takes());
  const baseline = graphOf(bench.subjects[0].version);
  checkEvidence(plan.evidence, baseline);
  const proposals = new Proposals(bench, plan.vary.map(editsOf), plan.evidence);
  const written = Object.entries(candidates).map(([name, graph]) => proposals.written(name, graph));
  const searcher = new Searcher(bench, plan, options);
  const stopped = await searcher.explore(proposals, [proposals.baseline(), ...written]);
  const best = await searcher.confirm();

  const { entries, cases } = searcher;
  const before = entries[0]?.results;
  const frontier = best
    .map((entry) => {
      const { version } = entry.subject as Subject;
      return {
        ...candidateOf(entry, best),
        document: JSON.parse(version.text),
        changes: diff(baseline, graphOf(version)),
        againstBaseline: before && differenceOf(before, entry.results as CaseResult[]),
      } as Finalist;
    })
    .sort((a, b) => (a.heldOut.costUsd ?? 0) - (b.heldOut.costUsd ?? 0));
  return {
    graph: baseline.document.id,
    cases: { searched: cases.searched.length, heldOut: cases.heldOut.length },
    combinations: proposals.size,
    stopped,
    frontier,
    winner: winnerOf(frontier, plan),
    candidates: entries.map((entry) => candidateOf(entry, best)),
    spent: bench.meter.spent,
  };
}
