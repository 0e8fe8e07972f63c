import { describe, expect, test } from "vitest";
import { limits } from "../../src/base/limits.ts";
import {
  ann,
  bob,
  chain,
  doc,
  gate,
  lanes,
  parallel,
  pay,
  send,
  sleep,
  task,
  wait,
} from "../support/documents.ts";
import { EPOCH, Rig } from "../support/rig.ts";

const HOUR = 3_600_000;
const hanging = { run: () => new Promise(() => {}) };
const steps = (count) => doc({ a: task({ maxVisits: count }) }, ["a > a", "a:exhausted > end"]);
const asking = chain({ gate: gate("pay", { ask: [{ to: [ann], within: "1h" }] }), pay: pay() });
const yes = ({ waits: [{ id, hash }] }) => ({
  type: "decide",
  wait: id,
  hash,
  by: ann,
  approved: true,
});

describe("commits", () => {
  test("a request stores its row and its alarm together, and runs no handler", () => {
    const rig = new Rig(steps(1)).start();
    expect(rig.commits).toMatchObject([{ rows: { length: 2 }, alarm: EPOCH }]);
    expect(rig.calls).toEqual([]);
  });

  test("one alarm runs many steps, each stored before the next handler starts", async () => {
    const stored = [];
    const rig = new Rig(steps(3), { run: () => void stored.push(rig.store.rows.length) }).start();
    await rig.ring();
    expect(stored).toEqual([3, 4, 5]);
    expect([(await rig.read()).status, rig.store.alarm]).toEqual(["completed", null]);
  });

  test("a start that could not be stored leaves no thread, and may be sent again", async () => {
    const rig = new Rig(steps(1));
    rig.refuses = () => true;
    expect(() => rig.start()).toThrow("Storage is unavailable.");
    rig.refuses = () => false;
    await expect(rig.read()).rejects.toMatchObject({ code: "unknown_thread" });
    await rig.start().ring();
    expect((await rig.read()).status).toBe("completed");
  });

  test("a decision that could not be stored was not made", async () => {
    const rig = new Rig(asking).start();
    const before = await rig.read();
    rig.refuses = () => true;
    expect(() => rig.operations.submit(yes(before))).toThrow("Storage is unavailable.");
    rig.refuses = () => false;
    expect(await rig.read()).toEqual(before);
  });

  test("an effect whose start could not be stored is not sent until it is", async () => {
    const rig = new Rig(chain({ a: send() })).start();
    rig.refuses = ({ rows }) => rows.length > 0;
    await rig.ring();
    expect(rig.calls).toEqual([]);
    rig.refuses = () => false;
    await rig.ring();
    expect([(await rig.read()).status, rig.calls.length]).toEqual(["completed", 1]);
  });

  test("an effect whose result could not be stored is held, and not sent again", async () => {
    const rig = new Rig(chain({ a: send() })).start();
    rig.refuses = ({ rows }) => String(rows).includes('"left"');
    await rig.ring();
    await rig.ring();
    expect([(await rig.read()).status, rig.calls.length]).toEqual(["held", 1]);
  });
});

describe("with a clock that stands still", () => {
  test("a slice ends by its count, and the next alarm is later than its own", async () => {
    const rig = new Rig(steps(limits.sliceCalls + 10)).start();
    await rig.ring();
    expect([rig.calls.length, rig.store.alarm]).toEqual([limits.sliceCalls, EPOCH + 1]);
    await rig.ring();
    expect(rig.calls).toHaveLength(limits.sliceCalls + 10);
    expect((await rig.read()).status).toBe("completed");
  });

  test("a request after an alarm never sets the next one to the same time", async () => {
    const rig = new Rig(chain({ a: task(), b: wait("go"), c: task() })).start();
    await rig.ring();
    rig.operations.submit({ type: "signal", name: "go", data: null });
    expect(rig.store.alarm).toBe(EPOCH + 1);
  });
});

describe("while a handler runs", () => {
  test("a deadline in another lane is kept by a timer", async () => {
    const rig = new Rig(lanes({ a: task(), nap: sleep("5s") }, { policy: "any" }), hanging).start();
    await rig.ring();
    expect(rig.ringing).toBe(true);
    await rig.pass(5000);
    expect([rig.ringing, rig.calls[0].signal.aborted]).toEqual([false, true]);
  });

  test("a request starts the work that it frees, in the same alarm", async () => {
    const document = doc(
      { fork: parallel(["a", "listen"]), a: task(), listen: wait("go"), b: task() },
      ["fork > end", "a > join", "listen > b > join"],
    );
    const rig = new Rig(document, hanging).start();
    await rig.ring();
    rig.operations.submit({ type: "signal", name: "go", data: null });
    await rig.pass(0);
    expect(rig.calls.map(({ node }) => node)).toEqual(["a", "b"]);
  });

  test("the alarm ends well inside the platform's limit, and the next takes the result", async () => {
    const { promise, resolve } = Promise.withResolvers();
    const rig = new Rig(chain({ a: task({ timeout: "15m" }) }), { run: () => promise }).start();
    await rig.ring();
    await rig.pass(limits.alarmMs);
    expect(rig.ringing).toBe(false);
    resolve(null);
    await rig.ring();
    expect([(await rig.read()).status, rig.calls.length]).toEqual(["completed", 1]);
  });

  test("a read that waits returns when the thread comes to rest, or its time is up", async () => {
    const rig = new Rig(chain({ a: task() }), hanging).start();
    await rig.ring();
    const [short, long] = [rig.operations.read(1000), rig.operations.read(60_000)];
    await rig.pass(1000);
    expect((await short).status).toBe("running");
    rig.operations.submit({ type: "cancel" });
    expect([(await long).status, rig.pump.watchers.size]).toEqual(["cancelled", 0]);
  });
});

