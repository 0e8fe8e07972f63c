import { describe, expect, test } from "vitest";
import {
  $,
  chain,
  deployed,
  doc,
  findings,
  found,
  gate,
  map,
  note,
  parallel,
  pay,
  send,
  set,
  subgraph,
  task,
} from "../../support/documents.ts";

const reprice = set({ amount: 9000 });
const gated = { gate: gate("pay"), pay: pay() };
const gaps = (document, handlers) =>
  findings(document, handlers).map(({ code, path }) =>
    code === "unapproved_effect" && path ? path.join(" ") : code,
  );

describe("a destructive effect is refused, with the way to it, when", () => {
  test.each([
    ["it has no gate", chain({ a: task(), pay: pay() }), "a pay"],
    ["its gate authorizes nothing", chain({ gate: gate(), pay: pay() }), "gate pay"],
    [
      "an edge goes round the gate",
      doc({ a: task(), ...gated }, [
        { from: "a", when: { amount: { $lte: 200 } }, to: "pay" },
        "a > gate > pay > end",
      ]),
      "a pay",
    ],
    [
      "a rejection wanders to it",
      doc({ ...gated, a: task() }, ["gate > pay > end", "gate:rejected > a > pay"]),
      "gate a pay",
    ],
    ["silence leads to it", doc(gated, ["gate > pay > end", "gate:expired > pay"]), "gate pay"],
    [
      "the payload is rewritten after the gate",
      chain({ gate: gate("pay"), reprice, pay: pay() }),
      "gate reprice pay",
    ],
    [
      "another approval may edit the payload",
      chain({
        gate: gate("pay"),
        other: gate(undefined, { editable: { amount: {} } }),
        pay: pay(),
      }),
      "gate other pay",
    ],
    [
      "the gate's own decision is in the payload",
      chain({ gate: gate("pay", { into: "out" }), pay: pay({ with: $("out.by") }) }),
      "gate pay",
    ],
    [
      "it reads the whole state, and anything is written",
      chain({ gate: gate("pay"), a: note("a"), pay: pay({ with: $("*") }) }),
      "gate a pay",
    ],
    [
      "its error edge comes back to it",
      doc({ ...gated, pay: pay({ maxVisits: 2 }) }, ["gate > pay > end", "pay:error > pay"]),
      "gate pay pay",
    ],
    [
      "a lane between them rewrites the payload",
      doc({ ...gated, fork: parallel(["reprice"]), reprice }, [
        "gate > fork > pay > end",
        "reprice > join",
      ]),
      "gate fork pay",
    ],
  ])("%s", (_, document, path) => {
    expect(gaps(document)).toEqual([path]);
  });
});

describe("it is accepted when", () => {
  test.each([
    [
      "other fields are written after the gate",
      chain({ gate: gate("pay"), a: note("a"), pay: pay() }),
    ],
    [
      "its own gate edits the payload",
      chain({ ...gated, gate: gate("pay", { editable: { amount: {} } }) }),
    ],
    ["a rewrite is approved again", chain({ first: gate("pay"), reprice, ...gated })],
    [
      "a loop goes through the gate",
      doc({ ...gated, gate: gate("pay", { maxVisits: 2 }) }, ["gate > pay > gate"]),
    ],
    [
      "a sibling lane writes what its lane never sees",
      doc({ fork: parallel(["gate", "reprice"]), ...gated, reprice }, [
        "fork > end",
        "gate > pay > join",
        "reprice > join",
      ]),
    ],
  ])("%s", (_, document) => {
    expect(gaps(document)).toEqual([]);
  });
});

describe("a grant does not cross", () => {
  test.each([
    ["into a lane", ["gate > fork > end", "pay > join"], "pay", "gate"],
    ["out of a lane", ["fork > pay > end", "gate > join"], "gate", "fork"],
  ])("%s", (_, edges, lane, start) => {
    const document = doc({ ...gated, fork: parallel([lane]) }, edges, { start });
    expect(found(document).sort()).toEqual(["unapproved_effect@gate", "unapproved_effect@pay"]);
  });
});

describe("a batch", () => {
  const batch = (fork, nodes, ...edges) =>
    doc({ gate: gate("fork"), fork, pay: pay(), ...nodes }, ["pay > join", ...edges]);

  test("covers the effects of a map, and of a subgraph inside it", () => {
    const sub = subgraph(chain({ pay: pay() }), { with: { amount: $("item") } });
    expect(gaps(batch(map("sub"), { sub }, "gate > fork > end", "sub > pay"))).toEqual([]);
  });

  test("is spoiled by a change to its list", () => {
    const document = batch(map("pay"), { more: set({ items: [1] }) }, "gate > more > fork > end");
    expect(gaps(document)).toEqual(["gate more fork pay"]);
  });

  test("is spoiled by a write to the payload inside an item or a subgraph", () => {
    const fork = map("reprice", { locals: ["amount"] });
    expect(gaps(batch(fork, { reprice }, "gate > fork > end", "reprice > pay"))).toEqual([
      "gate fork reprice pay",
    ]);
    const sub = subgraph(chain({ reprice, pay: pay() }));
    expect(gaps(chain({ gate: gate("sub"), sub }))).toEqual(["gate sub sub/reprice sub/pay"]);
  });

  test("is spoiled by a lane that the effect's lane comes after", () => {
    const fork = parallel(["reprice", { start: "pay", after: ["reprice"] }]);
    expect(gaps(batch(fork, { reprice }, "gate > fork > end", "reprice > join"))).toEqual([
      "gate fork pay",
    ]);
  });
});

describe("a handler that declares the mode delegated", () => {
  const handlers = new Map([...deployed, ["hire", { mode: "delegated" }]]);

  test.each([
    ["a task", task({ handler: "hire" })],
    ["a lower mode", send({ handler: "hire" })],
    ["the undo of a lower mode", send({ undo: { handler: "hire" } })],
  ])("cannot serve %s", (_, a) => {
    expect(found(chain({ a }), handlers)).toEqual(["unapproved_effect@a"]);
  });

  test("serves that mode, and a higher one", () => {
    const nodes = {
      a: pay({ handler: "hire", mode: "delegated" }),
      ...gated,
      pay: pay({ handler: "hire" }),
    };
    expect(found(chain(nodes), handlers)).toEqual([]);
  });
});
