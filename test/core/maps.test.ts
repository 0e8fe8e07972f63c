import { describe, expect, test } from "vitest";
import {
  $,
  doc,
  gate,
  map,
  note,
  outcome,
  pay,
  run,
  set,
  sleep,
  task,
  throwing,
} from "../support/documents.ts";

const each = (nodes, options, more) =>
  doc(
    { each: map(Object.keys(nodes)[0], { into: "out", ...options }), ...nodes },
    ["each > end", [...Object.keys(nodes), "join"].join(" > ")],
    more,
  );
const over = (items) => ({ input: { items } });
const numbers = (length) => Array.from({ length }, (_, index) => index);
const echo = task({ with: { item: $("item") }, writes: ["log"] });

/** A handler that counts how many of itself are at work. Later items take less time. */
function gauge() {
  const width = { now: 0, most: 0 };
  async function work({ item }, { sleep }) {
    width.most = Math.max(width.most, ++width.now);
    await sleep(`${30 - item}s`);
    width.now--;
    return { log: [item] };
  }
  return { width, work };
}

test.each([
  [1, 1],
  [3, 3],
  [undefined, 6],
])(
  "concurrency %s keeps %i items at work, and results in list order",
  async (concurrency, most) => {
    const { width, work } = gauge();
    const { world, thread } = await run(
      each({ echo }, { concurrency }),
      { work },
      over(numbers(10)),
    );
    await world.advance("1h");
    expect([width.most, (await thread.read()).state.log]).toEqual([most, numbers(10)]);
  },
);

test("items that wait take no place, and queue for one when they wake, through a restart", async () => {
  const { width, work } = gauge();
  const document = each({ ask: gate(), echo }, { concurrency: 2 });
  const { world, thread, called } = await run(document, { work }, over(numbers(5)));
  const asked = await thread.approvals();
  expect(asked).toHaveLength(5);
  for (const at of asked) await thread.approve({ at });
  expect(called()).toHaveLength(2);
  width.now = 0;
  await world.restart();
  await world.advance("1h");
  expect([width.most, (await thread.read()).state.log]).toEqual([2, numbers(5)]);
});

test("an item in back-off keeps its place", async () => {
  const document = each({ a: task({ retry: { delay: "1h" } }) }, { concurrency: 1 });
  const { called } = await run(document, { a: throwing(new Error("Down.")) }, over([1, 2]));
  expect(called()).toEqual(["a"]);
});

test("the item and the locals are private, and each item starts from the outer value", async () => {
  const nodes = { add: set({ n: $("item") }), tell: set({ log: [$("n")] }) };
  const document = each(nodes, { locals: ["n"] }, { reducers: { n: "add" } });
  const { state } = await outcome(document, {}, { input: { items: [1, 2], n: 10 } });
  expect(state).toMatchObject({ log: [11, 12], n: 10 });
  expect(state).not.toHaveProperty("item");
});

test("a map inside a map walks each item's own list", async () => {
  const document = doc(
    { rows: map("cells"), cells: map("a", { over: "item" }), a: note($("item")) },
    ["rows > end", "cells > join", "a > join"],
  );
  expect((await outcome(document, {}, over([[1, 2], [], [null]]))).state.log).toEqual([1, 2, null]);
});

test("items that append to the list being walked do not lengthen the walk", async () => {
  const document = each({ a: note($("item")) }, { over: "log", concurrency: 1 });
  const { state } = await outcome(document, {}, { input: { log: [1, 2] } });
  expect(state.log).toEqual([1, 2, 1, 2]);
});

test("an empty list meets all at once, and cannot meet a race", async () => {
  expect((await outcome(each({ echo }))).state.out).toMatchObject({
    decision: "met",
    received: [],
  });
  expect((await outcome(each({ echo }, { join: { policy: "any" } }))).error.code).toBe("unmet");
});

test("a quorum stops opening items once it is met", async () => {
  const document = each(
    { a: note($("item")) },
    { concurrency: 1, join: { policy: "quorum", quorum: 2 } },
  );
  const { thread, called } = await run(document, {}, over([5, 6, 7, 8]));
  const out = { received: [0, 1], missing: [2, 3] };
  expect((await thread.read()).state).toMatchObject({ log: [5, 6], out });
  expect(called()).toHaveLength(2);
});

test.each([
  ["text", "abc", "invalid_value", /"items" is text, not a list/],
  ["an object", { length: 1 }, "invalid_value", /not a list/],
  ["a list past maxItems", [1, 2, 3], "too_many_items", /3 items, and maxItems is 2/],
  ["a list with a bad item", [1, "two"], "invalid_value", /Item 1 of "items"/],
])("%s fails the node before any item starts", async (_, items, code, message) => {
  const document = each({ echo }, { maxItems: 2 }, { fields: { item: { type: "number" } } });
  const { thread, called } = await run(document, {}, over(items));
  const { error } = await thread.read();
  expect(error).toEqual({ code, node: "each", message: expect.stringMatching(message) });
  expect(called()).toEqual([]);
});

test("a list that the step budget cannot cover starts no item", async () => {
  const { thread, called } = await run(
    each({ echo }, {}, { budget: { steps: 3 } }),
    {},
    over([1, 2, 3]),
  );
  expect([(await thread.read()).error.code, called()]).toEqual(["budget_exhausted", []]);
});

test("10,000 items run to the end, in order, through a restart", async () => {
  const document = each({ a: note($("item")) }, {}, { budget: { steps: 20_000 } });
  const restartAfter = (step) => step === 6000;
  const { state } = await outcome(document, {}, { ...over(numbers(10_000)), restartAfter });
  expect(state.log).toEqual(numbers(10_000));
});

test("4,000 items that all sleep and wake in one instant beat a later deadline", async () => {
  const document = each({ nap: sleep("1h") }, { join: { within: "2h" } });
  const { world, thread } = await run(document, {}, over(numbers(4000)));
  await world.advance("3h");
  expect((await thread.read()).state.out.decision).toBe("met");
});

describe("approvals", () => {
  const paying = pay({ with: { to: $("item"), amount: $("amount") } });

  test("for each item pay only the items that were approved", async () => {
    const document = each({ gate: gate("pay"), pay: paying });
    const { world, thread } = await run(document, {}, over(["x", "y"]));
    const [x, y] = await thread.approvals();
    await expect(thread.approve({ at: y, hash: x.hash })).rejects.toMatchObject({
      code: "stale_hash",
    });
    await thread.approve({ at: y });
    await thread.reject({ at: x });
    expect(world.calls.map(({ input }) => input.to)).toEqual(["y"]);
  });

  test("for the batch show the whole list, and cover it as edited", async () => {
    const document = doc(
      { gate: gate("each", { editable: { items: {} } }), each: map("pay"), pay: paying },
      ["gate > each > end", "pay > join"],
    );
    const { world, thread } = await run(document, {}, over(["x", "y", "z"]));
    expect((await thread.approvals())[0].payload).toEqual({ items: ["x", "y", "z"], amount: 100 });
    await thread.approve({ edits: { items: ["x", "z"] } });
    expect(world.calls.map(({ input }) => input.to)).toEqual(["x", "z"]);
  });
});
