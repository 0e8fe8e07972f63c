import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import {
  chain,
  doc,
  gate,
  note,
  parallel,
  pay,
  run,
  send,
  task,
  throwing,
  undo,
  wait,
} from "../support/documents.ts";
import { refunded } from "./refunded.ts";
import { calledBy, publish, refusal, stepAt, waitsOf } from "./support.ts";

describe("a yes", () => {
  test.each([1, 2, 3])(
    "is asked for again at step %i, and the receipt is the parent's",
    async (step) => {
      const { world, thread } = await refunded();
      const fork = await thread.fork({ step });
      expect(await fork.read()).toMatchObject({ state: { log: ["a"] }, waits: [{ node: "gate" }] });
      await fork.approve();
      expect((await fork.read()).state).toMatchObject({ log: ["a", "b"], text: "receipt 1" });
      expect(await fork.step(3)).toMatchObject({ node: "pay", reused: true, approval: 1 });
      expect(calledBy(world, fork)).toEqual(["b"]);
    },
  );

  test("that is spent is not", async () => {
    const { thread } = await refunded();
    expect(await waitsOf(await thread.fork({ step: 4 }))).toEqual(["wait@w"]);
  });

  test("takes only its own lane back", async () => {
    const nodes = {
      both: parallel(["gate", "x"]),
      gate: gate("pay"),
      w: wait("pay"),
      pay: pay(),
      x: wait("x"),
      y: note("y"),
      z: wait("z"),
    };
    const { thread } = await run(
      doc(nodes, ["both > end", "gate > w > pay > join", "x > y > z > join"]),
    );
    await thread.approve();
    await thread.send({ name: "x" });
    const fork = await thread.fork({ step: await stepAt(thread, "y") });
    expect((await waitsOf(fork)).sort()).toEqual(["approval@gate", "wait@z"]);
  });

  test("that a failed lane holds is asked for again when the fork is retried", async () => {
    const nodes = {
      both: parallel(["gate", "x"], { policy: "any" }),
      gate: gate("pay"),
      pay: pay({ undo }),
      x: wait("x"),
      y: task(),
    };
    const document = doc(nodes, ["both > end", "gate > pay > join", "x > y > join"]);
    const refuse = throwing(new Refused("No."));
    const { thread } = await run(document, { pay: refuse, y: refuse });
    await thread.approve();
    await thread.send({ name: "x" });
    const fork = await thread.fork({ step: await stepAt(thread, "x") });
    await fork.retry();
    expect(await waitsOf(fork)).toEqual(["approval@gate"]);
  });

  test("is not needed on a way that reaches a mild effect after a no", async () => {
    const nodes = { gate: gate("send"), x: note("x"), send: send() };
    const { thread } = await run(doc(nodes, ["gate > send > end", "gate:rejected > x > send"]));
    await thread.reject();
    expect(await (await thread.fork({ step: 1 })).path()).toEqual(["x", "send"]);
  });

  test("that another version wants is not skipped", async () => {
    const { thread } = await run(chain({ a: note("a"), b: note("b"), send: send() }));
    for (const authorizes of ["send", undefined]) {
      const gated = chain({ gate: gate(authorizes), a: note("a"), b: note("b"), send: send() });
      const fork = thread.fork({ step: 1, version: publish(gated) });
      expect((await refusal(fork)).code).toBe("past_gate");
    }
  });
});
