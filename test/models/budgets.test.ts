import { tool } from "edgeweave";
import { models } from "edgeweave/models";
import { harness, scripted } from "edgeweave/testing";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import {
  agent,
  asking,
  builder,
  call,
  calls,
  hanging,
  httpError,
  llm,
  run,
  search,
  single,
} from "./support.ts";

// Each call is 100 tokens and 10 cents, so either budget admits three.
const usage = { input: 60, output: 40 };
const price = { input: 1000, output: 1000 };
const said = () => ({ text: "Text", usage });
const searching = (_, n) => ({ ...calls(call("search", { query: `${n}` })), usage });

function cycle(options, graphOptions, pause = "1m") {
  const g = builder({}, graphOptions);
  return g.build({
    start: "ask",
    nodes: {
      ask: g.llm({ ...asking, maxVisits: 50, into: "problem", ...options }),
      rest: g.sleep({ for: pause }),
    },
    edges: { ask: { completed: "rest", exhausted: "end" }, rest: "ask" },
  });
}

async function spent(built, script, options = {}) {
  const { world, thread, cues } = await run(built, script, { price, ...options });
  await world.advance("1d");
  return { calls: cues.length, cues, thread, ...(await thread.read()) };
}
const failed = (calls) => ({ calls, status: "failed", error: { code: "budget_exhausted" } });

describe.each([{ tokens: 250 }, { costUsd: 0.25 }, { tokens: 300 }, { costUsd: 0.3 }])(
  "%j",
  (budget) => {
    test("bounds a node's repairs", async () => {
      const built = llm({ budget, repairs: 10, writes: ["n"] }, { n: z.int().optional() });
      expect(await spent(built, said)).toMatchObject(failed(3));
    });

    test("bounds a node's retries, since failed calls count", async () => {
      const built = llm({ budget, retry: { attempts: 10 } });
      expect(await spent(built, () => ({ finish: "error", usage }))).toMatchObject(failed(3));
    });

    test("ends a cycle by exhausted", async () => {
      expect(await spent(cycle({ converge: budget }), said)).toMatchObject({
        calls: 3,
        status: "completed",
        state: { problem: { code: "budget_exhausted" } },
      });
    });

    test("fails the thread, across restarts, and a retry cannot spend more", async () => {
      const result = await spent(cycle({}, { budget }), said, { restartAfter: () => true });
      expect(result).toMatchObject({
        ...failed(3),
        usage: { inputTokens: 180, outputTokens: 120, costUsd: 0.3 },
      });
      await expect(result.thread.retry()).rejects.toThrow(/would fail in the same way.* fork it/);
    });

    test.each(["thread", "map"])("is shared by the lanes and subgraphs of a %s", async (owner) => {
      const fields = {
        items: z.array(z.int()).default([1, 2, 3, 4, 5, 6]),
        item: z.int().default(0),
      };
      const g = builder(fields, owner === "thread" ? { budget } : {});
      const each = { over: "items", as: "item", start: "child", concurrency: 1 };
      const built = g.build({
        start: "each",
        nodes: {
          each: g.map(owner === "map" ? { ...each, budget } : each),
          child: g.subgraph(llm(), { with: { task: "Go" } }),
        },
        edges: { each: "end", child: "join" },
      });
      expect(await spent(built, said)).toMatchObject({ calls: 3, status: "failed" });
    });

    test("stops an agent between turns", async () => {
      const result = await spent(agent({ budget, tools: { search } }), searching);
      expect(result).toMatchObject(failed(3));
      expect((await result.thread.history()).at(-1)).toMatchObject({
        exit: "stopped",
        detail: { message: expect.stringMatching(/^Stopped: .* used up its budget/) },
        usage: { inputTokens: 180 },
      });
    });

    test("bounds an agent's repairs inside one turn", async () => {
      const built = agent(
        { budget, tools: {}, repairs: 10, writes: ["n"] },
        { n: z.int().optional() },
      );
      expect(await spent(built, said)).toMatchObject(failed(3));
    });

    test("bounds the agents that an agent calls", async () => {
      const helper = tool.graph(agent({ tools: { search } }), {
        description: "Help.",
        result: "answer",
      });
      const script = (cue, n) =>
        n === 1 ? { ...calls(call("helper", { task: "Go" })), usage } : searching(cue, n);
      const result = await spent(agent({ budget, tools: { helper } }), script);
      expect(result).toMatchObject(failed(3));
      expect((await result.thread.history()).at(-1).exit).toBe("stopped");
    });
  },
);

