import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import {
  $,
  chain,
  doc,
  gate,
  inTurn,
  map,
  note,
  parallel,
  run,
  set,
  sleep,
  subgraph,
  task,
  throwing,
  wait,
} from "../support/documents.ts";
import { calledBy, publish, refusal, refused, stepAt, waitsOf } from "./support.ts";

const scored = (least) =>
  doc({ draft: task({ writes: ["n"] }), sent: note("sent"), redo: note("redo") }, [
    { from: "draft", when: { n: { $gte: least } }, to: "sent" },
    "draft > redo > end",
    "sent > end",
  ]);
const drafts = { draft: () => ({ n: 7 }) };
const stateOf = async (thread) => (await (await thread).read()).state;

describe("where it starts", () => {
  test("the step's edge is chosen afresh, with the edits or by another version", async () => {
    const { world, thread } = await run(scored(5), drafts);
    const edited = await thread.fork({ step: 1, set: { n: 2 } });
    const stricter = await thread.fork({ step: 1, version: publish(scored(9)) });
    expect(await edited.read()).toMatchObject({
      status: "completed",
      state: { n: 2, log: ["redo"] },
      parent: { id: thread.id, step: 1, effects: "reuse" },
      steps: 1,
    });
    expect(await stateOf(stricter)).toMatchObject({ n: 7, log: ["redo"] });
    expect(await stateOf(thread)).toMatchObject({ n: 7, log: ["sent"] });
    expect(calledBy(world, stricter)).toEqual(["redo"]);
  });

  test("step 0 is the start, and the last step is the end", async () => {
    const { thread } = await run(scored(5), drafts, { input: { text: "in" } });
    const [first, last] = [await thread.fork({ step: 0 }), await thread.fork({ step: 2 })];
    expect([await first.path(), await last.path()]).toEqual([["draft", "sent"], []]);
    expect(await last.read()).toMatchObject({ verdict: "passed", state: await stateOf(first) });
  });

  test("a step that failed its flow is tried again, within the same budget and visits", async () => {
    const document = chain({ a: note("a"), b: task({ maxVisits: 1 }) }, { budget: { steps: 2 } });
    const { thread } = await run(document, { b: inTurn(throwing(new Error("Down.")), () => null) });
    const fork = await thread.fork({ step: 2 });
    expect([(await thread.read()).status, (await fork.read()).status]).toEqual([
      "failed",
      "completed",
    ]);
  });

  test("a step whose condition lacked a value needs that value", async () => {
    const edges = [{ from: "a", when: { out: 1 }, to: "end" }, "a > end!"];
    const { thread } = await run(doc({ a: note("a") }, edges));
    expect(await refusal(thread.fork({ step: 1 }))).toMatchObject(refused("does_not_fit", '"out"'));
    expect((await (await thread.fork({ step: 1, set: { out: 1 } })).read()).verdict).toBe("passed");
  });

  test("time goes on from the step, however long ago it was", async () => {
    const document = chain(
      { a: sleep("1h"), b: sleep("1h"), c: note("c") },
      { budget: { within: "3h" } },
    );
    const { world, thread } = await run(document);
    await world.advance("30d");
    const fork = await thread.fork({ step: 1 });
    await world.advance("1h");
    expect(await fork.read()).toMatchObject({ status: "completed", state: { log: ["c"] } });
  });

  test("it outlives its parent, and a restart", async () => {
    const { world, thread } = await run(chain({ a: note("a"), w: wait("go"), b: note("b") }));
    const fork = await thread.fork({ step: 1 });
    await thread.delete();
    await world.restart();
    await fork.send({ name: "go" });
    expect((await stateOf(fork)).log).toEqual(["a", "b"]);
    expect(await fork.replay()).toEqual({ same: true });
    expect((await stateOf(fork.fork({ step: 1, set: { log: [] } }))).log).toEqual(["b"]);
  });

  test("under an id of your own, the same fork again changes nothing", async () => {
    const { thread } = await run(scored(5), drafts);
    const again = async (set) => (await thread.fork({ step: 1, id: "mine", set })).created;
    expect([await again({ n: 1 }), await again({ n: 1 })]).toEqual([true, false]);
    expect((await refusal(again({ n: 2 }))).code).toBe("id_taken");
  });
});

