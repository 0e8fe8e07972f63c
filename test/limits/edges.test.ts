// Each limit, at its value and one past it.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { addToHistory } from "../../src/cloudflare/registry/history.ts";
import { planSchema } from "../../src/evals/search.ts";
import { settingsSchema } from "../../src/evals/suite.ts";
import { parse } from "../../src/graph/issues.ts";
import { limits } from "../../src/limits.ts";
import * as requests from "../../src/operations/requests.ts";
import {
  evalRequest,
  inUseRequest,
  noteRequest,
  rolloutRequest,
} from "../../src/releases/requests.ts";
import { summaryOf } from "../../src/views/summary.ts";
import {
  $,
  ann,
  chain,
  doc,
  findings,
  gate,
  map,
  outcome,
  run,
  set,
  sleep,
  subgraph,
  task,
  wait,
} from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

const MIB = 2 ** 20;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, make, prefix = "n") =>
  Object.fromEntries(times(count, (index) => [prefix + index, make(index)]));
const nested = (levels, wrap, inner) => times(levels, () => 0).reduce((part) => wrap(part), inner);
const valuesIn = (value) =>
  (typeof value === "object" && value ? Object.values(value) : []).reduce(
    (sum, part) => sum + valuesIn(part),
    1,
  );

const one = (node, more) => chain({ a: node }, more);
const typed = (x) => one(task(), { fields: { x } });
const people = (count) => times(count, (index) => `user:${index}`);
const version = "0".repeat(64);

describe("a document", () => {
  const bare = valuesIn(JSON.parse(JSON.stringify(one(task({ with: [] })))));
  const maps = (levels) =>
    doc({ ...named(levels, (index) => map(`n${index + 1}`)), [`n${levels}`]: task() }, [
      "n0 > end",
      ...times(levels, (index) => `n${index + 1} > join`),
    ]);

  test.each([
    ["nodes", (n) => chain(named(n, () => task())), "2000"],
    ["documentValues", (n) => one(task({ with: times(n - bare, () => 0) })), "200000 values"],
    ["nesting", (n) => one(task({ with: nested(n - 3, (part) => [part], 0) })), "64 levels"],
    ["nesting", (n) => nested(n, (inner) => one(subgraph(inner)), one(task())), "64 levels"],
    ["nesting", maps, "64 levels"],
    ["nesting", (n) => one(task({ with: $(`out${".a".repeat(n - 1)}`) })), "64 levels"],
    ["schemaNesting", (n) => typed(nested(n - 1, (part) => ({ not: part }), {})), "32 schemas"],
    ["patternLength", (n) => typed({ pattern: "a".repeat(n) }), "2000 characters"],
    ["patternPlaces", (n) => typed({ pattern: `a{${n - 2}}` }), "10000 places"],
    ["nameLength", (n) => chain({ ["a".repeat(n)]: task() }), "64"],
    ["idLength", (n) => one(task(), { owner: "a".repeat(n) }), "200"],
    ["steps", (steps) => one(task(), { budget: { steps } }), "1000000"],
    ["attempts", (attempts) => one(task({ retry: { attempts } })), "100"],
    ["timeoutMs", (n) => one(task({ timeout: `${n}ms` })), "900s"],
    ["backoffMs", (n) => one(task({ retry: { delay: `${n}ms` } })), "86400s"],
    ["durationMs", (n) => one(sleep(`${n}ms`)), "315360000s"],
    ["recipients", (n) => one(gate(undefined, { ask: [{ to: people(n) }] })), "100"],
    [
      "sensitivePaths",
      (n) => one(task(), { sensitive: times(n, (index) => `out.a${index}`) }),
      "100",
    ],
    ["labels", (n) => one(task(), { labels: named(n, () => "text") }), "8 labels"],
  ])("at `%s` passes, and past it is refused (%#)", (name, make, words) => {
    expect(findings(make(limits[name]))).toEqual([]);
    expect(findings(make(limits[name] + 1))[0]?.message).toContain(words);
  });

  test("has its findings listed up to the limit, and is then told that there are more", () => {
    const last = (n) =>
      findings(one(task(), { input: times(n, (index) => `x${index}`) })).slice(limits.findings - 1);
    expect([last(limits.findings), last(limits.findings + 1)]).toMatchObject([
      [{ code: "unknown_field" }],
      [{ code: "unknown_field" }, { message: expect.stringContaining("over 2000 findings") }],
    ]);
  });
});

