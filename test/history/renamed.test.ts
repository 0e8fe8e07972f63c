// Time travel where names or lanes could hide what a thread has already done.
import { expect, test } from "vitest";
import { $, chain, doc, lanes, map, run, send, set, subgraph, wait } from "../support/documents.ts";
import { calledBy, moved, publish, refusal, refused } from "./support.ts";

const paying = ({ each = "each", sub = "sub", pay = "pay" } = {}) =>
  doc(
    {
      [each]: map(sub),
      [sub]: subgraph(chain({ [pay]: send(), w: wait("go", { within: "1h" }) })),
    },
    [`${each} > end`, `${sub} > join`],
  );

test.for([
  [{ pay: "charge" }, { "sub/pay": "charge" }],
  [{ sub: "inner" }, { sub: "inner" }],
  [{ each: "all" }, { each: "all" }],
])("a live fork does not pay again after the rename %j", async ([names, nodes]) => {
  const { world, thread } = await run(paying(), {}, { input: { items: [1] } });
  await moved(thread, paying(names), { nodes });
  await world.advance("2h");
  const { steps: step, status } = await thread.read();
  expect([status, world.calls.length]).toEqual(["failed", 1]);
  expect(await refusal(thread.fork({ step, effects: "live" }))).toMatchObject(
    refused("does_not_fit", `has no "${Object.keys(names)}"`),
  );
});

test("it takes the receipt on the version that paid, and is refused on one with another name", async () => {
  const { world, thread } = await run(paying(), {}, { input: { items: [1] } });
  await world.advance("2h");
  const live = { step: (await thread.read()).steps, effects: "live" };
  const version = publish(paying({ pay: "charge" }));
  expect((await refusal(thread.fork({ ...live, version }))).code).toBe("does_not_fit");
  const fork = await thread.fork(live);
  expect([(await fork.history())[0].reused, calledBy(world, fork)]).toEqual([true, []]);
});

test.for([
  ["a function", ({ text }) => ({ out: text })],
  ["a function that spreads", (state) => ({ ...state, out: state.text })],
  ["a function that clones", (state) => ({ out: structuredClone(state).text })],
  ["the whole state", { out: $("*") }],
])("a mapping by %s that would miss a lane's write is refused", async ([, state]) => {
  const document = lanes({ a: set({ text: "new" }), b: wait("go") });
  const { thread } = await run(document);
  expect(await refusal(moved(thread, document, { state }))).toMatchObject(
    refused("does_not_fit", 'A lane has written "text"'),
  );
  const plan = await moved(thread, document, { state: ({ amount }) => ({ out: amount }) });
  expect(plan.state.out).toBe(100);
});