describe("inside lanes", () => {
  const seeing = set({ log: [{ $text: "{{item}} {{text}}" }] });
  const mapped = doc({ each: map("a"), a: set({}), b: seeing }, ["each > end", "a > b > join"]);

  test("an edit of a map's item is that item's alone, and the list stays", async () => {
    const { thread } = await run(mapped, {}, { input: { items: ["x", "y"] } });
    const step = await stepAt(thread, "a", 1);
    expect((await stateOf(thread.fork({ step, set: { item: "z" } }))).log).toEqual(["x ", "z "]);
    expect(await refusal(thread.fork({ step, set: { items: [] } }))).toMatchObject(
      refused("does_not_fit", '"items" cannot change'),
    );
  });

  test("an edit overrides what the lane and those before it wrote", async () => {
    const nodes = {
      both: parallel(["a", { start: "b", after: ["a"] }]),
      a: set({ text: "a" }),
      b: set({}),
      c: set({ out: $("text") }),
    };
    const { thread } = await run(doc(nodes, ["both > end", "a > join", "b > c > join"]));
    const fork = thread.fork({ step: await stepAt(thread, "b"), set: { text: "mine" } });
    expect(await stateOf(fork)).toMatchObject({ text: "mine", out: "mine" });
  });

  test("in a subgraph, an edit is of the subgraph's state", async () => {
    const inner = chain({ a: set({}), b: set({ out: $("text") }) });
    const { thread } = await run(chain({ sub: subgraph(inner, { returns: { out: "out" } }) }));
    const fork = thread.fork({ step: 1, set: { text: "inner" } });
    expect(await stateOf(fork)).toMatchObject({ text: "", out: "inner" });
  });

  test("a lane's writes are counted once against a bound", async () => {
    const nodes = { both: parallel(["a"]), a: set({ n: 6 }), w: wait("go") };
    const bounded = {
      fields: { n: { type: "number", default: 0, maximum: 10 } },
      reducers: { n: "add" },
    };
    const { thread } = await run(doc(nodes, ["both > end", "a > w > join"], bounded));
    const fork = await thread.fork({ step: 1 });
    await fork.send({ name: "go" });
    expect((await stateOf(fork)).n).toBe(6);
  });
});

describe("events", () => {
  test("one that the step took is gone, and one that was waiting is kept", async () => {
    const waits = {
      z: sleep("1s"),
      a: wait("go", { into: "n" }),
      b: wait("go", { into: "amount" }),
      c: wait("go"),
    };
    const { world, thread } = await run(chain(waits));
    for (const data of [1, 2]) await thread.send({ name: "go", data });
    await world.advance("1s");
    const fork = await thread.fork({ step: 2 });
    expect(await stateOf(fork)).toMatchObject({ n: 1, amount: 2 });
    expect(await waitsOf(fork)).toEqual(["wait@c"]);
  });

  test("one that a forgotten step took is there again", async () => {
    const nodes = { gate: gate("work"), w: wait("go", { into: "text" }), work: task() };
    const { thread } = await run(chain(nodes), { work: throwing(new Refused("No.")) });
    await thread.approve();
    await thread.send({ name: "go", id: "once", data: "sent once" });
    const fork = await thread.fork({ step: 2 });
    await fork.approve();
    expect(await fork.path()).toEqual(["gate", "w", "work"]);
    expect((await stateOf(fork)).text).toBe("sent once");
  });
});

test.each([
  [{ step: 3 }, "unknown_step", "no step 3"],
  [{ step: -1 }, "invalid_request", "step"],
  [{ step: 1.5 }, "invalid_request", "step"],
  [undefined, "invalid_request", "step"],
  [{ step: 1, sets: {} }, "invalid_request", "sets"],
  [{ step: 1, set: [] }, "invalid_request", "set"],
  [{ step: 1, set: { n: "seven" } }, "invalid_edit", '"n" does not fit'],
  [{ step: 1, set: { nope: 1 } }, "invalid_edit", 'no field "nope"'],
  [{ step: 1, set: JSON.parse('{"__proto__": {}}') }, "invalid_edit", "__proto__"],
  [{ step: 1, set: { out: new Date() } }, "invalid_value", "set.out"],
  [{ step: 1, version: null }, "invalid_request", "version"],
  [{ step: 1, version: scored(9) }, "invalid_request", "version"],
  [{ step: 1, version: "0".repeat(64) }, "unknown_version", "000"],
  [{ step: 1, version: publish(chain({ other: note("x") })) }, "does_not_fit", 'no node "draft"'],
])("%j is refused by name, and makes no thread", async (request, code, words) => {
  const { thread } = await run(scored(5), drafts);
  const fork = thread.fork(request && { ...request, id: "fork" });
  expect(await refusal(fork)).toMatchObject(refused(code, words));
  expect((await thread.fork({ step: 0, id: "fork" })).created).toBe(true);
});
