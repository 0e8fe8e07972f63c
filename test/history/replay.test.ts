import { Refused } from "edgeweave";
import { recordedCalls, replay } from "edgeweave/testing";
import { describe, expect, test } from "vitest";
import { agent, call, calls, llm, payTool, run as runAgent, search } from "../models/support.ts";
import {
  $,
  chain,
  doc,
  gate,
  inTurn,
  lanes,
  map,
  note,
  pay,
  run,
  slowly,
  task,
  throwing,
  wait,
} from "../support/documents.ts";
import { exported, publish, refusal, refused } from "./support.ts";

function reviewed({ draft = {}, least = 5, asking = {}, paying = {}, ending = "end" } = {}) {
  const nodes = {
    draft: task({
      writes: ["n"],
      with: { text: $("text") },
      retry: { attempts: 2, delay: "1s" },
      ...draft,
    }),
    gate: gate("pay", asking),
    pay: pay(paying),
  };
  const edges = [
    { from: "draft", when: { n: { $gte: least } }, to: "gate" },
    "draft > end!",
    `gate > pay > ${ending}`,
  ];
  return doc(nodes, edges);
}

async function played() {
  const draft = inTurn(throwing(new Error("Down.")), slowly("5s", { n: 7 }));
  const started = await run(reviewed(), { draft }, { input: { text: "Hi" } });
  await started.world.advance("1d");
  await started.thread.approve();
  return started;
}

describe("on another version", () => {
  test.each([
    [{ draft: { with: { words: $("text") } } }, 1, "draft", "input"],
    [{ draft: { timeout: "2s" } }, 1, "draft", "exit"],
    [{ draft: { retry: { attempts: 1 } } }, 1, "draft", "exit"],
    [{ draft: { writes: ["amount"] } }, 1, "draft", "exit"],
    [{ least: 9 }, 1, "draft", "edge"],
    [{ asking: { ask: [{ to: ["user:other"] }] } }, 2, "gate", "exit"],
    [{ asking: { ask: [{ to: ["user:ann"], within: "1h" }] } }, 2, "gate", "exit"],
    [{ paying: { with: { cents: $("amount") } } }, 2, "gate", "input"],
    [{ ending: "end!" }, 3, "pay", "edge"],
  ])("%j parts ways at step %i", async (change, step, node, what) => {
    const { world, thread } = await played();
    const before = world.calls.length;
    const found = await thread.replay({ version: publish(reviewed(change)) });
    expect(found).toMatchObject({ same: false, divergence: { step, node, what } });
    expect(replay(await exported(thread), reviewed(change))).toEqual(found);
    expect(world.calls.length).toBe(before);
  });

  test("a change that this thread would not have noticed is no divergence", async () => {
    const { thread } = await played();
    const version = publish(
      reviewed({ least: 6, draft: { timeout: "9s", converge: { progress: "n" } } }),
    );
    expect(await thread.replay({ version })).toEqual({ same: true });
  });

  test.each([
    [{ paying: { with: { cents: $("amount") } } }, "input"],
    [{ asking: { autoApprove: { n: 7 } } }, "exit"],
  ])("%j shows at an approval that is still open", async (change, what) => {
    const { thread } = await run(reviewed(), { draft: () => ({ n: 7 }) });
    const { divergence } = await thread.replay({ version: publish(reviewed(change)) });
    expect(divergence).toMatchObject({ step: 2, node: "gate", what });
  });

  test("a join that would close sooner stops the lane that it did wait for", async () => {
    const race = (policy) => lanes({ a: task(), b: task() }, { policy });
    const { world, thread } = await run(race("all"), { b: slowly("1s", null) });
    await world.advance("1s");
    const { divergence } = await thread.replay({ version: publish(race("any")) });
    expect(divergence).toMatchObject({ step: 2, node: "b", what: "exit" });
  });

  test("a migrated thread is compared from its migration on", async () => {
    const ending = (entry) => chain({ a: note(entry), w: wait("go"), z: note(entry) });
    const { thread } = await run(ending("old"));
    await thread.migrate({ version: publish(ending("new")) });
    await thread.send({ name: "go" });
    expect(replay(await exported(thread), ending("new"))).toEqual({ same: true });
    expect(replay(await exported(thread), ending("old")).divergence).toMatchObject({
      step: 3,
      node: "z",
    });
  });

  test("another graph is refused", async () => {
    const file = await exported((await played()).thread);
    expect(() => replay(file, { ...reviewed(), id: "other" })).toThrow("another graph");
  });
});

