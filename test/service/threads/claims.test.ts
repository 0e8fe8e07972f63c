import { expect, test } from "vitest";
import { Keys } from "../../../src/cloudflare/registry/keys.ts";
import { perform } from "../../../src/service/threads/operations.ts";
import { chain, pay, wait } from "../../support/documents.ts";
import { Rig } from "../../support/rig.ts";

/** The Registry's keys on stand-in storage. `before` runs ahead of each call to a thread. */
function registry(before) {
  const rigs = { a: new Rig(chain({ w: wait("go") })), b: new Rig(chain({ w: wait("go") })) };
  const stored = new Map();
  const kv = {
    get: (key) => stored.get(key),
    put: (key, value) => stored.set(key, value),
    delete: (key) => stored.delete(key),
    list: () => [],
  };
  const keys = new Keys({ kv, getAlarm() {}, setAlarm() {} }, async (id, name, ...args) => {
    before(name, rigs);
    return perform(rigs[id].operations, name, args);
  });
  const startOf = (id) => ({ id, version: rigs[id].version, pinned: false, input: {} });
  return { rigs, startOf, claim: (id, spare = false) => keys.claim("k", { spare }, startOf(id)) };
}

test("a claim that is made again leaves one thread live", async () => {
  let down = true;
  const { rigs, claim } = registry((name) => {
    if (down && name === "startReserved") throw new Error("Network connection lost.");
  });
  await expect(claim("a")).rejects.toThrow("connection lost");
  down = false;
  await claim("b");
  await claim("a");
  expect([(await rigs.a.read()).status, (await rigs.b.read()).status]).toEqual([
    "cancelled",
    "waiting",
  ]);
});

test("a start that storage refuses cancels nothing", async () => {
  const { rigs, claim } = registry(() => {});
  await claim("a");
  rigs.b.refuses = () => true;
  await expect(claim("b")).rejects.toThrow("Storage is unavailable");
  expect((await rigs.a.read()).status).toBe("waiting");
});

test("a reserved id is free again once its start is dropped", async () => {
  const { rigs, startOf } = registry(() => {});
  const { operations, store } = rigs.b;
  operations.reserve("k", startOf("b"));
  expect(() => operations.start(startOf("b"))).toThrow("Another start is taking");
  operations.unreserve("k");
  expect(operations.startReserved("k")).toBe(false);
  await rigs.b.ring();
  expect([store.rows, store.alarm]).toEqual([[], null]);
  expect(operations.start(startOf("b"))).toBe(true);
});

test("a superseded thread's effect in doubt is not sent again", async () => {
  const nodes = { pay: pay({ mode: "network", undo: { handler: "work" } }) };
  const rig = new Rig(chain(nodes), { run: () => Promise.reject(new Error("Reset.")) }).start();
  await rig.ring();
  rig.operations.giveWay("newer", false);
  const [{ id: wait }] = (await rig.read()).waits;
  const resolve = (outcome) => rig.operations.submit({ type: "resolve", wait, outcome });
  expect(() => resolve("retry")).toThrow('"newer" has taken its place');
  expect([resolve("failed").status, rig.calls.length]).toEqual(["cancelled", 1]);
});
