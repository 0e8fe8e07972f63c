import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EdgeweaveError, orRefusal } from "../../../src/base/errors.ts";
import { limits } from "../../../src/base/limits.ts";
import * as moves from "../../../src/service/releases/ledger.ts";
import { NONE } from "../../../src/service/releases/outcomes.ts";
import { gainers } from "../../../src/service/releases/policy.ts";
import { rolloutRequest } from "../../../src/service/releases/requests.ts";
import { forAll } from "../../support/property.ts";

const plan = rolloutRequest.parse({ version: "0".repeat(64), stages: [10, 50], stageTime: "0s" });
const at = (version, canary?, percent = 10) => ({
  version,
  canary: canary ? { version: canary, percent } : null,
});

const release =
  (...to) =>
  (ledger) =>
    moves.release(ledger, at(...to));
const deploy = (version, lack?) => (ledger) => moves.deploy(ledger, version, lack);
const roll = (version) => (ledger) => moves.startRollout(ledger, { ...plan, version }, 0);
const promote = (ledger) => moves.promote(ledger, "g");
const rollback = (ledger) => moves.rollback(ledger, "g");
const looking = (failures) => (ledger) => {
  const rollout = moves.running(ledger);
  if (!rollout) return { ledger };
  const period = { next: { ...NONE, ended: 20, failed: failures }, old: NONE };
  const counts = { periods: [period], running: { next: 0, old: 0 } };
  return moves.look(ledger, rollout, { now: 0, counts, cleared: true });
};
const [good, bad] = [looking(0), looking(20)];

const after = (...steps) => steps.reduce(({ ledger }, step) => step(ledger), moves.first("a"));

describe("a rollback goes to the old version, and the next to the one before that", () => {
  test.each([
    ["a release", [release("c")]],
    ["the same release twice", [release("c"), release("c")]],
    ["a canary that grew", [release("b", "c", 5), release("b", "c", 50)]],
    ["a promotion", [release("b", "c"), promote]],
    ["a release that came with a canary", [release("c", "d")]],
    ["a rollout's second stage", [roll("c"), good]],
    ["a finished rollout", [roll("c"), good, good]],
    ["a rollout that took over a canary", [release("b", "c"), roll("c"), good, good]],
    ["a deploy in mid-rollout", [roll("c"), deploy("d")]],
  ])("after %s", (_, steps) => {
    const back = (...more) => after(release("b"), ...steps, ...more).ledger;
    expect(back(rollback).release).toEqual(at("b"));
    expect(back(rollback, rollback)).toMatchObject({ release: at("a"), earlier: [] });
  });
});

test.each([
  ["taken away", [release("a", "b"), release("a")]],
  ["rolled back by its rollout", [roll("b"), good, bad]],
])("a canary that was %s is nothing to go back to", (_, steps) => {
  expect(after(...steps).ledger.release).toEqual(at("a"));
  expect(() => after(...steps, rollback)).toThrow("no other release");
});

test("a rollout that takes over the canary of a new release fails back to that release", () => {
  const { ledger } = after(release("b", "c"), roll("c"), bad);
  expect(ledger).toMatchObject({ release: at("b"), earlier: ["a"] });
});

test.each([
  ["a release of another version", release("c"), at("c"), "stopped"],
  ["a release of the share that it has", release("a", "b"), at("a", "b"), "stopped"],
  ["a promotion", promote, at("b"), "stopped"],
  ["a rollback", rollback, at("a"), "rolled_back"],
  ["a deploy of another version", deploy("c"), at("c"), "stopped"],
  ["a deploy of its own version", deploy("b"), at("a", "b"), "running"],
  ["a deploy of the old version", deploy("a"), at("a", "b"), "running"],
  ["a deploy that is withheld", deploy("c", "has no eval result"), at("a", "b"), "running"],
])("in mid-rollout, %s", (_, step, release, status) => {
  expect(after(roll("b"), step).ledger).toMatchObject({ release, rollout: { status } });
});

test("a deploy does not bring back what a rollout has just rolled back", () => {
  expect(after(roll("b"), bad, deploy("b"))).toMatchObject({
    ledger: { release: at("a"), bundled: "b" },
    event: { cause: "deploy_withheld", why: expect.stringContaining("rolled back in its rollout") },
  });
  expect(after(roll("b"), bad, deploy("c"), deploy("b")).ledger.release).toEqual(at("b"));
});

test("only so many rollbacks are kept", () => {
  const steps = Array.from({ length: limits.rollbacks + 5 }, (_, index) => release(`v${index}`));
  expect(after(...steps).ledger.earlier).toHaveLength(limits.rollbacks);
});

test.each([
  [at("a"), at("b", "c"), ["b", "c"]],
  [at("a", "b"), at("b"), ["b"]],
  [at("a", "b"), at("a", "b", 11), ["b"]],
  [at("a", "b"), at("a", "c", 1), ["c"]],
  [at("a", "b"), at("a", "b", 9), []],
  [at("a", "b"), at("a"), []],
  [at("a"), at("b", "a"), ["b"]],
])("from %j to %j, %j gain threads", (before, next, expected) => {
  expect(gainers(before, next)).toEqual(expected);
});

test("whatever happens, a change has a reason, and a running rollout can go back to where it began", () => {
  const version = fc.constantFrom("a", "b", "c");
  const step = fc.oneof(
    fc.tuple(version, fc.option(version)).map((to) => release(...to)),
    version.map((one) => deploy(one)),
    version.map(roll),
    fc.constantFrom(promote, rollback, good, good, bad),
  );
  return forAll(300, [fc.array(step, { maxLength: 30, size: "max" })], async (steps) => {
    let { ledger } = moves.first("a");
    const released = new Set(["a"]);
    for (const next of steps) {
      const before = structuredClone(ledger);
      const move = orRefusal(() => next(ledger));
      expect(ledger).toEqual(before);
      if (move instanceof EdgeweaveError) continue;
      ledger = move.ledger;
      if (!move.event) expect(ledger.release).toEqual(before.release);
      released.add(ledger.release.version);
      expect(ledger.earlier.filter((one) => !released.has(one))).toEqual([]);
      if (!ledger.release.canary) expect(ledger.earlier.at(-1)).not.toBe(ledger.release.version);
      const rollout = moves.running(ledger);
      if (!rollout) continue;
      const { from, version, stages, stage } = rollout;
      expect(ledger.release).toEqual(at(from, version, stages[stage]));
      expect(rollback(ledger).ledger.release).toEqual(at(from));
    }
  });
});
