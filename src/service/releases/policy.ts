// Which versions a graph's policy lets have more threads.
import type * as z from "zod";
import { EdgeweaveError, quoted } from "../../base/errors.ts";
import { short } from "../../base/text.ts";
import type { EvalSummary, Policy } from "./requests.ts";
import type * as shapes from "./shapes.ts";

export type Release = z.output<typeof shapes.release>;

/** The versions that a change promotes, brings in or gives a larger canary. */
export function gainers(before: Release, { version, canary }: Release): string[] {
  const had = before.canary?.version === canary?.version ? (before.canary?.percent ?? 0) : 0;
  return [version, ...(canary && canary.percent > had ? [canary.version] : [])].filter(
    (gainer) => gainer !== before.version,
  );
}

/** Why a version with these results may not have more threads, if it may not. */
export function evalLack(policy: Policy, results: EvalSummary[]): string | undefined {
  if (!policy.requireEval) return undefined;
  const passed = new Map(results.map((result) => [result.suite, result.passed]));
  const suites = policy.suites.length > 0 ? policy.suites : [...passed.keys()];
  if (suites.length === 0) return "has no eval result";
  const failed = suites.filter((suite) => passed.get(suite) === false);
  if (failed.length > 0) return `failed the eval ${quoted(failed)}`;
  const missing = suites.filter((suite) => !passed.has(suite));
  return missing.length > 0 ? `has no result for the eval ${quoted(missing)}` : undefined;
}

export const evalRefusal = (graph: string, version: string, lack: string): EdgeweaveError =>
  new EdgeweaveError(
    "eval_required",
    `"${graph}" requires a passing eval, and ${short(version)} ${lack}. Store one with POST /v1/graphs/${graph}/versions/${version}/evals.`,
  );
