import { describe, expect, test } from "vitest";
import { agent, call, calls, payTool, run as runAgent, search } from "../models/support.ts";
import { chain, doc, map, run, send, task, throwing, undo, wait } from "../support/documents.ts";
import { failsOnce, refunded } from "./refunded.ts";
import { calledBy, publish, refusal, refused, waitsOf } from "./support.ts";

describe("an effect", () => {
  test("with another input holds the fork, until an operator has it sent", async () => {
    const { world, thread } = await refunded();
    const fork = await thread.fork({ step: 1, set: { amount: 5 } });
    await fork.approve();
    const { status, waits } = await fork.read();
    expect([status, waits[0].error.code, calledBy(world, fork)]).toEqual([
      "held",
      "new_effect",
      ["b"],
    ]);
    await fork.resolve({ wait: waits[0].id, outcome: "retry" });
    await fork.cancel();
    expect(calledBy(world, fork)).toEqual(["b", "pay", "pay.undo"]);
    expect(await fork.replay()).toEqual({ same: true });
  });

  test.each([1, 4])("of the parent is not undone by a fork at step %i", async (step) => {
    const { world, thread } = await refunded();
    const fork = await thread.fork({ step });
    if (step === 1) await fork.approve();
    await fork.cancel();
    expect(world.calls.filter(({ node }) => node === "pay.undo")).toEqual([]);
  });

  test("that was undone, or is being, has no receipt to take", async () => {
    for (const undoing of [() => null, throwing(new Error("Down."))]) {
      const { thread } = await run(chain({ send: send({ undo }), w: wait("go") }), {
        "send.undo": undoing,
      });
      await thread.cancel();
      expect(await waitsOf(await thread.fork({ step: 0 }))).toEqual(["effect@send"]);
      expect(await refusal(thread.fork({ step: 1, effects: "live" }))).toMatchObject(
        refused("does_not_fit", "undone"),
      );
    }
  });

  test("that was undone is not built on by a live fork of a fork", async () => {
    const { thread } = await run(chain({ send: send({ undo }), w: wait("go") }));
    const sound = await thread.fork({ step: 1 });
    await sound.fork({ step: 0, effects: "live" });
    await thread.cancel();
    const fork = await thread.fork({ step: 1 });
    for (const parent of [fork, await fork.fork({ step: 0 })])
      expect(await refusal(parent.fork({ step: 0, effects: "live" }))).toMatchObject(
        refused("does_not_fit", '"send" has since been undone'),
      );
    await (await thread.fork({ step: 0 })).fork({ step: 0, effects: "live" });
  });

  test("that was undone keeps a fork from being retried", async () => {
    const { thread } = await run(chain({ send: send({ undo }), b: task() }), { b: failsOnce() });
    const fork = await thread.fork({ step: 3, effects: "live" });
    expect((await refusal(fork.retry())).code).toBe("cannot_retry");
  });

  test("gives its receipt once, also to a fork of a fork", async () => {
    const each = doc({ each: map("send"), send: send() }, ["each > end", "send > join"]);
    const { thread } = await run(each, {}, { input: { items: [1, 2] } });
    const fork = await thread.fork({ step: 0 });
    for (const parent of [thread, fork]) {
      const longer = await parent.fork({ step: 0, set: { items: [1, 2, 3] } });
      expect([await longer.path(), await waitsOf(longer)]).toEqual([
        ["send", "send"],
        ["effect@send"],
      ]);
    }
  });

  test("whose receipt does not fit the new version holds the fork", async () => {
    const sending = (fields) => chain({ send: send({ writes: ["out"] }) }, { fields });
    const { thread } = await run(sending({}), { send: () => ({ out: "text" }) });
    const fork = await thread.fork({
      step: 0,
      version: publish(sending({ out: { type: "number" } })),
    });
    const [held] = (await fork.read()).waits;
    expect(held.error.code).toBe("invalid_write");
    await fork.resolve({ wait: held.id, outcome: "applied", output: { out: 1 } });
    expect(await fork.replay()).toEqual({ same: true });
  });
});

test("after a fork at any step of an agent, each tool call has one result, and nothing is paid", async () => {
  const asked = calls(
    call("search", { query: "a" }, "x"),
    call("pay", { amount: 5 }, "y"),
    call("search", { query: "b" }, "z"),
  );
  const script = ({ results }) => (results.length === 0 ? asked : "Done");
  const { world, thread, cues, ran } = await runAgent(
    agent({ tools: { search, pay: payTool() } }),
    script,
  );
  await thread.approve();
  const { steps } = await thread.read();
  for (let step = 0; step <= steps; step++) {
    const fork = await thread.fork({ step });
    if ((await fork.approvals()).length > 0) await fork.approve();
    expect(await fork.read()).toMatchObject({ status: "completed", state: { answer: "Done" } });
    expect(cues.at(-1).results).toEqual(["Found a", "Paid 5", "Found b"]);
  }
  expect([ran("pay"), world.notices.length > 1]).toEqual([[{ amount: 5 }], true]);
});
