import { afterEach, expect, test, vi } from "vitest";
import { retryIfCutOff } from "../../src/cloudflare/retry.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test.for([
  [0, [0, 100, 500, 2100]],
  [0.5, [0, 125, 625, 2625]],
])("a call that is cut off is retried with jitter, here from %d", async ([random, expected]) => {
  vi.useFakeTimers({ now: 0 });
  vi.spyOn(Math, "random").mockReturnValue(random);
  const times = [];
  const result = retryIfCutOff(async () => {
    if (times.push(Date.now()) < 4) throw Object.assign(new Error("Reset."), { retryable: true });
    return "done";
  });
  await vi.runAllTimersAsync();
  expect([await result, times]).toEqual(["done", expected]);
});
