import { tool } from "edgeweave";
import { expect, test } from "vitest";
import * as z from "zod";
import {
  agent,
  asking,
  builder,
  call,
  calls,
  findingsOf,
  payTool,
  run,
  search,
} from "./support.ts";

const pay = (amount) => call("pay", { amount });
const paying = (approval, script = [calls(pay(500)), "Done"]) =>
  run(agent({ tools: { pay: payTool(approval), search } }), script);

test("a gated call waits for a yes to its exact arguments, across a restart", async () => {
  const { world, thread, waits, ran, cues } = await paying();
  expect(waits).toMatchObject([
    { node: "ask/pay/gate", title: "Pay 500?", payload: { amount: 500 } },
  ]);
  await world.restart();
  expect(ran("pay")).toEqual([]);
  await thread.approve();
  expect([ran("pay"), cues[1].results]).toEqual([[{ amount: 500 }], ["Paid 500"]]);
});

test("an edit within bounds is what runs, and the model is told", async () => {
  const { thread, ran, cues } = await paying({
    editable: { amount: { $lte: { $state: "amount" } } },
  });
  await expect(thread.approve({ edits: { amount: 501 } })).rejects.toThrow("at most 500");
  await thread.approve({ edits: { amount: 120 } });
  expect(ran("pay")).toEqual([{ amount: 120 }]);
  expect(cues[1].results).toEqual([
    'A person changed the arguments to {"amount":120} before it ran.\nPaid 120',
  ]);
});

test("a rejection reaches the model with its reason", async () => {
  const { thread, ran, cues } = await paying();
  await thread.reject({ comment: "Too much." });
  expect(cues[1].results).toEqual([expect.stringMatching(/^Refused: .* Too much\.$/)]);
  expect([ran("pay"), (await thread.read()).verdict]).toEqual([[], "passed"]);
});

test("silence is a refusal", async () => {
  const { world, ran, cues } = await paying({ ask: [{ to: ["user:lead"], within: "1h" }] });
  await world.advance("1h");
  expect([ran("pay"), cues[1].results]).toEqual([[], [expect.stringContaining("nobody approved")]]);
});

test("autoApprove is decided call by call", async () => {
  const { waits, ran } = await paying({ autoApprove: { amount: { $lte: 200 } } }, [
    calls(pay(200), pay(201)),
  ]);
  expect([ran("pay"), waits]).toMatchObject([[{ amount: 200 }], [{ payload: { amount: 201 } }]]);
});

test("a yes is for one call, even when the next is the same", async () => {
  const { thread, ran } = await paying({}, [calls(pay(5)), calls(pay(5))]);
  await thread.approve();
  expect([ran("pay").length, (await thread.approvals()).length]).toEqual([1, 1]);
});

test("in a mixed turn ungated calls run at once, and each call gets one result, in order", async () => {
  const script = [calls(pay(1), call("search", { query: "a" }), call("nope"), pay(2)), "Done"];
  const { thread, waits, ran, cues } = await paying({}, script);
  expect([ran("search").length, waits.length]).toEqual([1, 2]);
  await thread.approve({ at: waits.find(({ payload }) => payload.amount === 2) });
  expect(cues).toHaveLength(1);
  await thread.reject();
  expect(cues[1].results).toEqual([
    expect.stringMatching(/^Refused/),
    "Found a",
    expect.stringMatching(/^Error/),
    "Paid 2",
  ]);
});

test("a cancel withdraws the gate, undoes what ran, and leaves no call without its result", async () => {
  const undone = [];
  const tools = {
    pay: payTool({}, (input, result) => void undone.push([input, result])),
  };
  const { thread, ran } = await run(agent({ tools }), [calls(pay(1)), calls(pay(2))]);
  await thread.approve();
  const [open] = await thread.approvals();
  await thread.cancel();
  await expect(thread.approve({ at: open })).rejects.toThrow("withdrawn");
  expect([ran("pay"), undone]).toEqual([[{ amount: 1 }], [[{ amount: 1 }, "Paid 1"]]]);
  const last = (await thread.history()).findLast(({ node }) => node === "ask/think");
  const { _transcript } = (await thread.step(last.step)).state;
  expect(_transcript.filter((entry) => entry.call)).toMatchObject([{ result: "Paid 1" }]);
});

test("the model is told of an edit, also when an operator resolves the call with no output", async () => {
  const approval = { title: "Pay?", ask: [{ to: ["user:lead"] }], editable: { amount: {} } };
  const input = z.object({ amount: z.number() });
  const lost = tool.effect({ description: "Pay.", input, approval }, () =>
    Promise.reject(new Error("Lost.")),
  );
  const { thread, cues } = await run(agent({ tools: { pay: lost } }), [calls(pay(500)), "Done"]);
  await thread.approve({ edits: { amount: 5 } });
  await thread.resolve({ wait: (await thread.read()).waits[0].id, outcome: "applied" });
  expect(cues[1].results).toEqual([
    'A person changed the arguments to {"amount":5} before it ran.\nDone.',
  ]);
});

test("a destructive tool with no gate is refused, even behind an approval of the agent", () => {
  const wipe = tool.effect({ description: "Wipe.", input: z.object({}) }, () => {});
  expect(findingsOf(() => agent({ tools: { wipe } }))).toEqual(["unapproved_effect"]);
  expect(() => agent({ tools: { wipe } })).toThrow("Give the tool an approval");
  const g = builder();
  const nodes = {
    gate: g.approval({ authorizes: "ask", title: "Go?", ask: [{ to: ["user:lead"] }] }),
    ask: g.agent({ ...asking, tools: { wipe } }),
  };
  const build = () => g.build({ start: "gate", nodes, edges: { gate: "ask", ask: "end" } });
  expect(findingsOf(build)).toEqual(["unapproved_effect"]);
});

const tipping = (approval) =>
  tool.effect(
    {
      description: "Tip.",
      input: z.object({ amount: z.number().optional(), to: z.string().default("staff") }),
      approval: { title: "Tip?", ask: [{ to: ["user:lead"] }], ...approval },
    },
    () => "Tipped",
  );

test("a model that leaves out an argument of autoApprove gets a person, not a failed thread", async () => {
  const tip = tipping({ autoApprove: { amount: { $lte: 5 } } });
  const { status, ran } = await run(agent({ tools: { tip } }), [
    calls(call("tip"), call("tip", { amount: 1 })),
  ]);
  expect([status, ran("tip")]).toEqual(["waiting", [{ amount: 1, to: "staff" }]]);
});
