import { graph, Refused } from "edgeweave";
import { compare } from "edgeweave/evals";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { chain, doc, send, subgraph, task, undo } from "../support/documents.ts";
import { failures, numbers } from "./support.ts";

test("neither an effect's code nor its undo's is run, and what they would be given is scored", async () => {
  const real = vi.fn();
  const g = graph("shop", { state: z.object({ n: z.number() }), input: ["n"] });
  const shop = g.build({
    start: "book",
    nodes: {
      book: g.effect({ reads: ["n"], mode: "network", undo: real }, real),
      fail: g.task({}, () => Promise.reject(new Refused("Sold out."))),
    },
    edges: { book: "fail", fail: "end" },
  });
  const wanted = { status: "failed", "effects.book": [{ n: 7 }], "undos.book.length": 1 };
  expect(await failures({ graph: shop, cases: [{ input: { n: 7 } }], expect: wanted })).toEqual([]);
  expect(real).not.toHaveBeenCalled();
});

test("a handler that tasks and effects share runs for the tasks alone, in subgraphs too", async () => {
  const shared = chain({
    look: task(),
    inner: subgraph(chain({ mail: send({ undo }) })),
    mail: send(),
  });
  const nodes = [];
  const work = (_, { node }) => void nodes.push(node);
  await failures({ graph: shared, code: new Map([["work", { run: work }]]) });
  await failures({ graph: shared, handlers: { work } });
  expect(nodes).toEqual(["look", "look"]);
});

test("what one version calls an effect does not run for another that calls it a task", async () => {
  const run = vi.fn();
  const suite = {
    graph: chain({ mail: send() }),
    cases: numbers(1),
    code: new Map([["work", { run }]]),
  };
  const { after } = await compare(suite, { after: chain({ mail: task() }) });
  expect(after.results[0].failures).toEqual([
    expect.stringContaining("an effect in another version"),
  ]);
  expect(run).not.toHaveBeenCalled();
});

test.each(["mail", "mail.undo", "work"])("a function for %s is refused", async (name) => {
  await expect(
    failures({ graph: chain({ mail: send({ undo }) }), handlers: { [name]: () => null } }),
  ).rejects.toThrow('An effect takes its result from "results"');
});

test("results give an effect's receipt, its refusal or its doubt", async () => {
  const mail = doc({ mail: send({ writes: ["text"] }) }, ["mail > end", "mail:error > end!"]);
  const cases = [
    { input: {}, expected: { text: "sent" } },
    { input: {}, results: { mail: { $refused: "No." } }, expect: { verdict: "rejected" } },
    { input: {}, results: { mail: { $error: "Lost." } }, expect: { status: "held" } },
  ];
  expect(await failures({ graph: mail, cases, results: { mail: { text: "sent" } } })).toEqual([]);
});
