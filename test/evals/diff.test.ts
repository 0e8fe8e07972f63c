import { graph, tool } from "edgeweave";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { support } from "../../examples/support.ts";
import { compile } from "../../src/check/compile.ts";
import { holds } from "../../src/graph/condition.ts";
import { diff } from "../../src/graph/diff/diff.ts";
import { implies } from "../../src/graph/diff/overlap.ts";
import { Graph } from "../../src/graph/graph.ts";
import { graphOf } from "../../src/graph/version.ts";
import {
  $,
  ann,
  bob,
  chain,
  deployed,
  doc,
  eve,
  gate,
  lanes,
  parallel,
  pay,
  send,
  set,
  subgraph,
  task,
  undo,
} from "../support/documents.ts";

const changes = (before, after) =>
  diff(graphOf(compile(before, deployed)), graphOf(compile(after, deployed)));
const reasons = (before, after) => changes(before, after).flatMap(({ weakens }) => weakens ?? []);
const gated = (more, effect) => chain({ gate: gate("pay", more), pay: pay(effect) });

/** The support graph against itself, once `edit` has changed it. */
function edited(edit) {
  const after = JSON.parse(support.version.text);
  edit(after);
  return diff(graphOf(support.version), new Graph(after));
}

test("a version does not differ from itself", () => {
  expect(edited(() => {})).toEqual([]);
});

test("structure, conditions, prompts, models and policies are told apart", () => {
  const found = edited(({ nodes, edges, state }) => {
    state.properties.extra = { type: "string" };
    nodes.classify.with.model = "smart";
    nodes.draft.with.prompt = { $text: "Be brief: {{ticket.text}}" };
    nodes.order.retry.attempts = 5;
    edges.find(({ from, when }) => from === "send" && when).when = { amount: { $gt: 5 } };
  });
  expect(found.map(({ kind, path, weakens }) => [kind, path, weakens])).toEqual([
    ["structure", "state.properties.extra", undefined],
    ["model", "nodes.classify.with.model", undefined],
    ["prompt", "nodes.draft.with.prompt", undefined],
    ["policy", "nodes.order.retry", undefined],
    ["condition", "edges.send.completed", undefined],
  ]);
  expect(found[1]).toMatchObject({
    node: "classify",
    before: "fast",
    after: "smart",
    message: '"classify": with.model changes from "fast" to "smart".',
  });
});

const auto = (test) => ({ autoApprove: { amount: test } });
const asks = (...steps) => ({ ask: steps });
const edits = (test) => ({ editable: { amount: test } });

describe.each([
  ["autoApprove is added", {}, auto({ $lte: 200 }), "nobody asked"],
  ["its bound rises", auto({ $lte: 200 }), auto({ $lte: 201 }), "may now hold"],
  ["its bound is let in", auto({ $lt: 200 }), auto({ $lte: 200 }), "may now hold"],
  ["its list grows", auto({ $in: [1, 2] }), auto({ $in: [1, 2, 3] }), "may now hold"],
  ["it loses a term", { autoApprove: { amount: 1, n: 1 } }, auto(1), "may now hold"],
  [
    "it gains an alternative",
    auto(1),
    { autoApprove: { $or: [{ amount: 1 }, { n: 1 }] } },
    "may now hold",
  ],
  [
    "it excludes less",
    { autoApprove: { $not: { n: { $in: [1, 2] } } } },
    { autoApprove: { n: { $ne: 1 } } },
    "may now hold",
  ],
  [
    "fewer are needed",
    asks({ to: [ann, bob], need: 2 }),
    asks({ to: [ann, bob] }),
    "needs 1, not 2",
  ],
  ["more are asked", asks({ to: [ann] }), asks({ to: [ann, eve] }), `"${eve}" may now decide`],
  [
    "the chain grows",
    asks({ to: [ann] }),
    asks({ to: [ann], within: "1h" }, { to: [eve] }),
    "at step 2",
  ],
  [
    "it escalates sooner",
    asks({ to: [ann], within: "2h" }, { to: [eve] }),
    asks({ to: [ann], within: "1h" }, { to: [eve] }),
    "sooner",
  ],
  ["except is removed", { except: [bob] }, {}, `"${bob}" may now decide`],
  [
    "identity is removed",
    { ...asks({ to: ["email:a@b.co"] }), identity: "access" },
    asks({ to: ["email:a@b.co"] }),
    "sign in",
  ],
  ["a field becomes editable", {}, edits({}), "More edits"],
  ["an edit's bound goes", edits({ $gt: 0, $lte: $("amount") }), edits({ $gt: 0 }), "More edits"],
  ["an edit's test goes", edits({ $gt: 0 }), edits({}), "More edits"],
])("when %s", (_, strict, loose, reason) => {
  test("the gate is weakened, and the other way round it is not", () => {
    expect(reasons(gated(strict), gated(loose))).toEqual([expect.stringContaining(reason)]);
    expect(reasons(gated(loose), gated(strict))).toEqual([]);
  });
});

