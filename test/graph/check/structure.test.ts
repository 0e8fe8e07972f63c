import { expect, test } from "vitest";
import {
  $,
  chain,
  doc,
  findings,
  found,
  gate,
  lanes,
  parallel,
  pay,
  send,
  set,
  subgraph,
  task,
  undo,
} from "../../support/documents.ts";

const [a, b, c] = [task(), task(), task()];
const capped = task({ maxVisits: 3 });
const maybe = (from, to) => ({ from, when: { n: 1 }, to });
const witnessed = (document) => findings(document).map(({ code, path }) => [code, path?.join(" ")]);

test.each([
  ["unknown_node@a", "an edge to nothing", doc({ a }, ["a > nowhere"])],
  ["unknown_node@ghost", "an edge from nothing", doc({ a }, ["a > end", "ghost > end"])],
  ["unknown_node@a", "a lane that starts nowhere", chain({ a: parallel(["nowhere"]) })],
  ["unknown_node@a", "an approval of nothing", chain({ a: gate("nothing") })],
  ["unknown_field@a", "a write to no field", chain({ a: task({ writes: ["typo"] }) })],
  [
    "invalid_document@a",
    "a placeholder in a plain url",
    chain({ a: task({ handler: "http", with: { url: "https://a.test/{{n}}" } }) }),
  ],
  ["unknown_field@a", "into no field", chain({ a: task({ into: "typo" }) })],
  [
    "unknown_field@a",
    "a template of no field",
    chain({ a: task({ with: { $text: "{{typo}}" } }) }),
  ],
  [
    "unknown_field@a",
    "an undo that reads no field",
    chain({ a: send({ undo: { ...undo, with: $("typo") } }) }),
  ],
  [
    "unknown_field@a",
    "a path into a number",
    doc({ a }, [{ from: "a", when: { "n.x": 1 }, to: "end" }, "a > end"]),
  ],
  ["unknown_field@a", "a set outside its writes", chain({ a: set({ n: 1 }, { writes: [] }) })],
  [
    "unknown_field@a",
    "a subgraph given no input of its",
    chain({ a: subgraph(chain({ b }), { with: { typo: 1 } }) }),
  ],
  [
    "unknown_field@a",
    "a subgraph asked for no field of its",
    chain({ a: subgraph(chain({ b }), { returns: { n: "typo" } }) }),
  ],
  ["unknown_exit@a", "an exit of another kind", doc({ a }, ["a > end", "a:approved > end"])],
  ["unknown_exit@a", "exhausted with no cap", doc({ a }, ["a > end", "a:exhausted > end"])],
  ["unknown_handler@a", "a handler that is not deployed", chain({ a: task({ handler: "typo" }) })],
  [
    "unknown_handler@a",
    "an undo that is not deployed",
    chain({ a: send({ undo: { handler: "typo" } }) }),
  ],
  [
    "unknown_handler@a/b",
    "a fault in a subgraph",
    chain({ a: subgraph(chain({ b: task({ handler: "typo" }) })) }),
  ],
  ["unreachable@b", "a node that nothing leads to", doc({ a, b }, ["a > end", "b > end"])],
  ["unreachable@a", "an edge after one with no when", doc({ a, b }, ["a > end", "a > b > end"])],
])("%s: %s", (finding, _, document) => {
  expect(found(document)).toEqual([finding]);
});

test("a path into a closed object is checked at publishing, and one into an open object is not", () => {
  const reading = (additionalProperties) =>
    chain(
      { a: task({ with: $("out.typo") }) },
      { fields: { out: { type: "object", additionalProperties } } },
    );
  expect([found(reading(false)), found(reading(undefined))]).toEqual([["unknown_field@a"], []]);
});

test.each([
  ["a node with no edge", doc({ a, b }, ["a > b"])],
  ["a last edge with a when", doc({ a, b }, ["a > b", maybe("b", "end")])],
  [
    "the same on another exit",
    doc({ a, b }, ["a > b > end", { ...maybe("b", "end"), on: "error" }]),
  ],
])("no_route: %s", (_, document) => {
  expect(witnessed(document)).toEqual([["no_route", "a b"]]);
});

test("no_end: a capped loop with no way out", () => {
  const document = doc({ a, b: capped }, [maybe("a", "end"), "a > b > b"]);
  expect(witnessed(document)).toEqual([["no_end", "a b"]]);
});

test.each([
  ["has no cap", { a, b }, ["a > b", maybe("b", "a"), "b > end"], "a b a"],
  ["goes by an error edge", { a }, ["a > end", "a:error > a"], "a a"],
  ["goes on after its cap", { a: capped, b }, ["a > end", "a:exhausted > b > a"], "a b a"],
  [
    "shares nodes with a capped one",
    { a: capped, b, c },
    ["a > b > c", maybe("c", "a"), maybe("c", "b"), "c > end"],
    "b c b",
  ],
  [
    "has only converge",
    { a: task({ converge: { progress: "n" } }) },
    ["a > a", "a:exhausted > end"],
    "a a",
  ],
])("unbounded_cycle: a loop that %s", (_, nodes, edges, path) => {
  expect(witnessed(doc(nodes, edges))).toEqual([["unbounded_cycle", path]]);
});

test("a witness goes down through lanes and subgraphs", () => {
  const document = lanes({ sub: subgraph(doc({ a, b }, ["a > b"])) });
  expect(witnessed(document)).toEqual([["no_route", "fork sub sub/a sub/b"]]);
});

test("a document is refused with all of its findings at once", () => {
  const document = doc({ a: task({ handler: "typo", writes: ["typo"] }), pay: pay(), lost: c }, [
    "a > pay",
    maybe("pay", "a"),
    "a:error > nowhere",
    "a:expired > end",
  ]);
  expect(found(document).sort()).toEqual([
    "no_route@pay",
    "unapproved_effect@pay",
    "unbounded_cycle@a",
    "unknown_exit@a",
    "unknown_field@a",
    "unknown_handler@a",
    "unknown_node@a",
    "unreachable@lost",
  ]);
});
