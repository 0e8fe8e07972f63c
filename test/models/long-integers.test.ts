import { tool } from "edgeweave";
import { expect, test } from "vitest";
import * as z from "zod";
import { agent, call, calls, llm, run } from "./support.ts";

const LONG = "1234567890123456789";

test("a model's reply keeps the digits of a long integer", async () => {
  const built = llm({ writes: ["order", "answer"] }, { order: z.string().optional() });
  const { state } = await run(built, [`{"order": ${LONG}, "answer": "Found."}`]);
  expect(state.order).toBe(LONG);
});

test.each([
  ["text", z.string(), [{ order: LONG }], "Found."],
  ["a number", z.number(), [], "too many digits"],
])("a tool that takes %s is never given a rounded one", async (_, order, inputs, told) => {
  const find = tool.task({ description: "Find.", input: z.object({ order }) }, () => "Found.");
  const script = [calls(call("find", `{"order": ${LONG}}`)), "Done."];
  const { ran, cues } = await run(agent({ tools: { find } }), script);
  expect([ran("find"), cues[1].results]).toEqual([inputs, [expect.stringContaining(told)]]);
});
