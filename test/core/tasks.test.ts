import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import {
  $,
  chain,
  doc,
  inTurn,
  note,
  outcome,
  run,
  set,
  slowly,
  task,
  throwing,
  wait,
} from "../support/documents.ts";

const down = throwing(new Error("The shop is down."));

test("a handler sees its resolved with, frozen, and nothing else of the state", async () => {
  const document = chain({ a: task({ with: { list: $("items") } }) });
  const { world } = await run(document, {}, { input: { items: [1], text: "private" } });
  expect(world.calls[0].input).toEqual({ list: [1] });
  expect(() => world.calls[0].input.list.push(2)).toThrow(TypeError);
});

test("a handler that throws fails its own node, and the last checkpoint stays readable", async () => {
  const view = await outcome(chain({ a: note("a"), b: task() }), { b: down });
  expect(view).toMatchObject({ status: "failed", state: { log: ["a"] } });
  expect(view.error).toEqual({ code: "handler_error", message: "The shop is down.", node: "b" });
});

test.each([undefined, null, "text", Object.create(null)])("so does throwing %j", async (thrown) => {
  const { error } = await outcome(chain({ a: task() }), { a: throwing(thrown) });
  expect(error).toMatchObject({ code: "handler_error", node: "a" });
});

test("an error edge takes the failure, with its detail in into", async () => {
  const document = doc({ a: task({ into: "out" }), b: note("b") }, [
    "a > end",
    "a:error > b > end",
  ]);
  const out = { code: "handler_error", message: "The shop is down." };
  expect((await outcome(document, { a: down })).state).toMatchObject({ out, log: ["b"] });
});

test("edges are tried in order on the state after the step, and the first match wins", async () => {
  const document = doc({ a: set({ n: 5 }), big: note("big"), bigger: note("bigger") }, [
    { from: "a", when: { n: { $gt: 1 } }, to: "big" },
    { from: "a", when: { n: { $gt: 4 } }, to: "bigger" },
    "a > end",
    "big > end",
    "bigger > end",
  ]);
  expect((await outcome(document)).state.log).toEqual(["big"]);
});

describe("retries", () => {
  const retrying = (retry) => chain({ a: task({ retry }) });

  async function secondsOfAttempts(retry, handler) {
    const { world, thread } = await run(chain({ go: wait("go"), a: task({ retry }) }), {
      a: (...args) => {
        times.push(world.now.getTime());
        return handler(...args);
      },
    });
    const times = [];
    await thread.send({ name: "go" });
    await world.advance("1d");
    return times.map((time) => Math.round((time - times[0]) / 1000));
  }

  test("back off by the factor until the attempts are used up", async () => {
    const retry = { attempts: 4, delay: "10s", factor: 3 };
    expect(await secondsOfAttempts(retry, down)).toEqual([0, 10, 40, 130]);
  });

  test("are three by default, one and two seconds apart", async () => {
    expect(await secondsOfAttempts(undefined, down)).toEqual([0, 1, 3]);
  });

  test("follow a refusal only when it asks for one, and no sooner than it says", async () => {
    const later = throwing(new Refused("Busy.", { retryAfter: "1m" }));
    expect(await secondsOfAttempts({ attempts: 2 }, inTurn(later, down))).toEqual([0, 60, 61]);
    expect(await secondsOfAttempts({ attempts: 1 }, later)).toEqual([0]);
    expect(await secondsOfAttempts({ attempts: 2 }, throwing(new Refused("No.")))).toEqual([0]);
  });

  test("are not used up by a stated delay, until such delays have gone on for 15 minutes", async () => {
    const later = throwing(new Refused("Busy.", { retryAfter: "5m" }));
    expect(await secondsOfAttempts({ attempts: 2 }, later)).toEqual([0, 300, 600, 900, 1200]);
  });

  test("count as running, keep their back-off through a restart, and make one step", async () => {
    const a = inTurn(down, () => null);
    const { world, thread, called } = await run(retrying({ delay: "1h" }), { a });
    await world.advance("59m");
    await world.restart();
    expect([(await thread.read()).status, called()]).toEqual(["running", ["a"]]);
    await world.advance("2m");
    expect(await thread.history()).toMatchObject([{ exit: "completed", attempts: 2 }]);
  });

  test("are not spent on a result that is invalid", async () => {
    const { thread, called } = await run(retrying({ attempts: 3 }), { a: () => ({ n: 1 }) });
    expect([(await thread.read()).status, called()]).toEqual(["failed", ["a"]]);
  });
});

describe("a timeout", () => {
  test("aborts the handler and fails its node", async () => {
    const signals = [];
    const a = (_, { signal, hang }) => signals.push(signal) && hang();
    const { world, thread } = await run(chain({ a: task({ timeout: "30s" }) }), { a });
    await world.advance("29s");
    expect(signals[0].aborted).toBe(false);
    await world.advance("2s");
    expect(signals[0].aborted).toBe(true);
    expect((await thread.read()).error).toMatchObject({ code: "timeout", node: "a" });
  });

  test("leaves no way in for the late result of that attempt", async () => {
    const document = chain({ a: task({ timeout: "30s", retry: {}, writes: ["text"] }) });
    const a = inTurn(slowly("35s", { text: "late" }), slowly("20s", { text: "second" }));
    const { world, thread } = await run(document, { a });
    await world.advance("1h");
    expect((await thread.read()).state.text).toBe("second");
  });
});

describe("a named exit", () => {
  const review = task({ exits: ["blocked", "rejected"], writes: ["n"], into: "out" });
  const leaving = ($exit, ...edges) =>
    outcome(doc({ review }, ["review > end", ...edges]), {
      review: () => ({ $exit, $reason: "No tests.", n: 1 }),
    });

  test("follows its own edge, with its writes and its reason", async () => {
    expect(await leaving("blocked", "review:blocked > end")).toMatchObject({
      verdict: "passed",
      state: { n: 1, out: { code: "blocked", message: "No tests." } },
    });
  });

  test("with no edge fails the flow and writes nothing", async () => {
    const error = { code: "blocked", message: "No tests.", node: "review" };
    expect(await leaving("blocked")).toMatchObject({ error, state: { n: 0 } });
  });

  test("called rejected, with no edge, ends the flow with that verdict", async () => {
    expect(await leaving("rejected")).toMatchObject({ status: "completed", verdict: "rejected" });
  });

  test("that the node does not declare is an invalid result", async () => {
    const { error } = await leaving("approved");
    expect(error).toMatchObject({
      code: "invalid_write",
      message: expect.stringContaining("approved"),
    });
  });
});
