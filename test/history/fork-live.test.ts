import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import {
  $,
  chain,
  doc,
  gate,
  lanes,
  map,
  parallel,
  pay,
  run,
  send,
  subgraph,
  task,
  throwing,
  wait,
} from "../support/documents.ts";
import { failsOnce, refunded } from "./refunded.ts";
import { calledBy, callsOf, refusal, refused, stepAt, waitsOf } from "./support.ts";

describe("a live fork", () => {
  const live = (thread, step, set = {}) => thread.fork({ step, set, effects: "live" });
  const batch = doc(
    { gate: gate("each"), each: map("pay", { concurrency: 1 }), pay: pay({ with: $("item") }) },
    ["gate > each > end", "pay > join"],
  );
  const inOrder = doc(
    { both: parallel(["send", { start: "b", after: ["send"] }]), send: send(), b: task() },
    ["both > end", "send > join", "b > join"],
  );
  const paid = (world, fork) => callsOf(world, fork).map(({ input }) => input);

  test("runs a later effect under a key of its own", async () => {
    const { world, thread } = await refunded();
    await (await live(thread, 1)).approve();
    const keys = world.calls.filter(({ node }) => node === "pay").map(({ key }) => key);
    expect(new Set(keys).size).toBe(2);
  });

  test("asks for a batch again, and pays only the rest of it, as does a fork of that", async () => {
    const { world, thread } = await run(batch, {}, { input: { items: ["a", "b", "c"] } });
    await thread.approve();
    const fork = await live(thread, 2);
    for (const each of [fork, await live(fork, 0)]) {
      await each.approve();
      expect(paid(world, each)).toEqual(["b", "c"]);
    }
    expect(await refusal(live(thread, 2, { item: "z" }))).toMatchObject(
      refused("invalid_edit", "goes back"),
    );
  });

  test("holds an effect that it would do again with another input", async () => {
    const { world, thread } = await run(batch, {}, { input: { items: ["a"] } });
    await thread.approve();
    const fork = await live(thread, 2, {});
    expect(await waitsOf(fork)).toEqual(["approval@gate"]);
    const changed = await live(thread, 2, { items: ["A"] });
    await changed.approve();
    expect([await waitsOf(changed), paid(world, changed)]).toEqual([["effect@pay"], []]);
  });

  test.each([
    ["join", inOrder, "b"],
    ["subgraph", chain({ sub: subgraph(chain({ send: send(), b: task() })) }), "sub/b"],
  ])("tries a failed %s again without the effects that stand", async (_, document, failing) => {
    const { world, thread } = await run(document, { [failing]: failsOnce() });
    const fork = await live(thread, 3);
    expect([(await fork.read()).status, calledBy(world, fork)]).toEqual(["completed", [failing]]);
  });

  test("holds an effect whose outcome was unknown at the step", async () => {
    const handlers = { send: (_, { hang }) => hang(), b: failsOnce() };
    const { world, thread } = await run(lanes({ send: send(), b: task() }), handlers);
    const fork = await live(thread, await stepAt(thread, "fork"));
    expect([await waitsOf(fork), calledBy(world, fork)]).toEqual([["effect@send"], ["b"]]);
  });

  test("is refused where it would repeat an effect of an earlier parent", async () => {
    const { thread } = await run(inOrder, {
      b: throwing(new Refused("No.")),
    });
    const fork = await live(thread, 1);
    expect(await refusal(live(fork, 2))).toMatchObject(refused("does_not_fit", thread.id));
  });

  test("does not take a receipt of a lane that stayed where it was", async () => {
    const nodes = {
      both: parallel(["gate", "x"]),
      gate: gate("pay"),
      w: wait("pay"),
      pay: pay(),
      x: wait("x", { maxVisits: 2 }),
      send: send(),
    };
    const edges = ["both > end", "gate > w > pay > join", "x > send > x", "x:exhausted > join"];
    const { world, thread } = await run(doc(nodes, edges));
    await thread.approve();
    await thread.send({ name: "x" });
    const fork = await live(thread, await stepAt(thread, "send"));
    await fork.send({ name: "x" });
    expect(calledBy(world, fork)).toEqual(["send"]);
  });
});