test("what cannot be proved narrower weakens both ways", () => {
  const [a, b] = ["a*", "ab*"].map(($glob) => gated({ autoApprove: { text: { $glob } } }));
  expect([reasons(a, b), reasons(b, a)]).toEqual([[expect.any(String)], [expect.any(String)]]);
});

test.each([
  [
    "a lowered mode",
    gated(),
    gated({}, { mode: "network" }),
    "lowered from destructive to network",
  ],
  [
    "a gate removed",
    chain({ gate: gate("pay"), pay: send() }),
    chain({ pay: send() }),
    "A gate is gone",
  ],
  [
    "an effect turned task",
    chain({ pay: send() }),
    chain({ pay: task() }),
    "now a node of the kind task",
  ],
  [
    "an effect turned task under another name",
    chain({ pay: send() }),
    chain({ look: task() }),
    "lower mode, or none",
  ],
  ["an undo removed", gated({}, { undo }), gated(), "no longer be undone"],
  ["doubt that is sent again", gated(), gated({}, { onUnknown: "retry" }), "sent again"],
  [
    "a new writer of what the gate tests",
    gated(auto(1)),
    chain({ zero: set({ amount: 1 }), gate: gate("pay", auto(1)), pay: pay() }),
    'relies on "amount"',
  ],
])("%s weakens", (_, before, after, reason) => {
  expect(reasons(before, after)).toContainEqual(expect.stringContaining(reason));
});

test("a path dropped from sensitive weakens, unless what holds it is masked", () => {
  const marked = (...sensitive) => new Graph({ ...JSON.parse(support.version.text), sensitive });
  expect(diff(marked("ticket.text", "reply"), marked("ticket"))).toMatchObject([
    { kind: "policy", weakens: '"reply" is no longer masked.' },
  ]);
});

describe("joins", () => {
  const three = (join) => lanes({ a: task(), b: task(), c: task() }, join);

  test.each([
    [
      { policy: "all_required", required: ["a", "b"] },
      { policy: "all_required", required: ["a"] },
      "no longer required",
    ],
    [{ policy: "any", veto: ["a"] }, { policy: "any", required: ["a"] }, "no longer has a veto"],
    [{ policy: "quorum", quorum: 2 }, { policy: "quorum", quorum: 1 }, "Fewer lanes"],
    [{ policy: "all" }, { policy: "first_success" }, "Fewer lanes"],
    [{ policy: "first_success" }, { policy: "any" }, "Fewer lanes"],
  ])("%j is stricter than %j", (strict, loose, reason) => {
    expect(reasons(three(strict), three(loose))).toEqual([expect.stringContaining(reason)]);
    expect(reasons(three(loose), three(strict))).toEqual([]);
  });

  test("a veto lane that may now be skipped weakens", () => {
    const fork = (when) =>
      doc({ fork: parallel(["a", { start: "b", when }], { veto: ["b"] }), a: task(), b: task() }, [
        "fork > end",
        "a > join",
        "b > join",
      ]);
    expect(changes(fork(), fork({ n: 1 }))).toMatchObject([
      { kind: "condition", weakens: expect.stringContaining("may now be skipped") },
    ]);
    expect(reasons(fork({ n: 1 }), fork())).toEqual([]);
  });
});

describe("edges", () => {
  const nodes = { look: task(), gate: gate("mail"), mail: send() };
  const above = (bound, ...more) =>
    doc(nodes, [
      { from: "look", when: { amount: { $gt: bound } }, to: "gate" },
      "look > mail > end",
      "gate > mail",
      ...more,
    ]);
  const always = (...more) => doc(nodes, ["look > gate > mail > end", ...more]);

  test("sending fewer threads to a gate weakens it, and sending more does not", () => {
    expect(reasons(above(100), above(500))).toEqual([
      expect.stringContaining('round the gate "gate"'),
    ]);
    expect(reasons(above(500), above(100))).toEqual([]);
    expect(reasons(above(100), always())).toEqual([]);
  });

  test("a new error edge past the gate is the change that is marked", () => {
    expect(changes(always(), always("look:error > mail"))).toMatchObject([
      {
        path: "edges.look.error",
        weakens: '"mail" can now be reached without passing the gate "gate".',
      },
    ]);
    expect(reasons(always(), always("look:error > end!"))).toEqual([]);
  });

  test("a refusal that now goes on weakens, also where another way leads there", () => {
    expect(reasons(above(1), above(1, "gate:rejected > mail"))).toEqual([
      expect.stringContaining('exit "rejected" now leads on'),
    ]);
    expect(reasons(always("gate:expired > end!"), always("gate:expired > end"))).toHaveLength(1);
  });

  test("a shorter deadline weakens only where silence leads on", () => {
    const timed = (within, edge) =>
      doc({ gate: gate("mail", asks({ to: [ann], within })), mail: send() }, [
        "gate > mail > end",
        edge,
      ]);
    const shortened = (edge) => reasons(timed("2d", edge), timed("1s", edge));
    expect(shortened("gate:expired > mail")).toEqual([expect.stringContaining("unanswered")]);
    expect(shortened("gate:expired > end!")).toEqual([]);
  });

  test("a step put before the gate weakens nothing", () => {
    expect(
      reasons(always(), doc({ ...nodes, more: task() }, ["look > more > gate > mail > end"])),
    ).toEqual([]);
  });
});

