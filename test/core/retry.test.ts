import { Refused } from "edgeweave";
import { expect, test } from "vitest";
import {
  $,
  ann,
  chain,
  doc,
  gate,
  inTurn,
  lanes,
  map,
  note,
  pay,
  run,
  send,
  subgraph,
  task,
  throwing,
  undo,
  wait,
} from "../support/documents.ts";

const failsOnce = (error = new Error("Down.")) => inTurn(throwing(error), () => null);
const cannot = (thread) => expect(thread.retry()).rejects.toMatchObject({ code: "cannot_retry" });

test("a failed thread goes on from where it failed, and the failure uses up no visit", async () => {
  const document = chain({ a: note("a"), b: task({ maxVisits: 1 }), c: note("c") });
  const { world, thread, called } = await run(document, { b: failsOnce() });
  await world.restart();
  await thread.retry();
  expect(await thread.read()).toMatchObject({ error: null, state: { log: ["a", "c"] } });
  expect(called()).toEqual(["a", "b", "b", "c"]);
});

test("finished lanes stay finished, and stopped ones are taken up again", async () => {
  const document = lanes({ done: note("done"), ask: gate(), b: task() });
  const fails = failsOnce();
  const b = (_, { sleep }) => sleep("1s").then(fails);
  const { world, thread, called } = await run(document, { b });
  await world.advance("1m");
  await thread.retry();
  await world.advance("1m");
  await thread.approve();
  expect(await thread.read()).toMatchObject({ status: "completed", state: { log: ["done"] } });
  expect(called()).toEqual(["done", "b", "b"]);
});

test("a map inside a subgraph goes on from the item that failed", async () => {
  const inner = doc({ each: map("a", { concurrency: 1 }), a: task({ with: $("item") }) }, [
    "each > end",
    "a > join",
  ]);
  const work = inTurn(() => null, failsOnce());
  const document = chain({ sub: subgraph(inner, { with: { items: [1, 2, 3] } }) });
  const { world, thread } = await run(document, { work });
  expect((await thread.retry()).status).toBe("completed");
  expect(world.calls.map(({ input }) => input)).toEqual([1, 2, 2, 3]);
});

test("a refused effect is sent again under its grant and its key", async () => {
  const document = chain({ gate: gate("pay"), pay: pay() });
  const { world, thread } = await run(document, { pay: failsOnce(new Refused("No funds.")) });
  await thread.approve();
  expect((await thread.retry()).status).toBe("completed");
  expect(world.calls).toEqual([world.calls[0], world.calls[0]]);
});

test("an approval that expired is asked afresh", async () => {
  const ask = [{ to: [ann], within: "1d" }];
  const { world, thread } = await run(chain({ gate: gate("pay", { ask }), pay: pay() }));
  const [old] = await thread.approvals();
  await world.advance("2d");
  await thread.retry();
  await expect(thread.approve({ at: old })).rejects.toMatchObject({ code: "approval_closed" });
  expect((await thread.approve()).status).toBe("completed");
});

test("a join that expired gets its whole time again", async () => {
  const { world, thread } = await run(lanes({ ask: gate() }, { within: "1d" }));
  await world.advance("2d");
  await thread.retry();
  await world.advance("23h");
  expect((await thread.approve()).status).toBe("completed");
});

test("an effect that the failure cut off is still in doubt, and is not sent again", async () => {
  const handlers = { a: (_, { hang }) => hang(), b: failsOnce() };
  const { thread, called } = await run(lanes({ a: send(), b: task() }), handlers);
  expect((await thread.retry()).status).toBe("held");
  expect(called()).toEqual(["a", "b", "b"]);
});

test("an effect that happened is not sent again because its exit had no edge", async () => {
  const document = chain({ a: send({ exits: ["blocked"] }) });
  await cannot((await run(document, { a: () => ({ $exit: "blocked" }) })).thread);
});

test("a thread that has undone effects cannot be retried", async () => {
  const b = failsOnce(new Refused("No."));
  await cannot((await run(chain({ a: send({ undo }), b: task() }), { b })).thread);
});

test("nor can one that has not failed", async () => {
  const { thread } = await run(chain({ a: wait("never") }));
  await cannot(thread);
  await thread.cancel();
  await cannot(thread);
});
