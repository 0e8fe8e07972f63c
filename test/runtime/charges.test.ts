import { graph } from "edgeweave";
import { models } from "edgeweave/models";
import { harness, scripted } from "edgeweave/testing";
import { expect, test } from "vitest";
import * as z from "zod";
import { noUsage } from "../../src/core/bounds/usage.ts";
import { Rig } from "../support/rig.ts";

test("what an attempt received before it timed out counts against the next one's budget", async () => {
  const rig = new Rig({
    format: 1,
    id: "slow",
    state: {},
    start: "a",
    nodes: { a: { kind: "task", handler: "work", timeout: "5s", budget: { tokens: 100 } } },
    edges: [{ from: "a", to: "end" }],
  });
  rig.handlers.set("work", {
    async run(_, { signal }, site) {
      site.charge({ model: "m", usage: { ...noUsage, inputTokens: 10 }, opening: true });
      signal.throwIfAborted();
      await new Promise((aborted) => signal.addEventListener("abort", aborted));
      site.charge({ model: "m", usage: { ...noUsage, outputTokens: 95 } });
    },
  });
  await rig.start().ring();
  await rig.pass(5000);
  await rig.ring();
  expect(await rig.read()).toMatchObject({
    error: { code: "budget_exhausted" },
    usage: { inputTokens: 10, outputTokens: 95 },
  });
});

test("an agent whose budget runs out before a repair is stopped, like one that runs out between turns", async () => {
  const g = graph("count", { state: z.object({ n: z.number().optional() }) });
  const agent = g.agent({ prompt: "Count", tools: {}, writes: ["n"], budget: { tokens: 100 } });
  const built = g.build({
    start: "agent",
    nodes: { agent },
    edges: { agent: { completed: "end", stopped: "end" } },
  });
  const script = [{ text: "many", usage: { input: 90, output: 20 } }, { json: { n: 1 } }];
  const thread = await harness(built, { models: models({ default: scripted(script) }) }).start({});
  expect((await thread.history()).at(-1)).toMatchObject({
    exit: "stopped",
    detail: { code: "budget_exhausted" },
  });
});