test("lanes that start together see the prompts of the calls in flight", async () => {
  const g = builder({}, { budget: { tokens: 2500 }, reducers: { answer: "last" } });
  const lanes = ["a", "b", "c", "d", "e"];
  const built = g.build({
    start: "all",
    nodes: {
      all: g.parallel(lanes),
      ...Object.fromEntries(lanes.map((name) => [name, g.llm(asking)])),
    },
    edges: { all: "end", ...Object.fromEntries(lanes.map((name) => [name, "join"])) },
  });
  expect(await spent(built, () => "Hi", { task: "x".repeat(4000) })).toMatchObject(failed(3));
});

test("a 5xx is charged its prompt, and a 429 is free", async () => {
  const built = llm({ budget: { tokens: 1500 }, retry: { attempts: 5 } });
  const task = "x".repeat(4000);
  expect(await spent(built, () => httpError(500), { task })).toMatchObject(failed(2));
  expect(await spent(built, () => httpError(429), { task })).toMatchObject({
    calls: 5,
    usage: { inputTokens: 0, costUsd: 0 },
  });
});

test("a call that a crash cut off still counts", async () => {
  const { script, hung } = hanging();
  const { world, thread, cues } = await run(llm({ budget: { tokens: 500 } }), script, {
    task: "x".repeat(4000),
  });
  const passing = world.advance("1s");
  await hung;
  expect(cues).toHaveLength(2);
  await Promise.all([world.restart(), passing]);
  expect({ calls: cues.length, ...(await thread.read()) }).toMatchObject(failed(2));
});

test("time bounds a node, a cycle, a thread and an agent", async () => {
  const budget = { within: "150s" };
  const retry = { attempts: 10, delay: "1m", factor: 1 };
  expect(await spent(llm({ budget, retry }), () => httpError(429))).toMatchObject(failed(3));
  expect(await spent(cycle({ converge: budget }), said)).toMatchObject({
    calls: 3,
    status: "completed",
  });
  expect(await spent(cycle({}, { budget }), said)).toMatchObject(failed(3));
  const handlers = { "ask/search/run": (_, c) => c.sleep("1m") };
  const slow = await spent(agent({ budget, tools: { search } }), searching, { handlers });
  expect([slow.calls, (await slow.thread.history()).at(-1).exit]).toEqual([3, "stopped"]);
});

const dollars = { costUsd: 1 };
test.each([
  ["a node", llm({ budget: dollars })],
  ["a cycle", cycle({ converge: dollars })],
  ["an agent", agent({ budget: dollars, tools: {} })],
  ["a thread", single((g) => g.subgraph(llm(), { with: { task: "Go" } }), {}, { budget: dollars })],
])("dollars on %s are refused for a model with no price", (_, built) => {
  expect(() => harness(built, { models: models({ default: scripted([]) }) })).toThrow(
    "has no price",
  );
});

test.each([{ input: -1, output: 1 }, { input: 1 }, { input: "1", output: 1 }])(
  "%j is not a price",
  (bad) => {
    expect(() => models({ fast: { model: scripted([]), price: bad } })).toThrow("a million tokens");
  },
);

test.each(["openai/gpt-4.1", undefined, { price: { input: 1, output: 1 } }])(
  "%j is not a model",
  (fast) => {
    expect(() => models({ fast })).toThrow('The model "fast" must be an AI SDK model');
  },
);
