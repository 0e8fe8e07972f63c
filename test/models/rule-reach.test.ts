// What a model chooses cannot stretch a rule: not by a list, a helper agent, its own words or a call that broke off.
import { graph, tool } from "edgeweave";
import { models } from "edgeweave/models";
import { harness } from "edgeweave/testing";
import { expect, test } from "vitest";
import * as z from "zod";
import { agent, asking, call, calls, payTool, run } from "./support.ts";

const small = { autoApprove: { amount: { $lte: 20 } } };
const asked = { title: "Refund?", ask: [{ to: ["user:lead"] }] };

function codesOf(build) {
  try {
    build();
    return [];
  } catch (error) {
    return error.body.findings.map(({ code }) => code);
  }
}

test("a rule approves one item of a call that holds a list", async () => {
  const paid = [];
  const state = z.object({
    amounts: z.array(z.number()),
    amount: z.number().default(0),
    result: z.string().default("ok"),
  });
  const g = graph("refunds", { state, input: ["amounts"] });
  const refunds = g.build({
    start: "each",
    nodes: {
      each: g.map({ over: "amounts", as: "amount", start: "gate" }),
      gate: g.approval({ ...asked, authorizes: "pay", ...small }),
      pay: g.effect({ reads: ["amount"] }, ({ amount }) => void paid.push(amount)),
    },
    edges: { each: "end", gate: "pay", pay: "join" },
  });
  const refund = tool.graph(refunds, { description: "Refunds.", result: "result" });
  const script = [calls(call("refund", { amounts: [20, 19, 18] })), "Done"];
  const { thread } = await run(agent({ tools: { refund } }), script);
  expect([paid, (await thread.approvals()).length]).toEqual([[20], 2]);
});

test("an agent and its helper share a tool's one approval by rule", async () => {
  const pay = payTool(small);
  const helper = tool.graph(agent({ tools: { pay } }), { description: "Helps.", result: "answer" });
  const state = z.object({ task: z.string(), answer: z.string().default("") });
  const g = graph("desk", { state, input: ["task"] });
  const desk = g.build({
    start: "lead",
    nodes: { lead: g.agent({ ...asking, tools: { helper, pay } }) },
    edges: { lead: "end" },
  });
  const [paying, passing] = [call("pay", { amount: 20 }), call("helper", { task: "Pay." })];
  const { thread, ran } = await run(desk, ({ tools, results }) =>
    results.length > 0 ? "Done" : calls(paying, ...(tools.length > 1 ? [passing] : [])),
  );
  expect([ran("pay").length, (await thread.approvals()).length]).toEqual([1, 1]);
});

test("a tool's rule may match an argument whole, but may not search its text", () => {
  const withRule = (review) => {
    const input = z.object({ review: z.string() });
    const approval = { ...asked, autoApprove: { review } };
    const refund = tool.effect({ description: "Refunds.", input, approval }, () => null);
    return codesOf(() => agent({ tools: { refund } }));
  };
  expect(["safe", { $contains: "safe" }, { $glob: "*safe*" }].map(withRule)).toEqual([
    [],
    ["prose_route"],
    ["prose_route"],
  ]);
});

test("a model's words are still its words after a trip through a subgraph", () => {
  const text = z.string().default("");
  const inner = graph("copy", { state: z.object({ from: text, to: text }), input: ["from"] });
  const copy = inner.build({
    start: "copy",
    nodes: { copy: inner.set({ to: { $state: "from" } }) },
    edges: { copy: "end" },
  });
  const g = graph("review", { state: z.object({ reply: text, verdict: text }), input: [] });
  const nodes = {
    write: g.llm({ prompt: "Review it.", writes: ["reply"] }),
    pass: g.subgraph(copy, { with: { from: { $state: "reply" } }, returns: { verdict: "to" } }),
    gate: g.approval({ ...asked, autoApprove: { verdict: { $contains: "safe" } } }),
  };
  const edges = { write: "pass", pass: "gate", gate: "end" };
  expect(codesOf(() => g.build({ start: "write", nodes, edges }))).toEqual(["prose_route"]);
});

test("a call with no arguments does not run if its reply ended for an unknown reason", async () => {
  const archived = [];
  const input = z.object({ tag: z.string().optional() });
  const archive = tool.effect(
    { description: "Archives.", mode: "network", input },
    (given) => void archived.push(given),
  );
  const parts = [
    { type: "tool-call", toolCallId: "1", toolName: "archive", input: "" },
    {
      type: "finish",
      finishReason: { unified: "other", raw: "insufficient_system_resource" },
      usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
    },
  ];
  const standIn = {
    specificationVersion: "v4",
    provider: "stand-in",
    modelId: "stand-in",
    supportedUrls: {},
    doStream: async () => ({ stream: ReadableStream.from(parts) }),
  };
  const world = harness(agent({ tools: { archive } }), { models: models({ default: standIn }) });
  const thread = await world.start({ task: "Tidy up." });
  await world.advance("1m");
  expect([archived, (await thread.read()).error.code]).toEqual([[], "model_error"]);
});
