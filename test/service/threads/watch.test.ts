import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { liveEvents } from "../../../src/service/threads/live-events.ts";
import { watch } from "../../../src/service/threads/watch.ts";

const pauses = [];
beforeEach(() => {
  pauses.length = 0;
  vi.spyOn(timers, "setTimeout").mockImplementation(async (ms) => void pauses.push(ms));
  syncBuiltinESMExports();
  return () => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  };
});

test("a watcher of a waiting thread looks less and less often, and then stops", async () => {
  const still = async () => ({ items: [], next: null, status: "waiting" });
  const heard = (await Array.fromAsync(watch(still, "id", 0))).filter(Boolean);
  expect(heard.map(({ event }) => event)).toEqual(["status", "end"]);
  // An object hibernates after ten idle seconds.
  expect([pauses[0], pauses.at(-1), pauses.length]).toEqual([100, 15_000, 43]);
});

const running = { items: [], next: null, status: "running" };
/** Gives each of these in turn, throws those that are errors, and stays with the last. */
const looks =
  (...replies) =>
  async () => {
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    if (reply instanceof Error) throw reply;
    return reply;
  };

test("a watcher outlasts a reset of the thread's object", async () => {
  const invoke = looks(running, new Error("Reset."), { ...running, status: "completed" });
  const heard = await Array.fromAsync(watch(invoke, "id", 0));
  expect(heard.at(-1)).toEqual({ event: "end", data: { status: "completed" } });
});

test("while storage keeps failing, a watcher throws and a stream closes, to be resumed", async () => {
  const failing = () => looks(running, new Error("Storage is unavailable."));
  await expect(Array.fromAsync(watch(failing(), "id", 0))).rejects.toThrow("Storage");
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const text = await new Response(await liveEvents(failing(), "id", "0")).text();
  expect(text).toBe('id: 0\nevent: status\ndata: {"status":"running"}\n\n:\n\n');
  expect(logged).toHaveBeenCalledWith(expect.objectContaining({ event: "watch_failed" }));
});