test.each([
  ["idLength", requests.startRequest, (n) => ({ graph: "a", id: "a".repeat(n) })],
  [
    "commentLength",
    requests.decisionRequest,
    (n) => ({ approved: true, by: ann, hash: "", comment: "a".repeat(n) }),
  ],
  ["commentLength", noteRequest, (n) => ({ note: "a".repeat(n) })],
  ["idLength", evalRequest, (n) => ({ passed: true, suite: "a".repeat(n) })],
  ["pageItems", requests.pageRequest, (limit) => ({ limit })],
  ["pageItems", requests.threadsRequest, (limit) => ({ limit })],
  ["bulkItems", requests.bulkRequest, (limit) => ({ graph: "a", limit })],
  ["readWaitMs", requests.readRequest, (n) => ({ wait: `${n}ms` })],
  ["nodes", requests.migrateRequest, (n) => ({ version, nodes: named(n, () => "a") })],
  ["evalConcurrency", settingsSchema, (concurrency) => ({ concurrency })],
  ["variations", planSchema, (n) => ({ vary: times(n, () => ({ kind: "serial", node: "a" })) })],
  ["proposals", planSchema, (candidates) => ({ budget: { candidates } })],
  ["nodes", inUseRequest, (n) => ({ bundled: named(n, () => version) })],
  ["rolloutStages", rolloutRequest, (n) => ({ version, stages: times(n, (index) => index + 1) })],
])("a request at `%s` is read, and past it is refused (%#)", (name, schema, make) => {
  const limit = limits[name];
  expect(schema.safeParse(make(limit)).error).toBeUndefined();
  expect(() => parse(schema, make(limit + 1), "invalid_request")).toThrow(
    String(name.endsWith("Ms") ? limit / 1000 : limit),
  );
});

