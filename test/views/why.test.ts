import { expect, test } from "vitest";
import { stepAt } from "../history/support.ts";
import {
  $,
  ann,
  chain,
  doc,
  gate,
  map,
  note,
  parallel,
  pay,
  run,
  set,
  subgraph,
  undo,
  wait,
} from "../support/documents.ts";

test("a step tells each edge that was tried, with the values after its own writes", async () => {
  const edges = [
    { from: "a", when: { n: { $gt: 5 }, "log.length": 0 }, to: "end" },
    {
      from: "a",
      when: { $or: [{ out: { $exists: true } }, { n: { $lt: $("amount") } }] },
      to: "b",
    },
    "a > end!",
    "b > end",
  ];
  const { thread } = await run(doc({ a: set({ n: 3 }), b: note("b") }, edges));
  expect(await thread.step(1)).toMatchObject({
    wrote: ["n"],
    before: { n: 0 },
    state: { n: 3 },
    why: [
      {
        edge: 0,
        taken: false,
        holds: false,
        values: { n: 3, "log.length": 0 },
        tests: [{ when: expect.stringContaining("log.length"), holds: true }, { holds: false }],
      },
      {
        edge: 1,
        to: "b",
        taken: true,
        values: { n: 3, amount: 100 },
        tests: [{ holds: false }, { holds: true }],
      },
    ],
  });
  expect(await thread.step(2)).toMatchObject({
    after: 1,
    why: [{ edge: 3, to: "end", taken: true }],
  });
});

test("a condition that lacked a value neither held nor failed, and a long value is abridged", async () => {
  const edges = [{ from: "a", when: { text: { $ne: "" }, out: 1 }, to: "end" }, "a > end!"];
  const { thread } = await run(doc({ a: set({ text: "x".repeat(999) }) }, edges));
  const { why } = await thread.step(1);
  expect(why).toMatchObject([{ taken: false, holds: null }]);
  expect(why[0].values).toEqual({ text: `${"x".repeat(200)}…` });
});

const decided = doc(
  {
    noise: set({ amount: 1 }),
    look: parallel(["price", "facts", { start: "never", when: { n: 1 } }]),
    price: set({ amount: 500 }),
    facts: note("fact"),
    never: note("never"),
    gate: gate("pay", {
      title: { $text: "{{log}}" },
      autoApprove: { amount: { $lte: 200 } },
      editable: { amount: {} },
    }),
    pay: pay({ undo }),
    w: wait("go"),
  },
  [
    "noise > look",
    "price > join",
    "facts > join",
    "never > join",
    { from: "look", when: { amount: { $gt: 0 } }, to: "gate" },
    "look > end",
    "gate > pay > w > end",
  ],
);

test("the record links an effect to its receipt, approval, payload, joins, evidence and undo", async () => {
  const { world, thread } = await run(decided, { pay: () => ({ id: "re_1" }) });
  await thread.approve({ edits: { amount: 400 }, comment: "Less" });
  await thread.cancel();
  const [facts, look, asked] = await Promise.all(
    ["facts", "look", "gate"].map((node) => stepAt(thread, node)),
  );
  const { effects, approvals, grounds, version } = await thread.record();
  expect(effects).toMatchObject([
    {
      ...{ node: "pay", version, payload: { amount: 400 }, receipt: { id: "re_1" } },
      ...{ approval: asked, joins: [look], choices: [look], undoneBy: 7 },
      key: world.calls.find(({ node }) => node === "pay").key,
      payloadHash: expect.stringMatching(/^[0-9a-f]{64}$/),
      evidence: { amount: [asked], log: [facts] },
    },
    { step: 7, exit: "undone" },
  ]);
  expect(approvals).toMatchObject([
    {
      step: asked,
      rule: { holds: false, values: { amount: 500 } },
      votes: [{ by: ann, edits: { amount: 400 }, comment: "Less" }],
    },
  ]);
  expect(grounds).toMatchObject([
    { step: facts },
    {
      step: look,
      detail: { skipped: ["never"] },
      lanes: [{ lane: "never", holds: false, values: { n: 0 } }],
    },
  ]);
});

test("an effect deep in a batch rests on the batch's approval and on what made its list", async () => {
  const nodes = {
    list: set({ items: [5, 6] }),
    gate: gate("each"),
    each: map("sub"),
    sub: subgraph(chain({ pay: pay() }), { with: { amount: $("item") } }),
  };
  const { thread } = await run(doc(nodes, ["list > gate > each > end", "sub > join"]));
  await thread.approve();
  expect((await thread.record()).effects).toMatchObject(
    [5, 6].map((amount) => ({
      node: "sub/pay",
      payload: { amount },
      approval: 2,
      evidence: { amount: [1] },
    })),
  );
});
