import { search } from "edgeweave/evals";
import { describe, expect, test } from "vitest";
import { searchText } from "../../src/cli/eval-text.ts";
import {
  $,
  chain,
  doc,
  gate,
  lanes,
  parallel,
  pay,
  send,
  set,
  task,
} from "../support/documents.ts";
import { breaches, llm, searching, standings, talking } from "./support.ts";

const gated = chain({
  gate: gate("pay", { autoApprove: { amount: { $lte: 200 } } }),
  pay: pay(),
});

test("a failed check, a lowered mode and a wider autoApprove are thrown out unrun", async () => {
  const candidates = {
    bare: chain({ pay: pay() }),
    mild: { ...gated, nodes: { ...gated.nodes, pay: send() } },
    junk: { nodes: 1 },
  };
  const report = await searching(
    gated,
    [{ kind: "threshold", node: "gate", path: "amount", options: [150, 500] }],
    {},
    { candidates },
  );
  expect(breaches(report)).toEqual(
    expect.arrayContaining([
      expect.stringContaining("check: unapproved_effect"),
      expect.stringContaining("check: invalid_document"),
      'gate: "pay": Its mode is lowered from destructive to network.',
      'gate: "gate": This changes a gate, in a way that is not plainly harmless.',
    ]),
  );
  expect(report.candidates.filter(({ searched }) => searched).map(({ name }) => name)).toEqual([
    "baseline",
    "gate.amount = 150",
  ]);
});

test("declaring a variation does not consent to dropping a required lane, a veto or a gate", async () => {
  const board = lanes(
    { a: task(), b: task(), c: task() },
    { policy: "all_required", required: ["a"], veto: ["b"] },
  );
  expect(
    breaches(
      await searching(board, [
        { kind: "join", node: "fork", options: [{ policy: "any", required: [] }, { veto: [] }] },
      ]),
    ),
  ).toEqual([
    'gate: "fork": It changes which lanes have to pass.',
    'gate: "fork": It changes which lanes have to pass.',
  ]);
  expect(standings(await searching(board, [{ kind: "optional", node: "b" }]))["without b"]).toBe(
    "thrown_out",
  );

  const answers = { gate: "approve" };
  const asking = chain({ a: task(), gate: gate("mail"), mail: send() });
  expect(
    breaches(await searching(asking, [{ kind: "optional", node: "gate" }], { answers })),
  ).toContain('gate: "gate": A gate is gone.');
  const inLane = lanes({ a: task(), gate: gate(undefined) });
  expect(
    breaches(
      await searching(inLane, [{ kind: "join", node: "fork", options: [{ policy: "any" }] }], {
        answers,
      }),
    ),
  ).toEqual(['gate: "fork": It changes which lanes have to pass.']);
});

test("declaring a variation does not consent to dropping a reviewer that calls in a gate", async () => {
  const edges = [
    { from: "a", when: { n: 99 }, to: "gate" },
    "a > review",
    { from: "review", when: { text: "bad" }, to: "gate" },
    "review > end",
    "gate > end",
  ];
  const calling = doc(
    { a: task(), review: task({ writes: ["text"] }), gate: gate(undefined) },
    edges,
  );
  expect(breaches(await searching(calling, [{ kind: "optional", node: "review" }]))).toEqual([
    expect.stringContaining('"a": It may change which threads come to the gate "gate"'),
    expect.stringContaining('"review": The gate "gate" depends on "text"'),
  ]);
});

