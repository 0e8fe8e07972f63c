import { expect, test } from "vitest";
import {
  $,
  ann,
  bob,
  chain,
  doc,
  eve,
  gate,
  lanes,
  map,
  pay,
  run,
  set,
  subgraph,
} from "../../support/documents.ts";

const ask = (into, more) => ({
  kind: "ask",
  title: "Well?",
  ask: [{ to: [ann, bob] }],
  into,
  ...more,
});
const question = (schema, more, options) =>
  run(chain({ q: ask("reply", more) }, { fields: { reply: schema } }), {}, options);
const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });

test.for([
  [false, "boolean", true],
  [0, "number", 5],
  ["", "string", "old"],
  [null, ["string", "null"], "old"],
  [[], "array", [1]],
])("%j is an answer, and outlives a crash", async ([answer, type, before]) => {
  const { thread, world } = await question({ type, default: before });
  await thread.answer(answer, { by: bob });
  await world.restart();
  const { status, state } = await thread.read();
  expect([status, state.reply]).toEqual(["completed", answer]);
  expect(await thread.history()).toMatchObject([
    { exit: "answered", detail: answer, votes: [{ by: bob, via: "api" }] },
  ]);
});

test("a bad answer, a stranger's and a mere yes leave the question open", async () => {
  const { thread } = await question({ type: "integer", minimum: 1 });
  for (const answer of [0, "2", null]) await refused(thread.answer(answer), "invalid_answer");
  await refused(thread.answer(2, { by: eve }), "not_asked");
  await expect(thread.approve()).rejects.toMatchObject({ status: 422 });
  expect(await thread.approvals()).toMatchObject([{ kind: "ask" }]);
});

test("an answer does not pass an approval", async () => {
  const { thread, called } = await run(chain({ gate: gate("pay"), pay: pay() }));
  await expect(thread.answer(true)).rejects.toMatchObject({ status: 422 });
  expect(called()).toEqual([]);
});

test("a repeat is written once, and any other answer is refused", async () => {
  const { thread, world } = await run(chain({ q: ask("log") }));
  const [at] = await thread.approvals();
  await thread.answer([0], { at });
  await world.restart();
  await thread.answer([0], { at });
  await refused(thread.answer([1], { at }), "already_decided");
  await refused(thread.answer([0], { at, by: bob }), "already_decided");
  expect((await thread.read()).state.log).toEqual([0]);
});

test("a question goes up its chain and expires, leaving its field as it was", async () => {
  const steps = [ann, bob].map((person) => ({ to: [person], within: "1h" }));
  const document = doc({ q: ask("amount", { ask: steps }) }, ["q > end", "q:expired > end"]);
  const { thread, world, exits } = await run(document);
  const [at] = await thread.approvals();
  await world.advance("2h");
  await refused(thread.answer(1, { at, by: bob }), "approval_closed");
  expect([await exits(), (await thread.read()).state.amount]).toEqual([["q:expired"], 100]);
  expect(world.notices.map(({ to }) => to)).toEqual([[ann], [bob]]);
});

test("lanes ask side by side, and a race withdraws the question that lost", async () => {
  const nodes = { a: ask("amount"), b: ask("text") };
  const both = await run(lanes(nodes));
  await both.thread.answer("late", { at: "b" });
  await both.thread.answer(0, { at: "a" });
  expect(await both.thread.read()).toMatchObject({
    status: "completed",
    state: { amount: 0, text: "late" },
  });
  const { thread } = await run(lanes(nodes, { policy: "any" }));
  const [a] = await thread.approvals();
  await thread.answer("first", { at: "b" });
  await refused(thread.answer(0, { at: a }), "approval_closed");
});

test("each item of a map asks its own person", async () => {
  const nodes = {
    each: map("q", { locals: ["n"] }),
    q: ask("n", { ask: [{ to: $("item") }] }),
    keep: set({ log: [$("n")] }),
  };
  const document = doc(nodes, ["each > end", "q > keep > join"]);
  const { thread } = await run(document, {}, { input: { items: [ann, bob] } });
  const [anns, bobs] = await thread.approvals();
  await refused(thread.answer(1, { at: bobs, by: ann }), "not_asked");
  await thread.answer(2, { at: bobs });
  await thread.answer(1, { at: anns });
  expect((await thread.read()).state.log).toEqual([1, 2]);
});

test("a question in a subgraph has the subgraph's schema", async () => {
  const child = chain(
    { q: ask("amount") },
    { fields: { amount: { type: "integer", maximum: 3 } } },
  );
  const { thread, world } = await run(
    chain({ sub: subgraph(child, { returns: { n: "amount" } }) }),
  );
  expect(world.notices).toMatchObject(
    [ann, bob].map((to) => ({ to: [to], node: "sub/q", fields: [{ schema: { maximum: 3 } }] })),
  );
  await refused(thread.answer(4), "invalid_answer");
  await thread.answer(3);
  expect(await thread.read()).toMatchObject({ status: "completed", state: { n: 3, amount: 100 } });
});
