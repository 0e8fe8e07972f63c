import { graph, tool } from "edgeweave";
import { search } from "edgeweave/evals";
import { expect, test } from "vitest";
import * as z from "zod";
import { support } from "../../examples/support.ts";
import { $, chain, doc, gate, lanes, pay, subgraph, task } from "../support/documents.ts";
import { llm, searching, talking } from "./support.ts";

const slow = { prices: { work: { costUsd: 1, latency: "100ms" } } };
const figures = ({ candidates }, key) => candidates.map(({ searched }) => searched?.[key]);

test("a search varies a threshold, in every combination with another variation", async () => {
  const routed = doc({ a: task(), b: task() }, [
    { from: "a", when: { n: { $lt: 100 } }, to: "b" },
    "a > end",
    "b > end",
  ]);
  const report = await searching(
    routed,
    [
      { kind: "threshold", node: "a", path: "n", options: [0, 200] },
      { kind: "retries", node: "b", options: [2] },
    ],
    slow,
  );
  expect([report.candidates.length, report.winner.name, report.winner.heldOut.costUsd]).toEqual([
    6,
    "a.n = 0",
    1,
  ]);
});

test("a search varies retries, where a reused failure is not taken for the next attempt's result", async () => {
  const run = (_, { attempt }) => (attempt < 3 ? Promise.reject(new Error("Busy.")) : null);
  const report = await searching(
    chain({ a: task() }),
    [{ kind: "retries", node: "a", options: [2, 3] }],
    { results: {}, code: new Map([["work", { run }]]) },
  );
  expect(figures(report, "passRate")).toEqual([0, 0, 1]);
  expect(report.spent.reusedCalls).toBeGreaterThan(0);
});

test("a search varies a join's policy", async () => {
  const prices = { a: { latency: "100ms" }, b: { latency: "200ms" }, c: { latency: "900ms" } };
  const options = [{ policy: "quorum", quorum: 2 }, { policy: "first_success" }];
  const report = await searching(
    lanes({ a: task(), b: task(), c: task() }),
    [{ kind: "join", node: "fork", options }],
    { prices },
  );
  expect(figures(report, "latencyMs")).toEqual([900, 200, 100]);
});

test("a search varies whether nodes run in series or at once, also ahead of a gate", async () => {
  const series = chain({
    a: task(),
    b: task(),
    gate: gate("pay", { autoApprove: { amount: 100 } }),
    pay: pay({ handler: "pay" }),
  });
  expect(
    figures(await searching(series, [{ kind: "parallel", nodes: ["a", "b"] }], slow), "latencyMs"),
  ).toEqual([200, 100]);
  expect(
    figures(
      await searching(lanes({ a: task(), b: task() }), [{ kind: "serial", node: "fork" }], slow),
      "latencyMs",
    ),
  ).toEqual([100, 200]);
});

test("a search varies a view, of a task and of a prompt", async () => {
  const { asked, suite } = talking();
  const seen = new Set();
  const both = chain({
    look: task({ with: $("*") }),
    say: llm("About {{n}}\nAmount: {{amount}}"),
  });
  const handlers = { look: (input) => void seen.add(Object.keys(input).join()) };
  await search({
    suite: { ...suite, graph: both, handlers },
    vary: ["look", "say"].map((node) => ({ kind: "view", node, options: [["n"]] })),
  });
  expect(seen).toContain("n");
  expect(asked).toEqual(expect.arrayContaining(["big: About 3", "big: About 3\nAmount: 100"]));
});

test("a search varies an optional reviewer, whose other edges still lead to the gate", async () => {
  const results = {
    classify: { intent: "refund" },
    draft: { reply: "Done." },
    order: { amount: 500 },
  };
  const cases = ["a", "b"].map((id) => ({
    input: { ticket: { id, order: "1", text: "Refund" } },
  }));
  const suite = {
    graph: support,
    cases,
    results,
    answers: { gate: "approve" },
    prices: { review: { costUsd: 1 } },
    expect: { asked: ["gate"] },
  };
  const { winner } = await search({ suite, vary: [{ kind: "optional", node: "review" }] });
  expect(winner).toMatchObject({ name: "without review", heldOut: { passRate: 1, costUsd: 0 } });
});

test("a search varies an optional lane, and an optional reviewer whose last edge sends work back", async () => {
  expect(
    (await searching(lanes({ a: task(), b: task() }), [{ kind: "optional", node: "b" }], slow))
      .winner.name,
  ).toBe("without b");
  const loop = doc(
    { draft: task({ maxVisits: 2 }), review: task({ writes: ["amount"] }), revise: task() },
    [
      "draft > review",
      { from: "review", when: { amount: 100 }, to: "end" },
      "review > revise > draft",
    ],
  );
  const { winner } = await searching(loop, [{ kind: "optional", node: "review" }], slow);
  expect(Object.keys(winner.document.nodes)).toEqual(["draft"]);
});

test("a search varies an agent's model and prompt", async () => {
  const { asked, suite } = talking();
  const g = graph("helper", {
    state: z.object({ n: z.number(), text: z.string().default("") }),
    input: ["n"],
  });
  const tools = { look: tool.task({ description: "Look", input: z.object({}) }, () => null) };
  const agent = g.build({
    start: "help",
    nodes: {
      help: g.agent({ model: "big", prompt: "Help with {{n}}", writes: ["text"], tools }),
    },
    edges: { help: "end" },
  });
  const vary = [
    { kind: "model", node: "help", options: ["same"] },
    { kind: "prompt", node: "help", fragment: "Help", options: ["Deal"] },
  ];
  const { winner } = await search({
    suite: { ...suite, graph: agent, prices: { big: suite.prices.big, same: suite.prices.same } },
    vary,
  });
  expect(winner.name).toBe('help.model = "same"');
  expect(asked).toContain("same: Deal with 3");
});

test.each([
  [{ kind: "model", node: "nobody", options: ["x"] }, 'no node "nobody"'],
  [{ kind: "model", node: "a", options: ["x"] }, "calls no model"],
  [{ kind: "prompt", node: "a", fragment: "x", options: ["y"] }, "No prompt"],
  [{ kind: "threshold", node: "a", path: "n", options: [1] }, "No condition"],
  [{ kind: "join", node: "a", options: [{}] }, "has no join"],
  [{ kind: "view", node: "a", options: [["n"]] }, "can only narrow"],
  [{ kind: "parallel", nodes: ["b", "a"] }, "does not always lead"],
  [{ kind: "colour" }, "vary.0.kind"],
])("%j is refused by name", async (variation, words) => {
  await expect(searching(chain({ a: task(), b: task() }), [variation])).rejects.toThrow(words);
});

test("nodes of two graphs cannot be put in parallel", async () => {
  const pair = { a: task(), b: task() };
  const nested = chain({ ...pair, inner: subgraph(chain(pair)) });
  await expect(searching(nested, [{ kind: "parallel", nodes: ["a", "inner/b"] }])).rejects.toThrow(
    "in the same graph",
  );
});