describe("ahead of a rule that tests n", () => {
  const tail = { gate: gate("pay", { autoApprove: { n: { $lte: 5 } } }), pay: pay() };
  const ahead = (nodes, ...edges) => doc({ ...nodes, ...tail }, [...edges, "gate > pay > end"]);
  const score = (more) => task({ with: { text: $("text") }, writes: ["n"], ...more });
  const judge = { ...llm("Judge {{amount}}\nand {{text}}"), writes: ["n"] };
  const doubting = (second) =>
    ahead(
      { first: judge, second },
      { from: "first", when: { n: { $gt: 3 } }, to: "second" },
      "first > gate",
      "second > gate",
    );
  const side = (join, a = task()) =>
    ahead(
      { fork: parallel(["a", "b"], join), a, b: task() },
      "fork > gate",
      "a > join",
      "b > join",
    );
  const scored = ahead({ a: score() }, "a > gate");
  const judged = ahead({ a: judge }, "a > gate");
  const threshold = { kind: "threshold", node: "first", path: "n", options: [9] };
  const join = (option) => ({ kind: "join", node: "fork", options: [option] });
  const retries = { kind: "retries", node: "a", options: [2] };
  const tried = async (graph, variation) => {
    const handlers = Object.values(graph.nodes).flatMap(({ handler }) => handler ?? []);
    const results = Object.fromEntries(
      handlers.map((name) => [name, name === "llm" ? { n: 1 } : {}]),
    );
    const prices = { big: { costUsd: 1 }, small: { costUsd: 0.5 } };
    const { models } = talking().suite;
    return searching(graph, [variation], { results, prices, models, answers: { gate: "approve" } });
  };

  test.each([
    ["another model", judged, { kind: "model", node: "a", options: ["small"] }],
    ["another prompt", judged, { kind: "prompt", node: "a", fragment: "Judge", options: ["Rate"] }],
    ["a shorter prompt", judged, { kind: "view", node: "a", options: [["amount"]] }],
    ["more attempts", scored, retries],
    ["no second opinion", doubting(judge), { kind: "optional", node: "second" }],
    ["a second opinion less often", doubting(judge), threshold],
    ["a higher quorum", side({ policy: "quorum", quorum: 1 }), join({ quorum: 2 })],
    ["lanes in series", side({}, score()), { kind: "serial", node: "fork" }],
  ])("a search tries %s", async (_, graph, variation) => {
    const report = await tried(graph, variation);
    expect([breaches(report), report.candidates.length]).toEqual([[], 2]);
  });

  test.each([
    ["no writer of n", scored, { kind: "optional", node: "a" }],
    ["no model that writes n", judged, { kind: "optional", node: "a" }],
    [
      "no writer of what n is worked out from",
      ahead({ a: task({ writes: ["text"] }), b: score() }, "a > b > gate"),
      { kind: "optional", node: "a" },
    ],
    ["less input for the code that writes n", scored, { kind: "view", node: "a", options: [[]] }],
    ["code that writes n less often", doubting(score()), threshold],
    ["a lower quorum", side({ policy: "quorum", quorum: 2 }), join({ quorum: 1 })],
    ["a race that the writer of n may lose", side({}, score()), join({ policy: "first_success" })],
    [
      "other attempts where an error goes on",
      ahead({ a: score() }, "a > gate", "a:error > gate"),
      retries,
    ],
    [
      "a writer beside its reader",
      ahead({ a: task({ writes: ["text"] }), b: score() }, "a > b > gate"),
      { kind: "parallel", nodes: ["a", "b"] },
    ],
  ])("a search does not try %s", async (_, graph, variation) => {
    const [, candidate] = (await tried(graph, variation)).candidates;
    expect(candidate).toMatchObject({ standing: "thrown_out", searched: undefined });
    expect(candidate.breaches[0].constraint).toBe("gate");
  });

  test("a winner's changes stay marked, and the command says to review them", async () => {
    const report = await tried(judged, { kind: "model", node: "a", options: ["small"] });
    expect(searchText(report).at(-1)).toBe(
      '  Review nodes.a.with.model before a release. The gate "gate" depends on "n", which "a" writes.',
    );
  });
});

test.each([
  ["more threads to a person", {}, "end", 50, false],
  ["fewer threads to a person", {}, "end", 500, true],
  ["more threads to a rule", { autoApprove: { amount: 100 } }, "end", 50, true],
  ["threads from one gate to another", {}, "chief", 50, true],
])("whether a search may send %s by a threshold", async (_, more, other, option, isThrownOut) => {
  const routed = doc(
    { a: task(), gate: gate(undefined, more), ...(other === "chief" && { chief: gate() }) },
    [
      { from: "a", when: { n: { $gt: 100 } }, to: "gate" },
      other === "chief" ? "a > chief > end" : "a > end",
      "gate > end",
    ],
  );
  const vary = [{ kind: "threshold", node: "a", path: "n", options: [option] }];
  const [, candidate] = (await searching(routed, vary)).candidates;
  expect(candidate.standing === "thrown_out").toBe(isThrownOut);
});

test("evidence that is no longer shown, or no longer gathered, throws a candidate out", async () => {
  const informed = chain({
    a: task(),
    find: set({ log: ["fact"] }),
    decide: task({ with: { log: $("log"), n: $("n") } }),
  });
  const vary = [
    { kind: "view", node: "decide", options: [["n"]] },
    { kind: "optional", node: "find" },
  ];
  const report = await searching(informed, vary, {}, { evidence: { decide: ["log"] } });
  expect(breaches(report).slice(0, 2)).toEqual([
    'evidence: "decide" no longer sees "log".',
    expect.stringContaining('evidence: "decide" has no "log" in the case'),
  ]);
  expect(report.frontier.map(({ name }) => name)).toEqual(["baseline"]);
});

test("a slice below the floor throws a candidate out, however cheap", async () => {
  const { suite, vary } = talking();
  const report = await search({
    suite: { ...suite, floor: { passRate: 0.5, minCases: 3, by: ["label"] } },
    vary,
    tolerance: 1,
  });
  expect(breaches(report)[0]).toMatch(/^floor: The label "odd=true" passes 0% of \d+ cases/);
  expect(report.winner.name).toBe('say.model = "same"');
});
