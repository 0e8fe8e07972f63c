import { describe, expect, test } from "vitest";
import {
  chain,
  doc,
  findings,
  found,
  gate,
  lanes,
  map,
  parallel,
  pay,
  set,
  subgraph,
  task,
  undo,
  wait,
} from "../../support/documents.ts";

const [a, b] = [task(), task()];
const writer = set({ text: "x" });
const forking = (fork, nodes, more) =>
  doc(
    { fork, ...nodes },
    ["fork > end", ...Object.keys(nodes).map((name) => `${name} > join`)],
    more,
  );

describe("write_conflict", () => {
  test("names the lanes and the field", () => {
    const message = expect.stringContaining('"a", "c" both write "text"');
    expect(findings(lanes({ a: writer, b, c: writer }))).toEqual([
      { code: "write_conflict", node: "fork", message, path: ["fork"] },
    ]);
  });

  test.each([
    ["into", wait("go", { into: "text" })],
    ["an edit", gate(undefined, { editable: { text: {} } })],
    ["a subgraph's return", subgraph(chain({ a }), { returns: { text: "text" } })],
  ])("counts %s as a write", (_, node) => {
    expect(found(lanes({ a: writer, b: node }))).toEqual(["write_conflict@fork"]);
  });

  test("looks into nested lanes", () => {
    const document = forking(parallel(["a", "inner"]), {
      a: writer,
      inner: parallel(["b"]),
      b: writer,
    });
    expect(found(document)).toEqual(["write_conflict@fork"]);
  });

  test("spares lanes in order, but not two that only share an earlier lane", () => {
    const ordered = (after) =>
      forking(parallel(["a", { start: "b", after: ["a"] }, { start: "c", after }]), {
        a: writer,
        b: writer,
        c: writer,
      });
    expect([found(ordered(["b"])), found(ordered(["a"]))]).toEqual([[], ["write_conflict@fork"]]);
  });

  test("spares a reducer and a race, but not a race that requires a lane", () => {
    const both = { a: writer, b: writer };
    expect(found(lanes(both, {}, [], { reducers: { text: "last" } }))).toEqual([]);
    expect(found(lanes(both, { policy: "any" }))).toEqual([]);
    expect(found(lanes(both, { policy: "any", required: ["a"] }))).toEqual(["write_conflict@fork"]);
  });

  test("sets a map's body against itself, unless the field is local", () => {
    expect(found(forking(map("a"), { a: writer }))).toEqual(["write_conflict@fork"]);
    expect(found(forking(map("a", { locals: ["text"] }), { a: writer }))).toEqual([]);
  });
});

describe("lane_escape", () => {
  test.each([
    ["a lane leads to end", ["fork > end", "a > end", "b > join"], "a"],
    ["the main flow leads to join", ["fork > join", "a > join", "b > join"], "fork"],
    ["two lanes meet", ["fork > end", "a > b > join"], "b"],
    ["the main flow enters a lane", ["fork > a > join", "b > join"], "a"],
    ["a lane leads back to its fork", ["fork > end", "a > fork", "b > join"], "fork"],
    ["an error edge crosses lanes", ["fork > end", "a > join", "a:error > b > join"], "b"],
  ])("%s", (_, edges, node) => {
    expect(found(doc({ fork: parallel(["a", "b"]), a, b }, edges))).toContain(
      `lane_escape@${node}`,
    );
  });

  test("a lane is listed twice, or is its own fork", () => {
    expect(found(forking(parallel(["a", "a"]), { a }))).toContain("lane_escape@a");
    expect(found(forking(map("fork"), {}))).toContain("lane_escape@fork");
  });
});

test.each([
  ["a quorum above the lanes", parallel(["a", "b"], { policy: "quorum", quorum: 3 })],
  ["a quorum with no number", parallel(["a", "b"], { policy: "quorum" })],
  ["a number with no quorum", parallel(["a", "b"], { quorum: 1 })],
  ["all_required of nothing", parallel(["a", "b"], { policy: "all_required" })],
  ["a required stranger", parallel(["a", "b"], { required: ["c"] })],
  ["a stranger's veto", parallel(["a", "b"], { veto: ["c"] })],
  ["a lane after a later one", parallel([{ start: "a", after: ["b"] }, "b"])],
  ["a lane after itself", parallel(["a", { start: "b", after: ["b"] }])],
])("impossible_join: %s", (_, fork) => {
  expect(found(forking(fork, { a, b }))).toEqual(["impossible_join@fork"]);
});

describe("droppable_effect", () => {
  const paying = (fork, effect = pay()) =>
    doc({ gate: gate("fork"), fork, pay: effect, b }, [
      "gate > fork > end",
      "pay > join",
      "b > join",
    ]);
  const advisory = { policy: "all_required", required: ["b"] };

  test.each([
    { policy: "any" },
    { policy: "first_success" },
    { policy: "quorum", quorum: 1 },
    { ...advisory, within: "1m" },
  ])("%j could drop a destructive effect, unless it has an undo", (join) => {
    const fork = parallel(["pay", "b"], join);
    expect(findings(paying(fork))).toMatchObject([
      { code: "droppable_effect", path: ["gate", "fork", "pay"] },
    ]);
    expect(found(paying(fork, pay({ undo })))).toEqual([]);
  });

  test.each([{}, advisory, { policy: "quorum", quorum: 2 }, { policy: "any", required: ["pay"] }])(
    "%j cannot be met without it",
    (join) => expect(found(paying(parallel(["pay", "b"], join)))).toEqual([]),
  );

  test("a race drops what is inside its lanes' subgraphs too", () => {
    const sub = subgraph(chain({ gate: gate("pay"), pay: pay() }));
    expect(found(lanes({ sub, b }, { policy: "any" }))).toEqual(["droppable_effect@sub/pay"]);
  });
});