test("a change inside a subgraph is named by its label", () => {
  const outer = (more) => chain({ inner: subgraph(gated(more)) });
  expect(changes(outer({}), outer(auto(1)))).toMatchObject([
    {
      node: "inner/gate",
      path: "nodes.inner.graph.nodes.gate.autoApprove",
      before: null,
      weakens: expect.any(String),
    },
  ]);
});

test("an agent's prompt, model and tools are compared", () => {
  const agent = ({
    prompt = "Help",
    model = "fast",
    description = "Mail",
    mode = "network",
    given,
  }) => {
    const g = graph("helper", {
      state: z.object({ who: z.string(), reply: z.string().default("") }),
      input: ["who"],
    });
    const mail = tool.effect(
      { description, mode, input: z.object({ to: z.string(), body: z.string() }) },
      () => null,
    );
    const help = g.agent({ prompt, model, writes: ["reply"], tools: { mail }, given });
    return graphOf(g.build({ start: "help", nodes: { help }, edges: { help: "end" } }).version);
  };
  const found = diff(
    agent({}),
    agent({ prompt: "Aid", model: "smart", description: "Send", mode: "local_write" }),
  );
  expect(found.map(({ kind, node, weakens }) => [kind, node, Boolean(weakens)])).toEqual([
    ["prompt", "help", false],
    ["policy", expect.stringMatching(/^help\/mail\//), true],
    ["model", "help/think", false],
    ["prompt", "help/think", false],
  ]);
  const freed = diff(agent({ given: { mail: { to: $("who") } } }), agent({}));
  expect(freed.flatMap(({ weakens }) => weakens ?? [])).toEqual([
    'The model now chooses "mail.to".',
  ]);
});

test("in 2,000 nodes with 1,000 gates, the one edge round a gate is found", () => {
  const pairs = Array.from({ length: 1000 }, (_, at) => [
    [`gate${at}`, gate(`mail${at}`)],
    [`mail${at}`, send()],
  ]);
  const before = chain(Object.fromEntries(pairs.flat()));
  const after = {
    ...before,
    edges: [{ from: "mail500", when: { n: 1 }, to: "mail501" }, ...before.edges],
  };
  expect(changes(before, after)).toMatchObject([
    { node: "mail500", weakens: expect.stringContaining('"gate501"') },
  ]);
});

test("whatever is proved to imply another condition does, in every state", async () => {
  const small = fc.integer({ min: 0, max: 3 });
  const comparison = fc.oneof(
    small,
    fc.dictionary(
      fc.constantFrom("$eq", "$ne", "$gt", "$gte", "$lt", "$lte"),
      fc.oneof(small, fc.constant($("b"))),
      { minKeys: 1, maxKeys: 2 },
    ),
    fc.record({ $in: fc.array(small, { maxLength: 3 }) }),
  );
  const leaf = fc.dictionary(fc.constantFrom("a", "b"), comparison, { minKeys: 1, maxKeys: 2 });
  const parts = fc.array(leaf, { minLength: 1, maxLength: 3 });
  const condition = fc.oneof(
    leaf,
    fc.record({ $not: leaf }),
    fc.record({ $or: parts }),
    fc.record({ $and: parts }),
  );
  const values = Array.from({ length: 9 }, (_, at) => (at - 1) / 2);
  const views = values.flatMap((a) =>
    values.map((b) => ({ fields: ["a", "b"], get: (field) => ({ a, b })[field] })),
  );
  const pairs = await fc.sample(fc.tuple(condition, condition), { seed: 1, numRuns: 2000 });
  const proved = pairs.filter(([narrow, wide]) => implies(narrow, wide));
  expect(proved.length).toBeGreaterThan(200);
  expect(
    proved.filter(([narrow, wide]) =>
      views.some((view) => holds(narrow, view) && !holds(wide, view)),
    ),
  ).toEqual([]);
});
