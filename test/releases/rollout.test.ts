import { expect, test } from "vitest";
import { rolloutRequest } from "../../src/releases/requests.ts";
import { judge } from "../../src/releases/rollout.ts";

const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;
const counts = (ended, failed = 0, rejected = 0) => ({ ended, failed, rejected });
const plan = rolloutRequest.parse({ version: "b".repeat(64), maxRejectionRate: 0.25 });

function verdict(totals, { now = 10 * MINUTE, cleared = true, start, stage, ...more } = {}) {
  const marks = { start: start ?? counts(0), stage: stage ?? start ?? counts(0) };
  const stageStartedAt = new Date(0).toISOString();
  return judge(
    { ...plan, ...more, stage: 0, stageStartedAt, totals: marks },
    { now, totals, cleared },
  );
}

test.each([
  ["no traffic", counts(0), {}, "threads"],
  ["too few threads, though all failed", counts(19, 19), {}, "threads"],
  ["a stage that is too young", counts(20), { now: 10 * MINUTE - 1 }, "time"],
  ["no answer from the Directory", undefined, {}, "directory"],
  ["a version that the policy does not clear", counts(20), { cleared: false }, "eval"],
  ["threads of an earlier stage", counts(39), { stage: counts(20) }, "threads"],
  ["totals that went down", counts(5, 5), { start: counts(100) }, "threads"],
])("it waits with %s", (_, totals, more, lack) => {
  expect(verdict(totals, more)).toEqual({ step: "wait", for: lack });
});

test("a rate at its bound passes", () => {
  expect(verdict(counts(20, 1, 5))).toEqual({
    step: "advance",
    why: "Of 20 threads at 5%, 1 failed and 5 were rejected.",
  });
  expect(verdict(counts(100, 29), { maxFailureRate: 0.29 }).step).toBe("advance");
});

test.each([
  [counts(20, 2), "2 of 20 threads failed, and the bound is 5%."],
  [counts(20, 0, 6), "6 of 20 threads were rejected, and the bound is 25%."],
])("a rate past its bound rolls back, without waiting for time or an eval", (totals, why) => {
  expect(verdict(totals, { now: 0, cleared: false })).toEqual({ step: "roll_back", why });
});

test("failures from before the rollout do not count", () => {
  expect(verdict(counts(70, 50), { start: counts(50, 50) }).step).toBe("advance");
});

test("good stages do not hide a bad one", () => {
  expect(verdict(counts(1020, 2), { stage: counts(1000) }).why).toMatch(/^2 of 20 threads failed/);
});

test("a new stage need not collect its own minimum to fail", () => {
  expect(verdict(counts(23, 3), { stage: counts(20) }).why).toMatch(/^3 of 23 threads failed/);
});

test.each([
  [counts(3), {}, "only 3 of 20 threads had ended"],
  [undefined, {}, "the Directory did not answer"],
  [counts(20), { cleared: false }, "the version had no passing eval"],
])("a stage that is never passed is rolled back", (totals, more, cause) => {
  expect(verdict(totals, { ...more, now: WEEK - 1 }).step).toBe("wait");
  expect(verdict(totals, { ...more, now: WEEK })).toEqual({
    step: "roll_back",
    why: `After 7d in one stage, ${cause}.`,
  });
});

test("a late look at a stage that has passed advances it", () => {
  expect(verdict(counts(20), { now: 2 * WEEK }).step).toBe("advance");
});
