import { expect, onTestFinished, test, vi } from "vitest";
import {
  alarmOf,
  chain,
  eventually,
  publish,
  registryObject,
  ring,
  set,
  skipHours,
} from "./api.ts";
import { StaleKv } from "./stale-kv.ts";

test("a write that KV keeps refusing slows down to hours, and a new release tries it at once", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => vi.restoreAllMocks());
  const kv = new StaleKv();
  kv.down = true;
  const document = chain({ only: set({}) });
  const registry = registryObject(document.id);
  await publish(document);
  await eventually(() => kv.refused).not.toEqual([]);

  const minutesToNext = async () => ((await alarmOf(registry)) - Date.now()) / 60_000;
  for (const [hours, minutes] of [
    [1, 30],
    [100, 240],
  ]) {
    skipHours(hours);
    await ring(registry);
    await eventually(minutesToNext).toBeGreaterThanOrEqual(0.75 * minutes);
    expect(await minutesToNext()).toBeLessThan(minutes + 1);
  }

  kv.down = false;
  vi.useRealTimers();
  const version = await publish({ ...document, description: "Another." });
  await eventually(() => kv.latest(`1/version/${document.id}/${version}`)).not.toBeNull();
  await eventually(() => alarmOf(registry)).toBeNull();
  expect(kv.latest(`1/release/${document.id}`)).not.toBeNull();
});