test("a map whose queue a restart has put in another order replays the same", async () => {
  const nodes = { each: map("gate", { concurrency: 1 }), gate: gate(undefined), a: task() };
  const document = doc(nodes, ["each > end", "gate > a > join"]);
  const { world, thread } = await run(
    document,
    { a: slowly("1s", null) },
    { input: { items: [1, 2, 3] } },
  );
  for (const at of (await thread.approvals()).reverse()) await thread.approve({ at });
  await world.restart();
  await world.advance("3s");
  expect([(await thread.read()).status, await thread.replay()]).toEqual([
    "completed",
    { same: true },
  ]);
});

describe("with models", () => {
  const tools = { search, pay: payTool() };
  const finding = (_, n) => calls(call("search", { query: `page ${n}` }));
  test.each([
    [
      "tools",
      agent({ tools }),
      [calls(call("search", { query: "a" }), call("pay", { amount: 5 })), "Done"],
    ],
    ["an agent's budget", agent({ tools, budget: { tokens: 300 } }), finding],
    ["a graph's budget", agent({ tools }, {}, { budget: { tokens: 300 } }), finding],
    [
      "a repair",
      llm({ writes: ["answer", "problem"] }),
      ["Not JSON", '{"answer": "a", "problem": {"code": "b", "message": "c"}}'],
    ],
  ])("a thread with %s replays the same", async (_, built, script) => {
    const { thread, cues, waits } = await runAgent(built, script);
    if (waits.length > 0) await thread.approve();
    const asked = cues.length;
    expect(replay(await exported(thread), built)).toEqual({ same: true });
    expect([asked > 1, cues.length]).toEqual([true, asked]);
  });

  test("a changed prompt is another input", async () => {
    const { thread } = await runAgent(llm(), ["Hi"]);
    const { divergence } = await thread.replay({ version: llm({ prompt: "Please: {{task}}" }) });
    expect(divergence).toMatchObject({ step: 1, what: "input" });
  });
});

describe("an exported file", () => {
  test("reads the same after an editor has saved it", async () => {
    const file = await exported((await played()).thread);
    expect(replay(`\uFEFF${file.replaceAll("\n", "\r\n")}\r\n`)).toEqual({ same: true });
  });

  test("that is cut short, or is something else, is refused by name", async () => {
    const file = await exported((await played()).thread);
    for (const text of [
      "",
      "{}",
      "null",
      "[1]\n[2]\n[3]",
      file.slice(0, -9),
      file.replace("Go ahead?", "Edited"),
    ])
      expect(await refusal((async () => replay(text))())).toMatchObject(
        refused("invalid_request", "not a whole exported thread"),
      );
    expect(() => replay(file.replace('"format":2', '"format":3'))).toThrow(/format/);
  });

  test("tells what each handler was given and answered", async () => {
    const nodes = {
      a: task({ with: $("text"), writes: ["n"], exits: ["blocked"], into: "out" }),
      b: task(),
    };
    const handlers = {
      a: slowly("2s", { n: 1, $exit: "blocked", $reason: "Why" }),
      b: throwing(new Refused("No.")),
    };
    const { world, thread } = await run(doc(nodes, ["a > end", "a:blocked > b > end"]), handlers, {
      input: { text: "Hi" },
    });
    await world.advance("2s");
    expect(recordedCalls(await exported(thread))).toEqual({
      input: { text: "Hi" },
      calls: [
        {
          node: "a",
          handler: "work",
          input: "Hi",
          output: { n: 1, $exit: "blocked", $reason: "Why" },
          durationMs: 2000,
        },
      ],
    });
  });
});
