import { expect, test, vi } from "vitest";
import { watch } from "../../src/operations/watch.ts";

const pauses = vi.hoisted(() => []);
vi.mock("node:timers/promises", () => ({ setTimeout: async (ms) => void pauses.push(ms) }));

test("a watcher of a waiting thread looks less and less often, and then stops", async () => {
  const still = async () => ({ items: [], next: null, status: "waiting" });
  const heard = (await Array.fromAsync(watch(still, "id", 0))).filter(Boolean);
  expect(heard.map(({ event }) => event)).toEqual(["status", "end"]);
  // An object hibernates after ten idle seconds.
  expect([pauses[0], pauses.at(-1), pauses.length]).toEqual([100, 15_000, 43]);
});