describe("a thread", () => {
  const returning = (out, x = {}) =>
    outcome(one(task({ writes: ["x"] }), { fields: { x } }), { work: () => ({ x: out }) });
  const loop = (node, visits, more) =>
    doc({ a: { ...node, maxVisits: visits } }, ["a > a", "a:exhausted > end"], more);
  const each = doc({ m: map("a", { join: { policy: "any" } }), a: task() }, [
    "m > end",
    "a > join",
  ]);

  test.each([
    ["resultBytes", (n) => returning("a".repeat(n - '{"x":""}'.length)), "too_large", "4 MiB"],
    [
      "resultBytes",
      (n) => returning("é".repeat(MIB) + "a".repeat(n - 2 * MIB - '{"x":""}'.length)),
      "too_large",
      "4 MiB",
    ],
    ["nesting", (n) => returning(nested(n - 1, (part) => [part], 0)), "too_deep", "64 levels"],
    ["containers", (n) => returning(times(n - 2, () => ({}))), "too_large", "250000 objects"],
    [
      "formatLength",
      (n) => returning(`a:${"a".repeat(n - 2)}`, { format: "uri" }),
      "invalid_write",
      "1000000",
    ],
    [
      "mapItems",
      (n) => outcome(each, {}, { input: { items: times(n, () => 0) } }),
      "too_many_items",
      "10000",
    ],
    ["defaultSteps", (n) => outcome(loop(task(), n - 1)), "budget_exhausted", "10000"],
    [
      "recipients",
      (n) =>
        outcome(
          one(gate(undefined, { ask: [{ to: $("out") }] })),
          {},
          { input: { out: people(n) } },
        ),
      "no_recipients",
      "100 people",
    ],
    [
      "stateBytes",
      (n) =>
        outcome(
          one(task({ with: { $text: `${"{{text}}".repeat(16)}{{out}}` } })),
          {},
          { input: { text: "a".repeat(MIB), out: "a".repeat(n - 16 * MIB) } },
        ),
      "too_large",
      "16 MiB",
    ],
  ])("at `%s` goes on, and past it fails by name (%#)", async (name, end, code, words) => {
    expect((await end(limits[name])).error).toBeNull();
    expect((await end(limits[name] + 1)).error).toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
  });

  test("holds a state just under the limit, and not one just over", async () => {
    const filled = (bytes) =>
      outcome(loop(task({ writes: ["log"] }), 16), {
        work: () => ({ log: ["a".repeat(bytes / 16)] }),
      });
    expect((await filled(limits.stateBytes - 1024)).error).toBeNull();
    expect((await filled(limits.stateBytes)).error).toMatchObject({ code: "too_large", node: "a" });
  });

  test("keeps events that nobody waits for up to their count, and still takes the one that it waits for", async () => {
    const rig = new Rig(one(wait("go"))).start();
    const send = (name) => rig.operations.submit({ type: "signal", name, data: null });
    for (let count = 0; count < limits.pendingEvents; count++) send("other");
    const rows = rig.store.rows.length;
    expect(() => send("other")).toThrow(/already holds 1000 events/);
    expect([rig.store.rows.length, send("go").status]).toEqual([rows, "completed"]);
  });

  test("counts those events in its state", async () => {
    const { thread } = await run(one(wait("go")));
    const send = () => thread.send({ name: "other", data: "a".repeat(3.9 * MIB) });
    for (let count = 0; count < 4; count++) await send();
    await expect(send()).rejects.toMatchObject({ code: "too_large" });
  });

  test("counts edits in its state, so that people cannot edit in turn for ever", async () => {
    const { thread } = await run(
      one(gate(undefined, { editable: { text: {} }, ask: [{ to: people(2), need: 2 }] })),
    );
    const edit = async (round) => {
      await thread.approve({
        by: `user:${round % 2}`,
        edits: { text: String(round).repeat(2 * MIB) },
      });
      if (round < 9) await edit(round + 1);
    };
    await expect(edit(0)).rejects.toMatchObject({ code: "too_large" });
    expect((await thread.reject()).status).toBe("completed");
  });

  test("gives a decision record up to the limit, and past it says where to look", async () => {
    const paid = async (visits) => {
      const effect = { kind: "effect", handler: "work", mode: "network", with: $("text") };
      return (
        await run(loop(effect, visits), {}, { input: { text: "a".repeat(MIB) } })
      ).thread.record();
    };
    expect((await paid(15)).effects).toHaveLength(15);
    await expect(paid(16)).rejects.toThrow(/over 16 MiB.*steps/);
  });

  test("lists an approval's payload up to the limit, and past it leaves it out", () => {
    const listed = (bytes) => {
      const rig = new Rig(one(gate(undefined, { with: "a".repeat(bytes - 2) }))).start();
      return "payload" in summaryOf(rig.pump.open()).entry.approvals[0];
    };
    expect([0, 1].map((more) => listed(limits.listedPayloadBytes + more))).toEqual([true, false]);
  });

  test("ends a stream of text whose reader has fallen behind by the limit", async () => {
    const stays = async (pieces) => {
      const stream = (_, context) => new Promise(() => times(pieces, () => context.stream("a")));
      const rig = new Rig(one(task()), { run: stream }).start();
      rig.operations.text();
      await rig.ring();
      rig.pump.open();
      return rig.pump.watchers.size > 0;
    };
    expect([await stays(limits.unreadEvents - 1), await stays(limits.unreadEvents)]).toEqual([
      true,
      false,
    ]);
  });

  test("shows a long list of names, and a long message, in part", async () => {
    const document = one(set({}), { fields: named(50, () => ({})) });
    const { message } = await run(document, {}, { input: { ["x".repeat(MIB)]: 1 } }).catch(
      (error) => error,
    );
    expect([message.length, message]).toEqual([
      limits.messageLength,
      expect.stringMatching(/"n12" and 37 more\.$/),
    ]);
  });
});

test("a graph's history of releases drops its oldest line past the limit", () => {
  const dropped = (number) => {
    const keys = [];
    addToHistory(
      { list: () => [["", { number: number - 1 }]], put() {}, delete: (key) => keys.push(key) },
      {},
    );
    return keys;
  };
  expect([0, 1].map((more) => dropped(limits.releaseHistory + more))).toEqual([
    [],
    ["history/000000000000001"],
  ]);
});

test("each limit is in the manual", () => {
  const manual = readFileSync("docs/limits.md", "utf8");
  expect(Object.keys(limits).filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
