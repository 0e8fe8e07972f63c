// Threads that 0.1.0 stored, whose journals add up differently, or were decided differently, by today's rules.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { limits } from "../../src/base/limits.ts";
import { replay } from "../../src/history/replay/replay.ts";
import { ann, chain, set } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

function stored(name) {
  const text = readFileSync(new URL(`exports/0.1.0/${name}.jsonl`, import.meta.url), "utf8");
  const [head, document, ...rows] = text.trim().split("\n");
  const paid = [];
  const rig = new Rig(chain({ a: set({}) }), { run: (input) => void paid.push(input) });
  rig.store.commit({ rows: [`${head}\n${document}`, ...rows] });
  async function submit(command) {
    rig.operations.submit(command);
    while (rig.store.alarm) await rig.ring();
    rig.crash();
    expect(rig.operations.replay()).toEqual({ same: true });
  }
  return { rig, paid, submit };
}

test.for([
  ["sum", 3300.2999999999997],
  ["sum-in-lane", 3300.2999999999997],
  ["sum-to-come", 3300.3],
])("the approval of %s pays what it showed, %d", async ([name, n]) => {
  const { rig, paid, submit } = stored(name);
  await submit({ type: "signal", name: "go", data: null });
  const [{ id, hash, payload }] = (await rig.read()).waits;
  await submit({ type: "decide", wait: id, approved: true, by: ann, via: "api", hash });
  expect([payload, paid, (await rig.read()).status]).toEqual([{ n }, [{ n }], "completed"]);
});

test("a version that would now be refused goes on, and its rule no longer pays on a default", async () => {
  const { rig, paid, submit } = stored("unset-rule");
  await submit({ type: "signal", name: "go", data: null });
  expect([paid, (await rig.read()).waits]).toMatchObject([[], [{ kind: "approval", node: "g2" }]]);
  expect(rig.store.head()).toMatch(/^\{"format":2,/);
});

const owedTo = (rig) =>
  [...rig.pump.journal.load().outbox.pending.values()].flatMap(({ to, payload }) =>
    payload.kind === "data" ? [] : `${payload.kind} ${to}`,
  );

test("an update that was owed covers the message before it, and not the notice queued after it", () => {
  expect(owedTo(stored("update-before-notice").rig)).toEqual(["update user:ann", "ask user:cy"]);
});

test("an update that one channel was owed is not sent again on another", () => {
  expect(owedTo(stored("update-of-other-channel").rig)).toEqual([]);
});

test("a thread whose last transaction was full replays before it has caught up", ({
  onTestFinished,
}) => {
  const { transactionFacts } = limits;
  onTestFinished(() => void Object.assign(limits, { transactionFacts }));
  Object.assign(limits, { transactionFacts: 1 });
  const { journal } = stored("full-transaction").rig.pump;
  expect(replay(journal, journal.load())).toEqual({ same: true });
});
