import { expect, test } from "vitest";
import { chain, doc, run, task } from "../support/documents.ts";

import { Rig } from "../support/rig.ts";

const sum = (texts) => texts.reduce((total, text) => total + text.length, 0);

/** Each step adds to the log, and with `text`, also replaces that. */
async function longThread(maxVisits = 400, text = "y".repeat(12_000)) {
  const document = doc(
    { a: task({ writes: ["log", "n", "text"], maxVisits }) },
    ["a > a", "a:exhausted > end"],
    {
      reducers: { n: "add" },
    },
  );
  const rig = new Rig(document, { run: () => ({ n: 1, text, log: ["x".repeat(2000)] }) }).start();
  await rig.ring();
  return rig;
}

test("snapshots of a growing state take less than twice the room of the journal", async () => {
  const { snapshots, rows } = (await longThread(1200)).store;
  expect(snapshots.length).toBeGreaterThan(2);
  expect(sum(snapshots.map(({ text }) => text))).toBeLessThan(2 * sum(rows));
});

test("a thread that only adds to its state is not stored twice", async () => {
  expect((await longThread(400, "")).store.snapshots).toEqual([]);
});

test("a restart loads the same thread, with its snapshots or without them", async () => {
  const rig = await longThread();
  const view = await rig.read();
  rig.crash();
  expect(await rig.read()).toEqual(view);
  rig.store.snapshots.length = 0;
  rig.crash();
  expect(await rig.read()).toEqual(view);
});

test("the checkpoints on both sides of each snapshot can be read", async () => {
  const { operations, store } = await longThread();
  const numbers = store.snapshots.flatMap(({ steps }) => [steps - 1, steps, steps + 1]);
  expect(numbers.length).toBeGreaterThan(5);
  expect(numbers.map((step) => operations.step(step).state.n)).toEqual(numbers);
});

test("pages of steps follow on from each other", async () => {
  const { operations } = await longThread();
  expect(operations.steps(0, 2)).toMatchObject({ items: [{ step: 1 }, { step: 2 }], next: "2" });
  expect(operations.steps(399, 9)).toMatchObject({
    items: [{ step: 400 }, { step: 401 }],
    next: null,
  });
  expect(operations.steps(401, 9)).toEqual({ items: [], next: null });
  for (const step of [0, 402]) expect(() => operations.step(step)).toThrow(/There is no step/);
});

test("an unknown thread and a refused start store nothing", async () => {
  const rig = new Rig(chain({ a: task() }));
  await expect(rig.read()).rejects.toMatchObject({ code: "unknown_thread" });
  expect(() => rig.start({ n: "one" })).toThrow(/"n" does not fit its schema/);
  expect(rig.commits).toEqual([]);
});

test("a thread stored by a later release is refused untouched", async () => {
  const rig = new Rig(chain({ a: task() })).start();
  rig.store.rows[0] = rig.store.rows[0].replace('"format":2', '"format":99');
  rig.crash();
  await expect(rig.read()).rejects.toMatchObject({ code: "newer_format" });
  expect(rig.commits).toHaveLength(1);
});

test("the same start again does nothing, and another input under that id is refused", async () => {
  const { world, thread, called } = await run(
    chain({ a: task() }),
    {},
    { input: { n: 1, text: "" } },
  );
  await world.start({ text: "", n: 1 }, { id: thread.id });
  await expect(world.start({ n: 2 }, { id: thread.id })).rejects.toMatchObject({
    code: "id_taken",
  });
  expect(called()).toEqual(["a"]);
});
