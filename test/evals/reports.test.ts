import { compare, evaluate } from "edgeweave/evals";
import { expect, test, vi } from "vitest";
import { doc, gate, set } from "../support/documents.ts";
import { numbers } from "./support.ts";

const forked = (bound) =>
  doc({ look: set({}), big: set({ text: "big" }) }, [
    { from: "look", when: { n: { $gte: bound } }, to: "big" },
    "look > end",
    "big > end",
    "look:error > end!",
  ]);
const cases = (count) =>
  numbers(count).map(({ input }) => ({
    input,
    expected: { text: input.n >= 20 ? "big" : "" },
    labels: { small: input.n < 20 },
  }));

test("a slice below the floor fails an eval whose whole would pass", async () => {
  const report = await evaluate({
    graph: forked(10),
    cases: cases(100),
    passRate: 0.9,
    floor: { passRate: 0.8 },
  });
  expect(report.slices.map(({ by, name, cases, passRate }) => [by, name, cases, passRate])).toEqual(
    [
      ["version", report.version, 100, 0.9],
      ["path", "look → big", 90, 80 / 90],
      ["path", "look", 10, 1],
      ["label", "small=true", 20, 0.5],
      ["label", "small=false", 80, 1],
    ],
  );
  expect(report.reasons).toEqual([
    'The label "small=true" passes 50% of 20 cases, below the floor of 80%.',
  ]);
  expect(report.coverage.untakenErrorEdges).toEqual([
    { node: "look", edge: 3, exit: "error", to: "end" },
  ]);
});

test("cases that are left waiting are a slice of their own", async () => {
  const edges = [{ from: "look", when: { n: { $gte: 20 } }, to: "big" }, "look > end", "big > end"];
  const { reasons } = await evaluate({
    graph: doc({ look: set({}), big: gate() }, edges),
    cases: cases(40),
    passRate: 0.4,
    floor: { passRate: 0.5, by: ["path"] },
  });
  expect(reasons).toEqual(['The path "look → big" passes 0% of 20 cases, below the floor of 50%.']);
});

test("3,000 cases are reported in order, with progress after each", async () => {
  const onProgress = vi.fn();
  const { results, spent } = await evaluate(
    { graph: forked(20), cases: cases(3000) },
    { onProgress },
  );
  expect(results.every(({ id, passed }, index) => passed && id === String(index + 1))).toBe(true);
  expect(spent.steps).toBe(5980);
  expect(onProgress).toHaveBeenLastCalledWith({
    name: expect.any(String),
    done: 3000,
    total: 3000,
  });
});

test("an aborted eval stops", async () => {
  const stop = new AbortController();
  const onProgress = vi.fn(() => stop.abort());
  await expect(
    evaluate(
      { graph: forked(20), cases: cases(100), concurrency: 1 },
      { onProgress, signal: stop.signal },
    ),
  ).rejects.toThrow("aborted");
  expect(onProgress).toHaveBeenCalledOnce();
});

test.each([
  [10, "better"],
  [19, "unclear"],
])("against a bound of %i, the right one is %s", async (bound, verdict) => {
  const suite = { graph: forked(20), cases: cases(100) };
  const comparison = await compare(suite, { before: forked(bound) });
  expect(comparison).toMatchObject({
    verdict,
    passRate: { value: (20 - bound) / 100 },
    broken: [],
    changes: [{ kind: "condition" }],
  });
  expect(comparison.fixed).toHaveLength(20 - bound);
  expect((await compare(suite, { after: forked(10) })).verdict).toBe("worse");
});
