import { type Coverage, coverage, type Tally } from "../graph/coverage.ts";
import { diff } from "../graph/diff/diff.ts";
import type { Change } from "../graph/diff/differences.ts";
import { graphOf } from "../graph/version.ts";
import { addTally } from "../views/metrics.ts";
import { Bench } from "./bench.ts";
import { Meter } from "./meter.ts";
import { type CaseResult, type Report, reportOf } from "./report.ts";
import { type Estimate, pairedMeans, pairedProportions } from "./statistics.ts";
import { type Subject, subjectOf } from "./subject.ts";
import type { AnyGraph, Suite } from "./suite.ts";

export interface Progress {
  /** What is being run: a version's hash, or a candidate's name. */
  name: string;
  /** Cases, of those that it is run on. */
  done: number;
  total: number;
}

export interface RunOptions {
  onProgress?(progress: Progress): void;
  /** No case starts once it is aborted. */
  signal?: AbortSignal;
}

async function reportOn(bench: Bench, subject: Subject, options: RunOptions): Promise<Report> {
  const { version } = subject;
  const progress = { name: version.version, done: 0, total: bench.cases.length };
  const onCase = (): void => {
    progress.done++;
    options.onProgress?.({ ...progress });
  };
  bench.meter = new Meter(bench.settings.budget);
  const run = await bench.run(subject, bench.cases, { onCase, signal: options.signal });
  return reportOf(version, bench.settings, run, bench.meter.spent);
}

/**
 * Runs a suite on its own graph, or on `graph`. No effect is carried out.
 *
 * @example
 * const { summary, slices } = await evaluate(suite);
 */
export async function evaluate<State>(
  suite: Suite<State>,
  { graph, ...options }: RunOptions & { graph?: AnyGraph } = {},
): Promise<Report> {
  const bench = new Bench(suite, graph ? [graph] : []);
  return reportOn(bench, bench.subjects.at(-1) as Subject, options);
}

/** The second version less the first, over the same cases. */
export interface Difference {
  /** By the interval of the pass rate: `unclear` if that holds zero. */
  verdict: "better" | "worse" | "unclear";
  passRate: Estimate;
  /** For a case. `null` with one case only, or if a model has no price. */
  costUsd: Estimate | null;
  latencyMs: Estimate | null;
  /** The cases that only the second passes, and those that only the first does. */
  fixed: string[];
  broken: string[];
}

export interface Comparison extends Difference {
  before: Report;
  after: Report;
  changes: Change[];
}

export function differenceOf(before: CaseResult[], after: CaseResult[]): Difference {
  const pairs = before.map((old, index) => ({ old, now: after[index] as CaseResult }));
  const turned = (passed: boolean): string[] =>
    pairs
      .filter(({ old, now }) => now.passed === passed && old.passed !== passed)
      .map(({ now }) => now.id);
  const [fixed, broken] = [turned(true), turned(false)];
  const passRate = pairedProportions(fixed.length, broken.length, pairs.length);
  const costs = pairs.map(
    ({ old, now }) => (now.costUsd ?? Number.NaN) - (old.costUsd ?? Number.NaN),
  );
  return {
    verdict: passRate.low > 0 ? "better" : passRate.high < 0 ? "worse" : "unclear",
    passRate,
    costUsd: costs.some(Number.isNaN) ? null : pairedMeans(costs),
    latencyMs: pairedMeans(pairs.map(({ old, now }) => now.latencyMs - old.latencyMs)),
    fixed,
    broken,
  };
}

/** Runs two versions on a suite's cases. Either is by default the suite's own. Each has the whole budget. */
export async function compare<State>(
  suite: Suite<State>,
  { before, after, ...options }: RunOptions & { before?: AnyGraph; after?: AnyGraph },
): Promise<Comparison> {
  const bench = new Bench(suite, [before ?? suite.graph, after ?? suite.graph]);
  const [, first, second] = bench.subjects as [Subject, Subject, Subject];
  const reports = {
    before: await reportOn(bench, first, options),
    after: await reportOn(bench, second, options),
  };
  return {
    ...differenceOf(reports.before.results, reports.after.results),
    ...reports,
    changes: diff(graphOf(first.version), graphOf(second.version)),
  };
}

/**
 * What some threads have covered of a graph, and the error edges that none took.
 *
 * @example
 * coverageOf(support, [await thread.tally()]).untakenErrorEdges
 */
export const coverageOf = (graph: AnyGraph, tallies: Tally[]): Coverage =>
  coverage(
    graphOf(subjectOf(graph, new Map()).version),
    tallies.reduce((sum, tally) => addTally(sum, tally), {}),
  );
