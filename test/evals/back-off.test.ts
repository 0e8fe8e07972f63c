import { Refused } from "edgeweave";
import { evaluate } from "edgeweave/evals";
import { afterEach, expect, test, vi } from "vitest";
import { chain, task } from "../support/documents.ts";

afterEach(() => vi.useRealTimers());

/** Runs one case whose live handler throws `error` once. Gives the real time between its two calls. */
async function gapAfter(error) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const times = [];
  const run = () => {
    if (times.push(Date.now()) === 1) throw error;
    return {};
  };
  const graph = chain({ look: task({ retry: { attempts: 2 } }) });
  const cases = [{ input: {}, expected: {} }];
  let isDone = false;
  const evaluated = evaluate({ graph, cases, code: new Map([["work", { run }]]) });
  const report = evaluated.finally(() => {
    isDone = true;
  });
  while (!isDone) {
    await new Promise(setImmediate);
    await new Promise(setImmediate);
    vi.advanceTimersToNextTimer();
  }
  expect((await report).results).toMatchObject([{ passed: true, path: ["look"] }]);
  return times[1] - times[0];
}

test("a live call that was told to wait does so in real time", async () => {
  expect(await gapAfter(new Refused("Busy.", { retryAfter: "20s" }))).toBeGreaterThanOrEqual(
    20_000,
  );
});

test("a long delay is cut to a minute", async () => {
  expect(await gapAfter(new Refused("Busy.", { retryAfter: "1h" }))).toBe(60_000);
});

test("a fault of the graph's own code is retried at once", async () => {
  expect(await gapAfter(new Error("A bug."))).toBe(0);
});
