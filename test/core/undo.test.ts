import { Refused } from "edgeweave";
import { expect, test } from "vitest";
import {
  $,
  chain,
  doc,
  parallel,
  run,
  send,
  set,
  slowly,
  subgraph,
  task,
  throwing,
  undo,
  wait,
} from "../support/documents.ts";

const down = throwing(new Error("Down."));
const refuses = throwing(new Refused("No."));
const book = (more) => send({ undo, ...more });
const trip = (more) => chain({ a: book(more), b: book(more), c: book(more), last: task() });
const undos = (called) => called().filter((node) => node.endsWith(".undo"));

test("a failure undoes finished effects one at a time, newest first, each with its own key", async () => {
  const { world, thread, called } = await run(trip(), { last: refuses, "c.undo": slowly("10s") });
  expect([(await thread.read()).status, undos(called)]).toEqual(["running", ["c.undo"]]);
  await world.advance("1m");
  expect(undos(called)).toEqual(["c.undo", "b.undo", "a.undo"]);
  expect(new Set(world.calls.map(({ key }) => key)).size).toBe(7);
  expect(await thread.read()).toMatchObject({ error: { node: "last" }, undoErrors: [] });
});

test("an effect that was refused is not undone", async () => {
  const { called } = await run(trip(), { b: throwing(new Refused("Full.")) });
  expect(called()).toEqual(["a", "b", "a.undo"]);
});

test("a thread that completes undoes nothing, even with the verdict rejected", async () => {
  const { called } = await run(doc({ a: book() }, ["a > end!"]));
  expect(called()).toEqual(["a"]);
});

test("an undo is given the state as its effect left it", async () => {
  const a = book({ writes: ["text"], undo: { ...undo, with: { booking: $("text") } } });
  const document = chain({ a, b: set({ text: "later" }), c: wait("never") });
  const { world, thread } = await run(document, { a: () => ({ text: "bk_1" }) });
  expect((await thread.cancel()).status).toBe("cancelled");
  expect(world.calls.at(-1)).toMatchObject({ node: "a.undo", input: { booking: "bk_1" } });
});

test("the checkpoint of an undo shows the state", async () => {
  const { thread } = await run(trip(), { last: refuses }, { input: { n: 7 } });
  expect(await thread.step(5)).toMatchObject({ node: "c", exit: "undone", state: { n: 7 } });
});

test("a cancel sees an effect in flight through, and then undoes it", async () => {
  const { world, thread, called } = await run(trip(), { b: slowly("10s") });
  expect((await thread.cancel()).status).toBe("cancelling");
  await world.advance("1m");
  expect(called()).toEqual(["a", "b", "b.undo", "a.undo"]);
  expect((await thread.read()).status).toBe("cancelled");
});

test("newest first holds across lanes and subgraphs", async () => {
  const sub = subgraph(chain({ b: book() }));
  const document = doc({ fork: parallel(["a", "sub"]), a: book(), a2: book(), sub, last: task() }, [
    "fork > last > end",
    "a > a2 > join",
    "sub > join",
  ]);
  const handlers = { a: slowly("1s"), "sub/b": slowly("2s"), a2: slowly("2s"), last: refuses };
  const { world, called } = await run(document, handlers);
  await world.advance("1m");
  expect(undos(called)).toEqual(["a2.undo", "sub/b.undo", "a.undo"]);
});

test("a dropped lane is undone before the join moves on, and the winner is not", async () => {
  const document = doc(
    {
      fork: parallel(["loser", "winner"], { policy: "any" }),
      loser: book(),
      stall: wait("never"),
      winner: book(),
      next: task(),
    },
    ["fork > next > end", "loser > stall > join", "winner > join"],
  );
  const { world, called } = await run(document, { winner: slowly("1s") });
  await world.advance("1m");
  expect(called()).toEqual(["loser", "winner", "loser.undo", "next"]);
});

test("a cancel while a subgraph undoes itself undoes each effect once", async () => {
  const document = chain({ first: book(), sub: subgraph(trip()) });
  const handlers = { "sub/last": refuses, "sub/c.undo": slowly("10s") };
  const { world, thread, called } = await run(document, handlers);
  await thread.cancel();
  await world.advance("1m");
  expect(undos(called)).toEqual(["sub/c.undo", "sub/b.undo", "sub/a.undo", "first.undo"]);
});

test("each is undone once, with a crash after every step", async () => {
  const options = { restartAfter: () => true };
  const { thread, called } = await run(trip({ onUnknown: "retry" }), { last: refuses }, options);
  expect(undos(called)).toEqual(["c.undo", "b.undo", "a.undo"]);
  expect((await thread.read()).status).toBe("failed");
});

test("an undo that is refused is reported apart, and the rest still run", async () => {
  const handlers = { last: refuses, "b.undo": throwing(new Refused("Too late.")) };
  const { thread, called } = await run(trip(), handlers);
  expect(await thread.read()).toMatchObject({
    error: { node: "last", message: "No." },
    undoErrors: [{ node: "b", code: "refused", message: "Too late." }],
  });
  expect(undos(called)).toEqual(["c.undo", "b.undo", "a.undo"]);
});

test("an undo in doubt holds the thread, and the older ones wait for the operator", async () => {
  const { thread, called } = await run(trip(), { last: refuses, "b.undo": down });
  const { status, waits } = await thread.read();
  expect([status, waits]).toMatchObject(["held", [{ kind: "undo", node: "b" }]]);
  expect(undos(called)).toEqual(["c.undo", "b.undo"]);
  expect((await thread.resolve({ wait: waits[0].id, outcome: "applied" })).status).toBe("failed");
  expect(undos(called)).toEqual(["c.undo", "b.undo", "a.undo"]);
});