describe("a crash", () => {
  test("costs a task no attempt, even when its timeout passed in the meantime", async () => {
    const rig = new Rig(steps(1), hanging).start();
    await rig.ring();
    rig.deploy({ run: () => null });
    rig.now += HOUR;
    await rig.ring({ isRetry: true });
    expect((await rig.read()).status).toBe("completed");
    expect(rig.calls.map(({ attempt }) => attempt)).toEqual([1, 2]);
  });

  test("that keeps coming back fails the task that was running", async () => {
    const rig = new Rig(steps(1), hanging).start();
    await rig.ring();
    for (let crashes = 0; crashes <= limits.cutoffs; crashes++) {
      rig.crash();
      await rig.ring({ isRetry: true });
    }
    expect((await rig.read()).error).toMatchObject({ code: "crash_loop", node: "a" });
    expect(rig.calls).toHaveLength(limits.cutoffs + 1);
  });

  test("makes the next start wait until its record is durable, with a fresh alarm", async () => {
    const rig = new Rig(steps(1), hanging).start();
    await rig.ring();
    rig.crash();
    const durable = Promise.withResolvers();
    rig.store.sync = () => durable.promise;
    await rig.ring({ isRetry: true });
    expect([rig.calls.length, rig.store.alarm]).toEqual([1, rig.now + 1]);
    durable.resolve();
    await rig.pass(0);
    expect(rig.calls).toHaveLength(2);
  });
});

describe("the alarm", () => {
  test("backs off by itself for longer than the platform would, and then goes on", async () => {
    const rig = new Rig(steps(1)).start();
    rig.refuses = ({ rows }) => rows.length > 0;
    const gaps = [];
    while (gaps.length < 11) {
      await rig.ring();
      gaps.push((rig.store.alarm - rig.now) / 1000);
    }
    expect(gaps).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
    expect(rig.reported).toHaveLength(11);
    rig.refuses = () => false;
    await rig.ring();
    expect((await rig.read()).status).toBe("completed");
  });

  test("that was lost is set again by any request, once it is overdue", async () => {
    const rig = new Rig(steps(1)).start();
    rig.store.alarm = null;
    rig.now += 10_000;
    await rig.read();
    expect(rig.store.alarm).toBe(rig.now);
  });

  test("that was lost with its instance is set again by the first request", async () => {
    const rig = new Rig(asking).start();
    rig.store.alarm = null;
    rig.crash();
    await rig.read();
    // First for the notice, and once that has left, for the deadline.
    expect(rig.store.alarm).toBe(EPOCH);
    await rig.ring();
    rig.store.alarm = null;
    rig.crash();
    await rig.read();
    expect(rig.store.alarm).toBe(EPOCH + HOUR);
  });

  test("of an idle thread is its next deadline or nothing, and reads store nothing", async () => {
    const rig = new Rig(chain({ a: task(), nap: sleep("1h"), b: wait("go") })).start();
    await rig.ring();
    expect([rig.store.alarm, rig.timers.size]).toEqual([EPOCH + HOUR, 0]);
    await rig.ring();
    const commits = rig.commits.length;
    await rig.read();
    expect([rig.store.alarm, rig.timers.size, rig.commits.length]).toEqual([null, 0, commits]);
  });

  test("that is late admits no late approval", async () => {
    const rig = new Rig(asking).start();
    const decision = yes(await rig.read());
    rig.now += HOUR;
    expect(() => rig.operations.submit(decision)).toThrow(/time to answer ran out/);
    expect((await rig.read()).error.code).toBe("expired");
  });

  test("that is late applies deadlines earliest first", async () => {
    const rig = new Rig(lanes({ a: sleep("2h"), b: sleep("1h") }, { policy: "any", within: "3h" }));
    rig.start().now += 9 * HOUR;
    await rig.ring();
    expect((await rig.read()).state.out).toMatchObject({ decision: "met", received: ["b"] });
  });

  test("that is late still gives the next person in a chain their whole time", async () => {
    const ask = [
      { to: [ann], within: "1h" },
      { to: [bob], within: "1h" },
    ];
    const rig = new Rig(chain({ gate: gate("pay", { ask }), pay: pay() })).start();
    rig.now += 9 * HOUR;
    await rig.ring();
    expect([(await rig.read()).waits[0].to, rig.store.alarm]).toEqual([[bob], rig.now + HOUR]);
  });
});
