import { describe, expect, test } from "vitest";
import { compile } from "../../src/graph/check/compile.ts";
import {
  ann,
  bob,
  chain,
  deployed,
  doc,
  findings,
  found,
  gate,
  lanes,
  parallel,
  send,
  sleep,
  subgraph,
  task,
  undo,
} from "../support/documents.ts";

const one = (node) => chain({ a: node });
const messages = (document) =>
  findings(document)
    .map(({ message }) => message)
    .join("\n");
const long = (length) =>
  chain(Object.fromEntries(Array.from({ length }, (_, index) => [`n${index}`, task()])));

test.each([
  ["the top", { ...one(task()), typo: 1 }],
  ["the budget", { ...one(task()), budget: { typo: 1 } }],
  ["a node", one(task({ typo: 1 }))],
  ["a retry", one(task({ retry: { typo: 1 } }))],
  ["an undo", one(send({ undo: { ...undo, typo: 1 } }))],
  ["a step of a chain", one(gate(undefined, { ask: [{ to: [ann], typo: 1 }] }))],
  ["a lane", one(parallel([{ start: "a", typo: 1 }]))],
  ["a join", lanes({ a: task() }, { typo: 1 })],
  ["an edge", doc({ a: task() }, [{ from: "a", to: "end", typo: 1 }])],
  [
    "a reducer",
    chain({ a: task() }, { reducers: { log: { kind: "append", window: 1, typo: 1 } } }),
  ],
  ["a field's schema", chain({ a: task() }, { fields: { out: { items: { typo: 1 } } } })],
  ["a subgraph", one(subgraph(one(task({ typo: 1 }))))],
])("an unknown key in %s is refused by name", (_, document) => {
  expect(messages(document)).toContain('"typo"');
});

test.each([
  ["a duration with no unit", one(sleep("5")), /nodes\.a\.for: a duration is/],
  ["a negative duration", one(sleep("-5s")), /a duration is/],
  ["a timeout past the limit", one(task({ timeout: "16m" })), /the limit is 900s/],
  ["a sleep with no end", one({ kind: "sleep" }), /give for or until/],
  ["an address with no scheme", one(gate(undefined, { ask: [{ to: ["ann"] }] })), /an address is/],
  [
    "a need nobody can meet",
    one(gate(undefined, { ask: [{ to: [ann, ann], need: 2 }] })),
    /need is more/,
  ],
  [
    "a chain that cannot move on",
    one(gate(undefined, { ask: [{ to: [ann] }, { to: [bob] }] })),
    /needs within/,
  ],
  ["a node called join", doc({ join: task() }, []), /not names for a node/],
  ["a node called constructor", chain({ constructor: task() }), /reserved/],
  ["a verdict on the way", doc({ a: task(), b: task() }, ["a > b!", "b > end"]), /has a verdict/],
  ["a later format", { ...one(task()), format: 3 }, /^format/],
  [
    "a default that breaks its schema",
    chain({ a: task() }, { fields: { n: { type: "number", default: "" } } }),
    /default of "n"/,
  ],
  [
    "a reducer of the wrong type",
    chain({ a: task() }, { reducers: { text: "add" } }),
    /reducer of "text"/,
  ],
  [
    "a $ref to nothing",
    chain({ a: task() }, { fields: { out: { $ref: "#/$defs/x" } } }),
    /leads nowhere/,
  ],
  [
    "an edit that would be appended",
    one(gate(undefined, { editable: { log: {} } })),
    /would not replace/,
  ],
])("%s is refused", (_, document, message) => {
  expect(messages(document)).toMatch(message);
});

test.each([null, "graph", [[]], {}, { nodes: { a: null } }])("%j is not a document", (document) => {
  expect(findings(document)[0].code).toBe("invalid_document");
});

test("2,000 nodes are the limit, those of subgraphs included", () => {
  expect(found(long(2000))).toEqual([]);
  expect(messages(one(subgraph(long(2000))))).toMatch(/2001 nodes, and the limit is 2000/);
});

describe("a version", () => {
  const version = (document) => compile(document, deployed).version;
  const plain = chain({ a: send(), b: task() });

  test("does not depend on the order of keys, or on defaults being spelt out", () => {
    const nodes = { b: task({ timeout: "2m" }), a: send({ onUnknown: "hold" }) };
    const edges = plain.edges.map((edge) => ({ ...edge, on: "completed" }));
    expect(version({ ...plain, nodes, edges, budget: { steps: 10_000 } })).toBe(version(plain));
  });

  test("changes with a policy", () => {
    expect(version(chain({ a: send({ onUnknown: "retry" }), b: task() }))).not.toBe(version(plain));
  });

  test("is the same when its own text is published again", () => {
    const first = compile(lanes({ a: subgraph(plain), b: gate() }), deployed);
    expect(compile(JSON.parse(first.text), deployed)).toEqual(first);
  });
});
