import { afterEach, describe, expect, test } from "vitest";
import { limits } from "../../src/base/limits.ts";
import {
  $,
  ann,
  bob,
  chain,
  doc,
  gate,
  map,
  note,
  pay,
  run,
  send,
  subgraph,
  wait,
} from "../support/documents.ts";
import { calledBy, moved, publish, refusal, waitsOf } from "./support.ts";

const usual = { ...limits };
afterEach(() => void Object.assign(limits, usual));

const two = [{ to: [ann, bob], need: 2, within: "2d" }];
const refund = (asking = {}, paying = {}, more = {}) =>
  chain({ a: note("a"), gate: gate("pay", { ask: two, ...asking }), pay: pay(paying) }, more);

/** Ann has said yes a day ago, and Bob has yet to. */
async function halfApproved(document = refund(), options = {}) {
  const started = await run(document, {}, options);
  await started.thread.approve({ by: ann });
  await started.world.advance("1d");
  return { ...started, before: (await started.thread.approvals())[0] };
}

describe("an open approval", () => {
  test.each([usual.snapshotLength, 1])(
    "is kept if nothing about it changed, with snapshots each %i",
    async (snapshotLength) => {
      Object.assign(limits, { snapshotLength });
      const { world, thread, before } = await halfApproved();
      const next = chain({
        a: note("a"),
        signoff: gate("pay", { ask: two }),
        pay: pay(),
        z: note("z"),
      });
      expect(await moved(thread, next, { nodes: { gate: "signoff" } })).toMatchObject({
        applied: true,
        waits: [{ from: "gate", to: "signoff", kept: true }],
      });
      await world.restart();
      expect(await thread.approvals()).toEqual([{ ...before, node: "signoff" }]);
      await thread.approve({ at: before, by: bob });
      await world.restart();
      const steps = (await thread.history()).map(({ node, version }) => [
        node,
        version === publish(next),
      ]);
      expect(steps).toEqual([
        ["a", false],
        ["signoff", true],
        ["pay", true],
        ["z", true],
      ]);
      expect([world.notices.length, await thread.replay()]).toEqual([2, { same: true }]);
    },
  );

  const capped = { editable: { amount: { $lte: $("n") } } };
  test.each([
    ["its payload", refund(), refund({}, { with: { cents: $("amount") } })],
    ["the state in its payload", refund(), refund(), { amount: 5 }],
    ["its title", refund(), refund({ title: "Sure?" })],
    ["its people", refund(), refund({ ask: [{ to: [bob] }] })],
    [
      "who is barred",
      refund({ ask: [{ to: [ann, bob, "user:c"], need: 2 }] }),
      refund({ ask: [{ to: [ann, bob, "user:c"], need: 2 }], except: [ann] }),
    ],
    ["the handler", refund(), refund({}, { handler: "set", writes: ["amount"] })],
    ["what may be edited", refund(), refund(capped)],
    ["the bound of an edit", refund(capped), refund(capped), { n: 9999 }],
    ["what is masked", refund(), refund({}, {}, { sensitive: ["amount"] })],
  ])("is asked again if %s changed", async (_, first, next, state = {}) => {
    const { world, thread, before } = await halfApproved(first);
    expect((await moved(thread, next, { state })).waits).toMatchObject([{ kept: false }]);
    await world.restart();
    expect((await refusal(thread.approve({ at: before, by: bob }))).code).toBe("approval_closed");
    expect(await thread.approvals()).toMatchObject([
      { approvedBy: [], since: world.now.toISOString() },
    ]);
  });

  test("is asked again if a batch would make something else of its payload", async () => {
    const batch = (amount) => {
      const inner = chain({ pay: pay() }, { fields: { amount: { default: amount } } });
      return chain({ gate: gate("sub", { ask: two }), sub: subgraph(inner) });
    };
    const { thread } = await halfApproved(batch(1));
    expect((await moved(thread, batch(1000))).waits).toMatchObject([{ kept: false }]);
  });

  test("is not approved by a rule in people's place, however often it is moved", async () => {
    const { world, thread } = await halfApproved(
      refund({ maxVisits: 1 }, {}, { budget: { steps: 3 } }),
    );
    for (const title of ["One?", "Two?"]) {
      await moved(
        thread,
        refund(
          { title, maxVisits: 1, autoApprove: { amount: { $gt: 0 } } },
          {},
          { budget: { steps: 3 } },
        ),
      );
      await world.restart();
      expect(await thread.approvals()).toMatchObject([{ title }]);
    }
    for (const by of [ann, bob]) await thread.approve({ by });
    expect([(await thread.read()).status, await thread.replay()]).toEqual([
      "completed",
      { same: true },
    ]);
  });

  test("is judged for each item of a map", async () => {
    const each = (title) =>
      doc({ each: map("gate"), gate: gate("pay", { title }), pay: pay() }, [
        "each > end",
        "gate > pay > join",
      ]);
    const { thread } = await run(each("one"), {}, { input: { items: ["one", "two"] } });
    const { waits } = await moved(thread, each($("item")));
    expect(waits.map(({ kept }) => kept)).toEqual([true, false]);
  });
});

describe("a gate is never passed", () => {
  const plain = { w: wait("go"), gate: gate(undefined), x: wait("x"), last: gate(undefined) };
  const guarded = { w: wait("go"), gate: gate("pay"), x: wait("x"), pay: pay(), y: wait("y") };
  test.each([
    ["by moving between it and its effect", guarded, guarded, { w: "x" }],
    ["by moving to its effect", guarded, guarded, { w: "pay" }],
    ["by moving beyond its effect", guarded, guarded, { w: "y" }],
    ["by moving beyond one that authorizes nothing", plain, plain, { w: "x" }],
    [
      "by moving to a later one",
      { gate: plain.gate, last: plain.last },
      { gate: plain.gate, last: plain.last },
      { gate: "last" },
    ],
    [
      "by moving from it to another kind of node",
      { gate: plain.gate },
      { x: plain.x },
      { gate: "x" },
    ],
    [
      "by a version that puts one earlier",
      { x: plain.x, send: send() },
      { gate: gate("send"), x: plain.x, send: send() },
      {},
    ],
  ])("%s", async (_, first, next, nodes) => {
    const { thread } = await run(chain(first));
    expect((await refusal(moved(thread, chain(next), { nodes }))).code).toBe("past_gate");
  });

  test("a thread that holds a yes may only go back to ask again", async () => {
    const { world, thread } = await run(chain(guarded));
    await thread.send({ name: "go" });
    await thread.approve();
    const next = chain(guarded, { owner: "ops" });
    expect((await refusal(moved(thread, next))).code).toBe("past_gate");
    await moved(thread, next, { nodes: { x: "gate" } });
    expect([await waitsOf(thread), calledBy(world, thread)]).toEqual([["approval@gate"], []]);
  });

  test("one before an effect that is done is no obstacle", async () => {
    const { thread } = await run(chain({ send: send(), w: wait("go") }));
    const gated = chain({ gate: gate("send"), send: send(), w: wait("go") });
    expect((await moved(thread, gated)).applied).toBe(true);
  });
});
