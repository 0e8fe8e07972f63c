import { search } from "edgeweave/evals";
import { expect, test } from "vitest";
import { $, chain, doc, gate, lanes, pay, send, set, task } from "../support/documents.ts";
import { breaches, searching, standings, talking } from "./support.ts";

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
      'gate: "gate": autoApprove may now hold where it did not.',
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
    'gate: "fork": The lane "a" is no longer required.',
    'gate: "fork": The lane "b" no longer has a veto.',
  ]);
  expect(standings(await searching(board, [{ kind: "optional", node: "b" }]))["without b"]).toBe(
    "thrown_out",
  );

  const answers = { gate: "approve" };
  const asking = chain({ a: task(), gate: gate("mail"), mail: send() });
  expect(
    breaches(await searching(asking, [{ kind: "optional", node: "gate" }], { answers })),
  ).toEqual(['gate: "gate": A gate is gone.']);
  const inLane = lanes({ a: task(), gate: gate(undefined) });
  expect(
    breaches(
      await searching(inLane, [{ kind: "join", node: "fork", options: [{ policy: "any" }] }], {
        answers,
      }),
    ),
  ).toEqual(['gate: "fork": Fewer lanes have to pass.']);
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
    expect.stringContaining('round the gate "gate"'),
  ]);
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
