import { evaluate } from "edgeweave/evals";
import { models } from "edgeweave/models";
import { harness, recordedCalls } from "edgeweave/testing";
import { expect, test, vi } from "vitest";
import { $, chain, doc, send, task } from "../support/documents.ts";
import { failures, llm, price, talker } from "./support.ts";

const look = doc(
  { look: task({ with: { n: $("n") }, writes: ["text"], retry: { attempts: 2 } }) },
  ["look > end", "look:error > end"],
);
const calls = [
  {
    node: "look",
    handler: "work",
    input: { n: 1 },
    output: { text: "taped" },
    durationMs: 250,
    usage: { inputTokens: 1, outputTokens: 1, costUsd: 0.5 },
  },
];

test("a recording answers its own input, with its cost and time, and no other", async () => {
  const cases = [1, 2].map((n) => ({ input: { n }, calls, expected: { text: "taped" } }));
  const { results } = await evaluate({ graph: look, cases });
  expect(results).toMatchObject([
    { passed: true, costUsd: 0.5, latencyMs: 250 },
    {
      passed: false,
      path: [],
      failures: [expect.stringContaining("no result, script or recording of this input")],
    },
  ]);
});

test("an exported thread is a case that needs no model", async () => {
  const say = chain({ say: llm("Say {{n}}", "m"), mail: send({ writes: ["out"] }) });
  const world = harness(say, {
    models: models({ m: { model: talker("hi"), price } }),
    handlers: { work: () => ({ out: "sent" }) },
  });
  const thread = await world.start({ n: 1 });
  const recording = recordedCalls(await new Response(await thread.export()).text());
  const cases = [{ ...recording, expected: { text: "hi", out: "sent" } }];
  expect(await evaluate({ graph: say, cases, live: false })).toMatchObject({
    summary: { passed: true, costUsd: 3 },
    spent: { costUsd: 0, liveCalls: 0 },
  });
});

test("with live off, no real handler runs", async () => {
  const run = vi.fn();
  expect(await failures({ graph: look, live: false, code: new Map([["work", { run }]]) })).toEqual([
    expect.stringContaining("live is off"),
  ]);
  expect(run).not.toHaveBeenCalled();
});

test("results are used in turn, and the back-off counts as latency", async () => {
  const results = { look: [{ $error: "Busy." }, { text: "at last" }] };
  expect(
    await failures({
      graph: look,
      results,
      expect: { "state.text": "at last", latencyMs: 1000 },
    }),
  ).toEqual([]);
});

test("a handler that never answers meets its node's timeout", async () => {
  const code = new Map([["work", { run: () => new Promise(() => {}) }]]);
  expect(
    await failures({
      graph: chain({ look: task({ timeout: "5ms" }) }),
      code,
      expect: { "error.code": "timeout" },
    }),
  ).toEqual([]);
});

test("a script may sleep for longer than any test could", async () => {
  const handlers = { work: (_, context) => context.sleep("1m") };
  expect(
    await failures({
      graph: chain({ look: task() }),
      handlers,
      expect: { latencyMs: 60_000 },
    }),
  ).toEqual([]);
});
