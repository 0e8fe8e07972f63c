// The rule of a staged rollout. It has no clock and no I/O.
import type * as z from "zod";
import { millis } from "../../base/duration.ts";
import { type Counts, excess, judged, type Outcomes, type Period, totalOf } from "./outcomes.ts";
import type { Plan } from "./requests.ts";
import type * as shapes from "./shapes.ts";

export const lacks = ["directory", "threads", "comparison", "eval", "time", "running"] as const;
export type Lack = (typeof lacks)[number];

export type Rollout = z.output<typeof shapes.rollout>;

export type Verdict =
  /** With `afresh`, a new period begins, so that the stage can be passed once an outage is over. */
  | { step: "wait"; for: Lack; afresh?: true }
  | { step: "advance"; why: string }
  | { step: "roll_back"; why: string };

export interface Evidence {
  now: number;
  /** Absent when the Directory did not answer. */
  counts: Counts | undefined;
  /** Whether the graph's policy lets the version have more threads. */
  cleared: boolean;
}

interface Bound {
  most: number;
  bad(outcomes: Outcomes): number;
  /** What the bad threads did, to end a sentence. */
  did(outcomes: Outcomes): string;
}

const boundsOf = (plan: Plan): Bound[] => [
  {
    most: plan.maxFailureRate,
    bad: ({ failed, held }) => failed + held,
    did: ({ failed, held }) =>
      held === 0 ? "failed" : failed ? "failed or were held" : "were held",
  },
  { most: plan.maxRejectionRate, bad: ({ rejected }) => rejected, did: () => "were rejected" },
];

/**
 * The excess that makes a version worse than the old one. Chance alone gives the first at one look in
 * 20, and the second at one in 1,000. Any bad thread of the old version may be the start of an outage,
 * and that is looked at many times.
 */
const WORSE = { thanFlawless: 1.645, thanFlawed: 3.09 };

const percent = (rate: number): string => `${Number((rate * 100).toPrecision(6))}%`;

const isAbove = ({ most, bad }: Bound, outcomes: Outcomes): boolean =>
  bad(outcomes) / judged(outcomes) > most;

function describe(bound: Bound, { next, old }: Period): string {
  const beside =
    judged(old) === 0
      ? "The old version had no thread to compare"
      : `On the old version it was ${bound.bad(old)} of ${judged(old)}`;
  return `${bound.bad(next)} of ${judged(next)} threads ${bound.did(next)}, and the bound is ${percent(bound.most)}. ${beside}`;
}

/** Why the threads of these periods count against the version, if they do. */
function blame(rollout: Rollout, periods: Period[], counts: Counts): string | undefined {
  const next = totalOf(periods.map((period) => period.next));
  const old = totalOf(periods.map((period) => period.old));
  if (judged(next) < rollout.minThreads) return undefined;
  // Where the old version will have too few threads to show an outage, the bound alone decides.
  const hasEveryThread =
    rollout.stages[rollout.stage] === 100 && periods[0] === counts.periods.at(-1);
  const isAlone =
    counts.running.old === 0 && judged(old) < (hasEveryThread ? rollout.minThreads : 1);
  const broken = boundsOf(rollout).find((bound) => {
    if (!isAbove(bound, next)) return false;
    if (isAlone && !isAbove(bound, old)) return true;
    return excess(periods, bound.bad) > WORSE[bound.bad(old) === 0 ? "thanFlawless" : "thanFlawed"];
  });
  return broken && `${describe(broken, { next, old })}.`;
}

export function judge(rollout: Rollout, { now, counts, cleared }: Evidence): Verdict {
  const { minThreads, stageTime, stageTimeout } = rollout;
  const wait = (lack: Lack, cause: string, afresh = false): Verdict =>
    now - Date.parse(rollout.stageStartedAt) < millis(stageTimeout)
      ? { step: "wait", for: lack, ...(afresh && { afresh }) }
      : { step: "roll_back", why: `After ${stageTimeout} in one stage, ${cause}.` };
  if (!counts) return wait("directory", "the Directory did not answer");

  // Each period alone, so that good ones cannot hide a bad one; and the whole, which has enough threads sooner.
  for (const periods of [...counts.periods.toReversed().map((one) => [one]), counts.periods]) {
    const why = blame(rollout, periods, counts);
    if (why) return { step: "roll_back", why };
  }

  const period = counts.periods.at(-1) as Period;
  const { next, old } = period;
  if (judged(next) < minThreads)
    return wait("threads", `only ${judged(next)} of ${minThreads} threads had ended`);
  const isOldEnough = now - Date.parse(rollout.periods.at(-1) as string) >= millis(stageTime);
  const broken = boundsOf(rollout).find((bound) => isAbove(bound, next));
  if (broken)
    return wait("comparison", describe(broken, period), isOldEnough && isAbove(broken, old));
  if (!cleared) return wait("eval", "the version had no passing eval");
  if (!isOldEnough) return { step: "wait", for: "time" };
  const running = counts.running.next;
  if ((next.failed + next.held + running) / (judged(next) + running) > rollout.maxFailureRate)
    return wait("running", `${running} of its threads had not stopped running`);
  return {
    step: "advance",
    why: `Of ${judged(next)} threads at ${rollout.stages[rollout.stage]}%, ${next.failed} failed, ${next.held} were held and ${next.rejected} were rejected.`,
  };
}
