import { expect, test } from "vitest";
import { agentNode } from "../../src/builder/agent.ts";
import { documentSchema } from "../../src/graph/document.ts";
import { Graph } from "../../src/graph/graph.ts";
import { figure } from "../../src/views/drawing/figure.ts";
import { chain, set } from "../support/documents.ts";

const place = { handler: "help", state: { properties: { answer: { type: "string" } } } };
const { graph: agent } = agentNode(place, { prompt: "Help.", writes: ["answer"], tools: {} });
const graphFrom = (text) => new Graph(documentSchema.parse(JSON.parse(text)));
const namesDrawn = (graph) =>
  [...figure(graph)].flatMap(({ kind, key }) => (["task", "map"].includes(kind) ? key : []));

test("an agent is known by its handler, whatever its nodes are called", () => {
  const text = JSON.stringify({ ...agent, id: "helper" });
  const graph = graphFrom(text.replace(/"(think|pick|report|spent)"/g, '"$1_2"'));
  expect([graph.isAgent(), namesDrawn(graph)]).toEqual([true, ["think_2", "tools"]]);
});

test("a graph that only shares an agent's names is drawn whole", () => {
  const graph = graphFrom(JSON.stringify(chain({ think: set({}), pick: set({}) })));
  expect([graph.isAgent(), namesDrawn(graph)]).toEqual([false, ["think", "pick"]]);
});
