import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import { ann, bob, chain, doc, gate, map, run, send, set, throwing } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

const [down, gone] = [new Error("Down."), new Refused("Gone.")];

/** A thread whose channels and webhook are one stand-in, which throws `outside.fault` while that is set. */
async function sending(document, fault, handlers = {}, input = {}) {
  const outside = { fault, got: [] };
  const deliver = ({ kind, notice, news }) => {
    if (outside.fault) throw outside.fault;
    outside.got.push(notice?.to ?? news?.status ?? kind);
  };
  const started = await run(document, handlers, { deliver, input });
  const listed = async () => (await started.thread.read()).undelivered;
  return { ...started, outside, listed };
}

const asking = (...to) => chain({ gate: gate(undefined, { ask: [{ to }] }) });
const done = (more) => chain({ only: set({ n: 1 }) }, more);

describe("a notice", () => {
  test("is listed in an outage of hours, and goes out by itself afterwards", async () => {
    const { world, thread, outside, listed } = await sending(asking(ann), down);
    await world.advance("5h");
    await world.restart();
    expect(await listed()).toMatchObject([
      { to: ann, about: "ask", error: { message: "Down." }, retryAt: expect.any(String) },
    ]);
    outside.fault = undefined;
    await world.advance("3h");
    expect([outside.got, await listed()]).toEqual([[ann], []]);
    expect((await thread.approvals())[0].undelivered).toEqual([]);
  });

  test("is given up after three days, and can still be sent again", async () => {
    const { world, thread, outside, listed } = await sending(asking(ann), down);
    await world.advance("4d");
    outside.fault = undefined;
    await world.advance("4d");
    expect([outside.got, await listed()]).toMatchObject([[], [{ retryAt: null }]]);
    await thread.resend({});
    expect([outside.got, await listed()]).toEqual([[ann], []]);
  });

  test("is sent again by its id, and an id that never was is refused", async () => {
    const { thread, outside, listed } = await sending(asking(ann, bob), gone);
    const [first, second] = await listed();
    outside.fault = undefined;
    await expect(thread.resend({ messages: [first.id, 99] })).rejects.toThrow("no message 99");
    await thread.resend({ messages: [second.id, second.id] });
    await thread.resend({ messages: [second.id] });
    expect([outside.got, await listed()]).toEqual([[bob], [first]]);
  });

  test("that is refused again is listed again", async () => {
    const { thread, listed } = await sending(asking(ann), gone);
    await thread.resend({});
    expect(await listed()).toMatchObject([{ to: ann, attempts: 2 }]);
  });

  test.for([
    ["refused", gone],
    ["overdue", down],
  ])("that was %s is not sent once its request is decided", async ([, fault]) => {
    const { world, thread, outside, listed } = await sending(asking(ann), fault);
    await world.advance("1h");
    outside.fault = undefined;
    await thread.approve();
    expect(await listed()).toEqual([]);
    await thread.resend({});
    await world.advance("1d");
    expect(outside.got).toEqual(["completed"]);
  });

  test("goes once, under its first key, however many resends come at once", async () => {
    const [rig, keys, sent] = [new Rig(asking(ann)), [], Promise.withResolvers()];
    rig.deliver = (_, __, { key }) => (keys.push(key) === 1 ? Promise.reject(gone) : sent.promise);
    const resend = () => rig.operations.submit({ type: "resend" });
    await rig.start().ring();
    await Promise.all([resend(), resend()]);
    await rig.ring();
    await resend();
    sent.resolve();
    await rig.pass(0);
    expect([keys, rig.store.alarm]).toEqual([[keys[0], keys[0]], null]);
  });

  test("that gets no answer is aborted after 30 seconds, and tried again", async () => {
    const [rig, signals] = [new Rig(asking(ann)), []];
    rig.deliver = (_, __, { signal }) => new Promise(() => signals.push(signal));
    await rig.start().ring();
    await rig.pass(29_999);
    expect(signals).toMatchObject([{ aborted: false }]);
    await rig.pass(1);
    await rig.ring();
    expect(signals).toMatchObject([{ aborted: true }, { aborted: false }]);
  });

  test("that crashes the object is slowed down and listed, and the next person is told", async () => {
    const [rig, tries] = [new Rig(asking(ann, bob)), []];
    rig.deliver = (_, { notice: { to } }) =>
      tries.push(to) && to === ann ? new Promise(() => {}) : undefined;
    await rig.start().ring();
    while ((await rig.read()).undelivered.length === 0 && tries.length < 100) {
      const isRetry = rig.ringing;
      if (isRetry) {
        rig.crash();
        rig.store.alarm ??= rig.now;
      }
      await rig.ring({ isRetry });
    }
    expect((await rig.read()).undelivered).toMatchObject([
      { to: ann, error: { code: "interrupted" } },
    ]);
    expect(tries.filter((to) => to === bob)).toHaveLength(1);
    expect(tries.length).toBeLessThan(25);
  });
});

describe("an outgoing webhook", () => {
  test("is listed after three days, and can be sent again though its thread has ended", async () => {
    const { world, thread, outside, listed } = await sending(done(), down);
    await world.advance("3d");
    expect(await listed()).toEqual([]);
    await world.advance("4h");
    expect(await listed()).toMatchObject([{ to: "webhook", about: "thread.completed" }]);
    outside.fault = undefined;
    await thread.resend({});
    expect([outside.got, await listed()]).toEqual([["completed"], []]);
  });

  test("that is undelivered puts retention off for 30 days", async () => {
    const { world, thread, listed } = await sending(done({ retention: "1h" }), gone);
    await world.advance("29d");
    expect(await listed()).toHaveLength(1);
    await world.advance("1d");
    await expect(thread.read()).rejects.toMatchObject({ code: "unknown_thread" });
  });

  test("or until it has been delivered", async () => {
    const { world, thread, outside } = await sending(done({ retention: "1h" }), gone);
    await world.advance("2h");
    outside.fault = undefined;
    await thread.resend({});
    expect(outside.got).toEqual(["completed"]);
    await expect(thread.read()).rejects.toMatchObject({ code: "unknown_thread" });
  });

  test("that is on its way outlives its thread's deletion", async () => {
    const { world, thread, outside } = await sending(asking(ann), down);
    await thread.cancel();
    await thread.delete();
    await world.advance("1h");
    await world.restart();
    outside.fault = undefined;
    await world.advance("1d");
    expect(outside.got).toEqual(["cancelled"]);
  });

  test("and still waits out a stated delay then", async () => {
    const busy = new Refused("Too many.", { retryAfter: "1h" });
    const { world, thread, outside } = await sending(done(), busy);
    outside.fault = undefined;
    await thread.delete();
    await world.advance("59m");
    expect(outside.got).toEqual([]);
    await world.advance("1m");
    expect(outside.got).toEqual(["completed"]);
  });

  test("tells of a map's hold once, and again only after the thread has moved", async () => {
    const nodes = { each: map("call", { concurrency: 3 }), call: send() };
    const { thread, outside } = await sending(
      doc(nodes, ["each > end", "call > join"]),
      undefined,
      { work: throwing(down) },
      { items: [1, 2, 3] },
    );
    const { waits } = await thread.read();
    await thread.resolve({ wait: waits[0].id, outcome: "retry" });
    for (const { id } of waits.slice(1)) await thread.resolve({ wait: id, outcome: "applied" });
    expect([waits.length, outside.got]).toEqual([3, ["held"]]);
    await thread.resolve({ wait: (await thread.read()).waits[0].id, outcome: "retry" });
    expect(outside.got).toEqual(["held", "held"]);
  });
});
