// A rollout that was running when the Registry and the Directory were stored in format 1.
import { expect, test } from "vitest";
import { eventually } from "../served/served.ts";
import { bench, fixturesOf } from "./bench.ts";

test("it goes on, and counts the threads that were listed before the upgrade", async ({
  onTestFinished,
}) => {
  const { seen, storage } = fixturesOf("0.1.0");
  const { api, dump, restore, close } = await bench(seen.at + 3_600_000);
  onTestFinished(close);
  // The fixture's threads are on its first version and older than its rollout, so turn the rollout round and back-date it.
  const registry = structuredClone(storage["registry/orders"]);
  const stageStartedAt = new Date(seen.at - 60_000).toISOString();
  const turned = { version: seen.first, from: seen.second, stageStartedAt, minThreads: 4 };
  Object.assign(registry.kv.record.rollout, turned);
  for (const [place, stored] of Object.entries(storage))
    if (place.startsWith("directory")) await restore(place, stored);
  await restore("registry/orders", registry);

  const rollout = async () => (await api("GET /v1/graphs/orders")).rollout;
  await eventually(rollout).toMatchObject({
    status: "running",
    periods: [stageStartedAt],
    totals: { latest: { ended: 1, failed: 0, held: 1 } },
  });
  expect((await dump("registry/orders")).kv.record.format).toBe(2);
  expect((await dump("directory/0")).tables.format).toEqual([[2]]);

  // The held thread's new outcome takes the place of the one that was stored in format 1.
  await restore("thread/held", storage["thread/held"]);
  const [wait] = seen.threads.held.view.waits;
  await api("POST /v1/threads/held/resolve", { wait: wait.id, outcome: "retry" });
  const completed = async () => (await api("GET /v1/threads?status=completed")).items;
  await eventually(completed).toHaveLength(2);
  // A change of policy makes the Registry look at once.
  await api("PUT /v1/graphs/orders/policy", { requireEval: false });
  await eventually(rollout).toMatchObject({ totals: { latest: { ended: 2, failed: 0, held: 0 } } });
});
