import { tracing } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { logger } from "../../src/cloudflare/thread/telemetry.ts";
import { chain, run, set } from "./api.ts";

function spy(object, name) {
  const watched = vi.spyOn(object, name);
  onTestFinished(() => watched.mockRestore());
  return watched;
}

test("a failure is logged as one object, with sensitive values masked", async () => {
  const warn = spy(console, "warn");
  const check = { kind: "task", handler: "set", with: { $state: "reply" }, exits: ["declined"] };
  const { id, graph, version } = await run(
    { ...chain({ check }, { card: { type: "string" }, reply: {} }), sensitive: ["card"] },
    { card: "4242 4242", reply: { $exit: "declined", $reason: "Card 4242 4242 has expired." } },
  );
  expect(warn.mock.calls).toEqual([
    [
      {
        event: "thread_failed",
        thread: id,
        graph,
        version,
        node: "check",
        code: "declined",
        error: "Card [masked] has expired.",
      },
    ],
  ]);
});

test("starts and ends are logged only when asked for", () => {
  const log = spy(console, "log");
  const thread = {
    secrets: new Set(),
    id: "t",
    version: "v",
    counts: { steps: 2 },
    live: { graph: { document: { id: "g" } } },
  };
  const facts = [
    { type: "opened", flow: 0, input: {} },
    { type: "finished", end: { status: "completed", verdict: "passed" } },
  ];
  logger({})(thread, facts);
  logger({ EDGEWEAVE_LOG: "all" })(thread, facts);
  const about = { thread: "t", graph: "g", version: "v" };
  expect(log.mock.calls.flat()).toEqual([
    { event: "thread_started", ...about },
    { event: "thread_completed", ...about, verdict: "passed", steps: 2 },
  ]);
});

test("in a traced alarm, each handler runs in a span of its own", async () => {
  // A stand-in for sampling, which the local runtime does not do. The spans themselves are the runtime's.
  spy(tracing, "getActiveSpan").mockReturnValue({ isTraced: true });
  const entered = spy(tracing, "enterSpan");
  expect((await run(chain({ a: set({}), b: set({}) }))).status).toBe("completed");
  expect(entered.mock.calls.map(([name]) => name)).toEqual(["edgeweave a", "edgeweave b"]);
});
