// The rule of a staged rollout. It has no clock and no I/O.
import { millis } from "../graph/duration.ts";
import type { Plan } from "./requests.ts";

/** Counts of one version's threads. */
export interface Outcomes {
  ended: number;
  failed: number;
  rejected: number;
}

export interface Rollout extends Plan {
  /** `stopped`: a release or a deploy took its place. */
  status: "running" | "finished" | "rolled_back" | "stopped";
  /** The version that the other threads get. */
  from: string;
  /** An index into `stages`. */
  stage: number;
  stageStartedAt: string;
  /** The version's running totals when the rollout began, when this stage did, and at the last look. */
  totals: { start: Outcomes; stage: Outcomes; latest: Outcomes };
  /** What kept it in this stage at the last look. */
  waitingFor?: Lack;
}

type Lack = "directory" | "threads" | "time" | "eval";

export type Verdict =
  | { step: "wait"; for: Lack }
  | { step: "advance"; why: string }
  | { step: "roll_back"; why: string };

export interface Evidence {
  now: number;
  /** Absent when the Directory did not answer. */
  totals: Outcomes | undefined;
  /** Whether the graph's policy lets the version have more threads. */
  cleared: boolean;
}

export const since = (before: Outcomes, now: Outcomes): Outcomes => ({
  ended: now.ended - before.ended,
  failed: now.failed - before.failed,
  rejected: now.rejected - before.rejected,
});

const percent = (rate: number): string => `${Number((rate * 100).toPrecision(6))}%`;

function breach(plan: Plan, { ended, failed, rejected }: Outcomes): string | undefined {
  if (ended < plan.minThreads) return undefined;
  if (failed / ended > plan.maxFailureRate)
    return `${failed} of ${ended} threads failed, and the bound is ${percent(plan.maxFailureRate)}.`;
  if (rejected / ended > plan.maxRejectionRate)
    return `${rejected} of ${ended} threads were rejected, and the bound is ${percent(plan.maxRejectionRate)}.`;
  return undefined;
}

export function judge(rollout: Rollout, { now, totals, cleared }: Evidence): Verdict {
  const age = now - Date.parse(rollout.stageStartedAt);
  const wait = (lack: Lack, cause: string): Verdict =>
    age < millis(rollout.stageTimeout)
      ? { step: "wait", for: lack }
      : { step: "roll_back", why: `After ${rollout.stageTimeout} in one stage, ${cause}.` };
  if (!totals) return wait("directory", "the Directory did not answer");

  // The stage alone, so that good stages cannot hide a bad one; the whole, which has enough threads sooner.
  const stage = since(rollout.totals.stage, totals);
  const why = breach(rollout, stage) ?? breach(rollout, since(rollout.totals.start, totals));
  if (why) return { step: "roll_back", why };

  if (stage.ended < rollout.minThreads)
    return wait("threads", `only ${stage.ended} of ${rollout.minThreads} threads had ended`);
  if (!cleared) return wait("eval", "the version had no passing eval");
  if (age < millis(rollout.stageTime)) return { step: "wait", for: "time" };
  return {
    step: "advance",
    why: `Of ${stage.ended} threads at ${rollout.stages[rollout.stage]}%, ${stage.failed} failed and ${stage.rejected} were rejected.`,
  };
}
