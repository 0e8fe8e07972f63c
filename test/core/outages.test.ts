// An outage is not a reason to undo, and `commit` makes finished effects final.
import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import { moved, waitsOf } from "../history/support.ts";
import {
  chain,
  doc,
  found,
  gate,
  inTurn,
  map,
  parallel,
  pay,
  run,
  send,
  set,
  slowly,
  subgraph,
  task,
  throwing,
  undo,
  wait,
} from "../support/documents.ts";

const down = throwing(new Error("Down."));
const refuses = throwing(new Refused("No."));
const book = (more) => send({ undo, ...more });
const undos = (called) => called().filter((node) => node.endsWith(".undo"));
const statusOf = async (thread) => (await thread.read()).status;

describe("a node that runs out of attempts", () => {
  const order = chain({ charge: book(), ship: task({ timeout: "5s" }) });

  test.for([
    ["an error", down],
    ["a timeout", (_, { hang }) => hang()],
    ["a request to come back later", throwing(new Refused("Busy.", { retryAfter: "1s" }))],
  ])("on %s holds the thread, and a retry goes on", async ([, fault]) => {
    const { world, thread, called } = await run(order, { ship: inTurn(fault, () => null) });
    await world.advance("1h");
    expect([await statusOf(thread), await waitsOf(thread)]).toEqual(["held", ["outage@ship"]]);
    await world.restart();
    await thread.retry();
    expect([await statusOf(thread), called()]).toEqual(["completed", ["charge", "ship", "ship"]]);
    expect(await thread.replay()).toEqual({ same: true });
  });

  test("is undone by a cancel, and is not for resolving", async () => {
    const { thread, called } = await run(order, { ship: down });
    await expect(
      thread.resolve({ wait: (await thread.read()).waits[0].id, outcome: "applied" }),
    ).rejects.toThrow("Retry the thread");
    await thread.cancel();
    expect([await statusOf(thread), undos(called)]).toEqual(["cancelled", ["charge.undo"]]);
  });

  test("can be moved to a mended version", async () => {
    const { thread } = await run(order, { ship: down });
    await moved(thread, chain({ charge: book(), post: set({}) }), { nodes: { ship: "post" } });
    expect(await statusOf(thread)).toBe("completed");
  });

  test("sends a throttled effect again under its first key", async () => {
    const busy = throwing(new Refused("Busy.", { retryAfter: "1s" }));
    const document = chain({ charge: book(), label: send({ retry: { attempts: 1 } }) });
    const { world, thread } = await run(document, { label: inTurn(busy, () => null) });
    await thread.retry();
    expect(world.calls.slice(1).map(({ key }) => key)).toEqual(Array(2).fill(world.calls[1].key));
  });

  test.for([
    ["retry", "1h", "completed"],
    ["retry", "25h", "held"],
    ["hold", "1h", "held"],
  ])(
    "in doubt, with onUnknown %s, after %s is %s by a retry",
    async ([onUnknown, lapse, status]) => {
      const document = chain({ charge: send({ onUnknown, retry: { attempts: 1 } }) });
      const { world, thread } = await run(document, { charge: inTurn(down, () => null) });
      await world.advance(lapse);
      await thread.retry().catch((error) => expect(error.code).toBe("cannot_retry"));
      expect(await statusOf(thread)).toBe(status);
    },
  );

  const fork = (join, edges = [], a = wait("go")) =>
    doc({ charge: book(), fork: parallel(["a", "ship"], join), a, ship: task() }, [
      "charge > fork > end",
      "a > join",
      "ship > join",
      ...edges,
    ]);
  const inner = (nodes, edges = []) =>
    doc({ charge: book(), sub: subgraph(chain(nodes)) }, ["charge > sub > end", ...edges]);

  test.for([
    ["with nothing to undo", chain({ mail: send(), ship: task() }), "failed"],
    [
      "with an edge for error",
      doc({ charge: book(), ship: task() }, ["charge > ship > end", "ship:error > end"]),
      "completed",
    ],
    ["in a lane that the join needs", fork({}), "held"],
    ["in a lane that the join can do without", fork({ policy: "first_success" }), "waiting"],
    ["in a lane whose unmet join has an edge", fork({}, ["fork:unmet > end"]), "completed"],
    [
      "beside a payment in flight that an unmet join would undo",
      fork({}, ["fork:unmet > end"], book()),
      "held",
    ],
    ["in a subgraph", inner({ ship: task() }), "held"],
    [
      "in a subgraph with an edge for error",
      inner({ ship: task() }, ["sub:error > end"]),
      "completed",
    ],
    [
      "in such a subgraph, after a payment of its own",
      inner({ fee: book(), ship: task() }, ["sub:error > end"]),
      "held",
    ],
    ["after a commit", chain({ charge: book(), ship: task({ commit: true }) }), "failed"],
  ])("%s undoes nothing", async ([, document, status]) => {
    const work = (input, context) => {
      if (context.node.endsWith("ship")) throw new Error("Down.");
      return context.node === "a" ? slowly("1s")(input, context) : null;
    };
    const { world, thread, called } = await run(document, { work });
    await world.advance("1m");
    expect([await statusOf(thread), undos(called)]).toEqual([status, []]);
    expect(await thread.replay()).toEqual({ same: true });
  });
});

describe("commit", () => {
  const order = (last) =>
    chain({ charge: book(), done: set({}, { commit: true }), label: book(), last });

  test("a failure undoes only what came after it", async () => {
    const { thread, called } = await run(order(task()), { last: refuses });
    expect(undos(called)).toEqual(["label.undo"]);
    const { effects } = await thread.record();
    expect(effects.map(({ committed }) => committed)).toEqual([true, undefined, undefined]);
  });

  test("and so does a cancel, after a crash", async () => {
    const { world, thread, called } = await run(order(wait("go")));
    await world.restart();
    await thread.cancel();
    expect(undos(called)).toEqual(["label.undo"]);
  });

  test("in a lane, it leaves the effects of other flows to be undone", async () => {
    const nodes = {
      charge: book(),
      each: map("fee"),
      fee: book(),
      done: set({}, { commit: true }),
      last: task(),
    };
    const document = doc(nodes, ["charge > each > last > end", "fee > done > join"]);
    const { called } = await run(document, { last: refuses }, { input: { items: [1, 2] } });
    expect(undos(called)).toEqual(["charge.undo"]);
  });

  test("is refused after a destructive effect in a lane that a join may drop", () => {
    const racing = (commit) =>
      doc(
        {
          race: parallel(["g", "w"], { policy: "any" }),
          g: gate("p"),
          p: pay({ undo }),
          c: wait("go", { commit }),
          w: wait("w"),
        },
        ["race > end", "g > p > c > join", "w > join"],
      );
    expect([found(racing(false)), found(racing(true))]).toEqual([[], ["droppable_effect@p"]]);
  });
});
