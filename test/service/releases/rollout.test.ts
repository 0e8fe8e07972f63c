import { describe, expect, test } from "vitest";
import { Prng } from "../../../simulator/prng.ts";
import { first, look, running, startRollout } from "../../../src/service/releases/ledger.ts";
import { excess, NONE, totalOf } from "../../../src/service/releases/outcomes.ts";
import { rolloutRequest } from "../../../src/service/releases/requests.ts";
import { judge } from "../../../src/service/releases/rollout.ts";

const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;
const of = (ended, failed = 0, rejected = 0, held = 0) => ({ ended, failed, rejected, held });
const plan = rolloutRequest.parse({ version: "b".repeat(64), maxRejectionRate: 0.25 });
const begun = (more) => startRollout(first("a").ledger, { ...plan, ...more }, 0).ledger;

/** The verdict on a stage in which the new version has `next`. By default, all 400 of the old one's threads passed. */
function verdict(next, options = {}) {
  const { now = 10 * MINUTE, cleared = true, old = of(400), earlier = [], busy, ...more } = options;
  const counts = next && {
    periods: [...earlier, { next, old }],
    running: { next: 0, old: 0, ...busy },
  };
  return judge(begun(more).rollout, { now, counts, cleared });
}

test.each([
  ["no traffic", of(0), {}, "threads"],
  ["too few threads, though all failed", of(19, 19), {}, "threads"],
  ["a stage that is too young", of(20), { now: 10 * MINUTE - 1 }, "time"],
  ["no answer from the Directory", undefined, {}, "directory"],
  ["a version that the policy does not clear", of(20), { cleared: false }, "eval"],
  ["threads of an earlier stage", of(19), { earlier: [{ next: of(20), old: NONE }] }, "threads"],
  ["running threads that could break the bound", of(20), { busy: { next: 2 } }, "running"],
  ["a rate that may be chance", of(20, 2), { old: of(400, 16) }, "comparison"],
  ["too few old threads to tell", of(20, 3), { old: of(2) }, "comparison"],
  ["old threads that are still running", of(20, 20), { old: NONE, busy: { old: 9 } }, "comparison"],
  ["an outage in a young stage", of(20, 20), { old: of(400, 400), now: 0 }, "comparison"],
])("it waits with %s", (_, next, more, lack) => {
  expect(verdict(next, more)).toEqual({ step: "wait", for: lack });
});

test("a rate at its bound passes", () => {
  expect(verdict(of(20, 1, 5))).toEqual({
    step: "advance",
    why: "Of 20 threads at 5%, 1 failed, 0 were held and 5 were rejected.",
  });
  expect(verdict(of(100, 29), { maxFailureRate: 0.29 }).step).toBe("advance");
  expect(verdict(of(20), { busy: { next: 1 } }).step).toBe("advance");
});

test.each([
  [of(20, 2), "2 of 20 threads failed, and the bound is 5%."],
  [of(10, 0, 0, 10), "10 of 20 threads were held, and the bound is 5%."],
  [of(19, 1, 0, 1), "2 of 20 threads failed or were held, and the bound is 5%."],
  [of(20, 0, 6), "6 of 20 threads were rejected, and the bound is 25%."],
])("a rate past its bound rolls back, without waiting for time or an eval", (next, why) => {
  expect(verdict(next, { now: 0, cleared: false })).toEqual({
    step: "roll_back",
    why: `${why} On the old version it was 0 of 400.`,
  });
});

test.each([
  ["it is far worse than the old one in an outage", of(20, 20), { old: of(400, 100) }],
  ["the old one has no threads", of(20, 2), { old: NONE }],
  ["the old one has a few left over in a stage of 100%", of(20, 2), { old: of(3), stages: [100] }],
])("a version is rolled back if %s", (_, next, more) => {
  expect(verdict(next, more).step).toBe("roll_back");
});

test("good stages do not hide a bad one, whichever came first", () => {
  const [good, bad] = [of(1000), of(20, 2)];
  for (const [before, next] of [
    [good, bad],
    [bad, good],
  ])
    expect(verdict(next, { earlier: [{ next: before, old: of(400) }] }).why).toMatch(/^2 of 20/);
});

test("a new stage need not collect its own minimum to fail", () => {
  const earlier = [{ next: of(20), old: of(400) }];
  expect(verdict(of(3, 3), { earlier, old: of(9) }).why).toMatch(/^3 of 23 threads failed/);
});

