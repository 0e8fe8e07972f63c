import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import {
  ANN,
  alarmOf,
  call,
  post,
  registryObject,
  ring,
  skipHours,
  threadPath,
  unique,
} from "./api.ts";
import { keyed, statusOf } from "./trigger-keyed.ts";
import { app } from "./worker.ts";

/** The kinds of the rows that are left after this many more days. */
async function rowsAfter(days, graph) {
  skipHours(days * 24);
  await ring(registryObject(graph));
  const names = await runInDurableObject(registryObject(graph), (_, { storage }) =>
    Array.from(storage.kv.list(), ([name]) => name.split("/")[0]),
  );
  return names.filter((name) => ["key", "dropped", "event"].includes(name));
}

test("a Registry forgets what no sender could repeat, and a key once its thread is long over", async () => {
  const { graph, push, run } = await keyed("drop");
  const live = await run();
  await push(unique("late"));
  await app.client(env).threadByKey(graph, "#1", "event");
  expect(await rowsAfter(29.9, graph)).toEqual(["dropped", "event", "key"]);
  expect(await rowsAfter(1.2, graph)).toEqual(["key"]);
  expect(await rowsAfter(100, graph)).toEqual(["key"]);
  const [{ id, hash }] = live.waits;
  skipHours(10 * 24);
  await post(`/v1/approvals/${id}`, { approved: true, by: ANN, hash });
  expect(await statusOf(live.id)).toBe("completed");
  expect(await rowsAfter(29.9, graph)).toEqual(["key"]);
  expect(await rowsAfter(1.2, graph)).toEqual([]);
  expect(await alarmOf(registryObject(graph))).toBeNull();
});

test("a failed thread keeps its key, since it could be retried, until it is deleted", async () => {
  const failing = { kind: "task", handler: "set", with: { commit: 1 }, writes: ["commit"] };
  const { graph, run } = await keyed("cancel", { failing });
  const { id, status } = await run();
  expect([status, await rowsAfter(100, graph)]).toEqual(["failed", ["key"]]);
  await call("DELETE", threadPath(id));
  expect(await rowsAfter(31.1, graph)).toEqual([]);
});

test("more rows than one alarm takes are all removed", async () => {
  const { graph, run } = await keyed("drop");
  await run();
  for (let event = 0; event < 120; event++)
    await app.client(env).threadByKey(graph, "#1", String(event));
  expect((await rowsAfter(31.1, graph)).length).toBeLessThan(30);
  expect(await rowsAfter(0, graph)).toEqual(["key"]);
});
