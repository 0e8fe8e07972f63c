import { describe, expect, test } from "vitest";
import { $, doc, found, gate, map, parallel, pay, task, wait } from "../../support/documents.ts";

const small = { amount: { $lte: 200 } };
const ruled = (autoApprove = small) => ({ gate: gate("pay", { autoApprove }), pay: pay() });
const price = (more) => task({ writes: ["amount"], ...more });

describe("unset_value", () => {
  const check = (nodes, edges, rule = small, more = {}) =>
    found(
      doc({ ...nodes, ...ruled(rule) }, [...edges, "gate > pay > end"], {
        input: ["items"],
        ...more,
      }),
    );
  const forked = (join, b = task(), lanes = ["a", "b"]) => [
    { fork: parallel(lanes, join), a: price(), b },
    ["fork > gate", "a > join", "b > join"],
    small,
    { reducers: { amount: "last" } },
  ];

  test.for([
    ["nothing writes", [{}, []]],
    [
      "a way goes round its writer",
      [
        { a: task(), p: price() },
        [{ from: "a", when: { text: "" }, to: "p" }, "a > gate", "p > gate"],
      ],
    ],
    ["its writer left by error", [{ p: price() }, ["p > gate", "p:error > gate"]]],
    [
      "is an operand that nothing writes",
      [{ p: price() }, ["p > gate"], { amount: { $lte: $("n") } }],
    ],
    ["a race may lack", forked({ policy: "any" })],
    ["a lane that is not required writes", forked({ policy: "all_required", required: ["b"] })],
    [
      "a lane that may be skipped writes",
      forked({}, task(), [{ start: "a", when: { text: "" } }, "b"]),
    ],
    [
      "a wait that expired would have written",
      [{ w: wait("go", { into: "amount", within: "1h" }) }, ["w > gate", "w:expired > gate"]],
    ],
  ])("refuses a field that %s", ([, parts]) => {
    expect(check(...parts)).toEqual(["unset_value@gate"]);
  });

  test.for([
    ["every way writes", [{ p: price() }, ["p > gate"]]],
    ["is only tested for existence", [{}, [], { out: { $exists: false } }]],
    ["a lane of all writes", forked({})],
    ["each lane of a race writes", forked({ policy: "any" }, price())],
    ["a required lane writes", forked({ policy: "all_required", required: ["a"] })],
    [
      "each item of a map adds to",
      [
        { each: map("p"), p: price() },
        ["each > gate", "p > join"],
        small,
        { reducers: { amount: "add" } },
      ],
    ],
    [
      "is written on every way round to a cap",
      [{ a: task({ maxVisits: 3 }), p: price() }, ["a > p > a", "a:exhausted > gate"]],
    ],
  ])("accepts a field that %s", ([, parts]) => {
    expect(check(...parts)).toEqual([]);
  });

  test("looks before the lane that the approval is in", () => {
    const inLane = (after) =>
      found(
        doc(
          { fork: parallel(["p", { start: "gate", after }]), p: price(), ...ruled() },
          ["fork > end", "p > join", "gate > pay > join"],
          { input: [] },
        ),
      );
    expect([inLane(["p"]), inLane([])]).toEqual([[], ["unset_value@gate"]]);
  });
});

test("a rule may read an optional field that it first tests with $exists", () => {
  const more = { fields: { risk: { type: "number" } }, input: [] };
  const edges = ["score > gate > pay > end", "score:error > gate"];
  const findingsOf = (risk) =>
    found(doc({ score: task({ writes: ["risk"] }), ...ruled({ risk }) }, edges, more));
  expect(findingsOf({ $exists: true, $lte: 2 })).toEqual([]);
  expect(findingsOf({ $lte: 2 })).toEqual(["unset_value@gate"]);
});
