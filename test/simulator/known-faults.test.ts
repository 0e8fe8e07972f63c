// Faults that other engines are known to have had.
import { describe, expect, test } from "vitest";
import { limits } from "../../src/base/limits.ts";
import { ann, chain, gate, lanes, pay, run, sleep, task, wait } from "../support/documents.ts";
import { EPOCH } from "../support/rig.ts";
import { Hosted } from "./hosted.ts";

const HOUR = 3_600_000;

test("twelve nodes that are each reset once complete, and use no retry", async () => {
  const names = Array.from({ length: 12 }, (_, index) => `n${index}`);
  const nodes = names.map((name) => [name, task({ retry: { attempts: 2 } })]);
  // Each also fails once after its reset, which it could not afford if that had cost an attempt.
  const world = new Hosted(chain(Object.fromEntries(nodes)), (_, { attempt }, { host }) => {
    if (attempt === 1) host.kill();
    if (attempt === 2) throw new Error("Not yet.");
  });
  await world.start().advance("1m");
  expect((await world.read()).status).toBe("completed");
  expect(world.calls.map(({ node }) => node)).toEqual(names.flatMap((name) => [name, name, name]));
});

test("a node that kills its object every time fails as a crash loop", async () => {
  const world = new Hosted(chain({ a: task() }), (_, __, { host }) => host.kill());
  await world.start().advance("1m");
  expect((await world.read()).error).toMatchObject({ code: "crash_loop", node: "a" });
  expect(world.calls).toHaveLength(limits.cutoffs + 1);
});

test.each([false, true])(
  "a dropped alarm whose time stays stored is repaired by a request (restarted: %s)",
  async (restarted) => {
    const world = new Hosted(
      lanes({ later: sleep("2h"), sooner: wait("go", { within: "1h" }) }, {}, [
        "sooner:expired > join",
      ]),
    );
    await world.start().advance("1m");
    world.dropsAlarms = true;
    await world.advance("3h");
    expect(world.host.store.alarm).toBe(EPOCH + HOUR);
    world.dropsAlarms = false;
    if (restarted) world.host.kill();
    await world.read();
    await world.advance("1d");
    expect(world.exits()).toEqual(["sooner:expired", "later:elapsed", "fork:met"]);
    expect([world.listed()[0].status, world.host.store.alarm]).toEqual(["completed", null]);
  },
);

test("a thread that waits seven days through 200 restarts writes no rows and never polls", async () => {
  const asking = chain({ gate: gate("pay", { ask: [{ to: [ann], within: "7d" }] }), pay: pay() });
  const world = await new Hosted(asking).start().advance("1m");
  const activity = () => [world.host.store.rows.length, world.alarms, world.summaries.length];
  const before = activity();
  for (let restarts = 0; restarts < 200; restarts++) {
    world.host.kill();
    expect((await world.read()).status).toBe("waiting");
    await world.advance("50m");
  }
  expect([activity(), world.host.store.alarm]).toEqual([before, EPOCH + 7 * 24 * HOUR]);
  await world.advance("2h");
  expect(world.exits()).toEqual(["gate:expired"]);
});

describe("a thread is listed once, and counted once", () => {
  const once = async (world) => {
    await world.advance("1h");
    expect(world.listed()).toMatchObject([{ id: "thread", status: "waiting" }]);
    expect(world.metrics().started).toBe(1);
  };

  test("after a crash between storing its start and listing it", async () => {
    const world = new Hosted(chain({ a: wait("go") }));
    world.crashes = () => true;
    world.start();
    world.crashes = () => false;
    expect(world.listed()).toEqual([]);
    await once(world);
  });

  test("after a crash between listing it and storing that", async () => {
    const world = new Hosted(chain({ a: wait("go") }));
    const take = world.shard.take.bind(world.shard);
    world.shard.take = (...summary) => {
      take(...summary);
      if (world.summaries.length === 1) world.host.kill();
    };
    await once(world.start());
    expect(world.summaries).toHaveLength(2);
  });
});

test.each([
  ["a Date", new Date(0)],
  ["a Map", new Map()],
  ["a bigint", 1n],
  ["NaN", Number.NaN],
])("%s fails at the node that returned it, with restarts or without", async (words, out) => {
  const document = chain({ a: task(), b: task({ writes: ["out"], retry: {} }), c: task() });
  for (const restartAfter of [undefined, () => true]) {
    const { thread, called } = await run(document, { b: () => ({ out }) }, { restartAfter });
    expect((await thread.read()).error).toEqual({
      code: "invalid_value",
      node: "b",
      message: `result.out is ${words}, which is not JSON.`,
    });
    expect(called()).toEqual(["a", "b"]);
  }
});

describe("a handler that catches everything", () => {
  /** Answers as if all were well, as soon as it is told to stop. */
  const stubborn = async (_, { signal }) => {
    try {
      await new Promise((_, reject) => signal.addEventListener("abort", reject));
    } catch {}
    return { text: "swallowed" };
  };
  const twoSteps = chain({ a: task({ timeout: "30s", writes: ["text"] }), b: task() });

  test("cannot swallow a timeout", async () => {
    const world = await new Hosted(twoSteps, stubborn).start().advance("1h");
    expect(await world.read()).toMatchObject({ error: { code: "timeout" }, state: { text: "" } });
    expect(world.calls).toHaveLength(1);
  });

  test("cannot swallow a cancel", async () => {
    const world = await new Hosted(twoSteps, stubborn).start().advance("1s");
    world.host.operations.submit({ type: "cancel" });
    await world.advance("1h");
    expect(await world.read()).toMatchObject({ status: "cancelled", state: { text: "" } });
    expect(world.calls).toHaveLength(1);
  });

  test("cannot swallow a pause, which is never thrown at it", async () => {
    const document = lanes({ a: task({ timeout: "15m", writes: ["text"] }), b: wait("go") });
    const world = await new Hosted(document, stubborn).start().advance("1m");
    expect(world.calls[0].signal.aborted).toBe(false);
    expect((await world.read()).waits).toMatchObject([{ node: "b" }]);
    expect(world.exits()).toEqual([]);
  });
});
