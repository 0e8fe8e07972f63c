// GitHub and cron deliver once, so what is lost on the way to the thread is lost for good.
import { cron, webhook } from "edgeweave";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as workers from "#workers";
import { tick } from "../../src/triggers/cron.ts";
import { KEY, signed } from "./senders.ts";

const starts = { start: {}, input: () => ({}) };
const claim = { id: "thread", created: true };
const { raw, headers } = await signed("github");

function deliver(client) {
  const request = new Request("https://flows.test/", { method: "POST", headers, body: raw });
  return webhook.github({ secret: "KEY", ...starts }).receive("github", request, { KEY }, client);
}

function ring(client) {
  const schedule = "* * * * *";
  return tick({ often: cron(schedule, starts) }, { cron: schedule, scheduledTime: 0 }, client);
}

test("a schedule that could never fire is refused where it is written", () => {
  expect(() => cron("0 9 * MON", starts)).toThrow("needs five fields");
});

test("a delivery is kept alive until it is stored, in case its sender hangs up", async () => {
  const [storing, kept] = [Promise.withResolvers(), Promise.withResolvers()];
  const waitUntil = vi.spyOn(workers, "waitUntil");
  onTestFinished(() => waitUntil.mockRestore());
  waitUntil.mockImplementationOnce((work) => kept.resolve({ work }));
  void deliver({ start: () => storing.promise });
  const { work } = await kept.promise;
  expect(waitUntil).toHaveBeenCalledOnce();
  storing.resolve(claim);
  expect((await work).status).toBe(201);
});

describe.each([
  ["a delivery", deliver],
  ["a tick", ring],
])("%s whose call to its thread fails", (_, trigger) => {
  test.for([
    [{ retryable: true }, 1, ["fulfilled", 2]],
    [{ retryable: true }, 9, ["rejected", 4]],
    [{ retryable: true, overloaded: true }, 1, ["rejected", 1]],
    [{ remote: true }, 1, ["rejected", 1]],
  ])("as %j, %i times, is %j", async ([marks, times, expected]) => {
    const timers = vi.spyOn(globalThis, "setTimeout").mockImplementation((wake) => wake());
    onTestFinished(() => timers.mockRestore());
    let calls = 0;
    const start = async () =>
      ++calls > times ? claim : Promise.reject(Object.assign(new Error("Reset."), marks));
    const [{ status }] = await Promise.allSettled([trigger({ start })]);
    expect([status, calls]).toEqual(expected);
  });
});