test("an outage in a stage with a large share is not blamed on the new version", () => {
  const earlier = [{ next: of(100), old: of(1900) }];
  expect(verdict(of(50, 50), { earlier, old: of(50, 50) })).toEqual({
    step: "wait",
    for: "comparison",
    afresh: true,
  });
});

test("the excess of one period is that of its table", () => {
  // Expected: 2.5 of the 5 failures. Variance: 5 × 15 × 10 × 10 / (20² × 19).
  const periods = [{ next: of(10, 5), old: of(10) }];
  expect(excess(periods, ({ failed }) => failed)).toBeCloseTo(2 / Math.sqrt(7500 / 7600), 12);
});

test.each([
  [of(3), {}, "only 3 of 20 threads had ended"],
  [undefined, {}, "the Directory did not answer"],
  [of(20), { cleared: false }, "the version had no passing eval"],
  [of(20), { busy: { next: 9 } }, "9 of its threads had not stopped running"],
  [
    of(20, 20),
    { old: of(9, 9) },
    "20 of 20 threads failed, and the bound is 5%. On the old version it was 9 of 9",
  ],
])("a stage that is never passed is rolled back", (next, more, cause) => {
  expect(verdict(next, { ...more, now: WEEK - 1 }).step).toBe("wait");
  expect(verdict(next, { ...more, now: WEEK })).toEqual({
    step: "roll_back",
    why: `After 7d in one stage, ${cause}.`,
  });
});

test("a late look at a stage that has passed advances it", () => {
  expect(verdict(of(20), { now: 2 * WEEK }).step).toBe("advance");
});

test("a stage waits only for the threads that had started when it was first ready", () => {
  const counts = { periods: [{ next: of(20), old: NONE }], running: { next: 9, old: 0 } };
  let ledger = begun();
  for (const now of [10 * MINUTE, 11 * MINUTE])
    ({ ledger } = look(ledger, ledger.rollout, { now, counts, cleared: true }));
  expect(ledger.rollout.readyAt).toBe(new Date(10 * MINUTE).toISOString());
});

describe("over 200 seeded rollouts with the default plan, and 40 threads a minute", () => {
  /** `rateOf` gives the chance that a thread fails. It gives how many rollouts ended with each status. */
  function endings(rateOf) {
    const ended = { finished: 0, rolled_back: 0, earliestRelease: Infinity, mostPeriods: 0 };
    for (let seed = 0; seed < 200; seed++) {
      const [random, minutes] = [new Prng(seed), []];
      let ledger = begun();
      while (running(ledger)) {
        const { stages, stage, periods } = ledger.rollout;
        const minute = { next: of(0), old: of(0) };
        for (let thread = 0; thread < 40; thread++) {
          const side = random.chance(stages[stage]) ? "next" : "old";
          minute[side].ended++;
          minute[side].failed += Number(random.chance(100 * rateOf(side, minutes.length)));
        }
        minutes.push(minute);
        const starts = periods.map((time) => Date.parse(time) / MINUTE);
        const sum = (side, at) =>
          totalOf(minutes.slice(starts[at], starts[at + 1]).map((one) => one[side]));
        const counts = {
          periods: starts.map((_, at) => ({ next: sum("next", at), old: sum("old", at) })),
          running: { next: 0, old: 0 },
        };
        const now = minutes.length * MINUTE;
        ({ ledger } = look(ledger, ledger.rollout, { now, counts, cleared: true }));
      }
      const { status, periods } = ledger.rollout;
      ended[status]++;
      ended.mostPeriods = Math.max(ended.mostPeriods, periods.length);
      if (status === "finished")
        ended.earliestRelease = Math.min(ended.earliestRelease, minutes.length);
    }
    return ended;
  }

  test.for([1, 0.3])("an outage that fails %d of all threads is waited out", (rate) => {
    const ended = endings((_, minute) => (minute >= 15 && minute < 75 ? rate : 0));
    expect(ended.finished).toBeGreaterThanOrEqual(190);
    expect(ended.earliestRelease).toBeGreaterThan(75);
    expect(ended.mostPeriods).toBeLessThanOrEqual(2 * plan.stages.length);
  });

  test("a bad version is not released, though an outage hides it at first", () => {
    const ended = endings((side, minute) => (minute < 60 ? 1 : side === "next" ? 0.2 : 0.01));
    expect(ended.rolled_back).toBe(200);
  });
});
