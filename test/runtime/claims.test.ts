import { expect, test } from "vitest";
import { Keys } from "../../src/cloudflare/registry/keys.ts";
import { perform } from "../../src/operations/operations.ts";
import { chain, wait } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

test("a claim that is made again leaves one thread live", async () => {
  const rigs = { a: new Rig(chain({ w: wait("go") })), b: new Rig(chain({ w: wait("go") })) };
  const stored = new Map();
  let down = true;
  const keys = new Keys(
    {
      kv: { get: (key) => stored.get(key), put: (key, id) => stored.set(key, id), list: () => [] },
      setAlarm() {},
    },
    async (id, name, ...args) => {
      if (down && name === "start") throw new Error("Network connection lost.");
      return perform(rigs[id].operations, name, args);
    },
  );
  const claim = (id) =>
    keys.claim("k", { spare: false }, { id, version: rigs[id].version, pinned: false, input: {} });
  await claim("a").catch(() => {});
  down = false;
  await claim("b");
  await claim("a");
  expect([(await rigs.a.read()).status, (await rigs.b.read()).status]).toContain("waiting");
});
