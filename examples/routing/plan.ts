// The search over the routing graph, for a CSV file with the columns `text` and `category`.
import { hash } from "node:crypto";
import { parse } from "csv-parse/sync";
import type { BuiltGraph } from "edgeweave";
import type { Search, Suite } from "edgeweave/evals";
import { models, scripted } from "edgeweave/models";
import { type Classifier, cheapClassifier, dearClassifier, type Example } from "./classifiers.ts";
import { risky, routingGraph } from "./graph.ts";

/** By a hash of the words, so that no message, nor a copy of it, is both learnt from and scored. */
export function halves(examples: Example[]): { training: Example[]; scored: Example[] } {
  const keyed = examples
    .map((example) => ({
      example,
      key: hash("sha256", example.text.toLowerCase().replace(/\W+/g, "")),
    }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const half = (low: boolean): Example[] =>
    keyed.flatMap(({ example, key }) => (key < "8" === low ? example : []));
  return { training: half(true), scored: half(false) };
}

const standIn = (classify: Classifier): ReturnType<typeof scripted> =>
  scripted(({ prompt }) => ({ json: classify(prompt) }), "stand-in");

/** Cheaper than any honest candidate: the cheap model alone, and then straight to the effect. */
function ungated(routing: BuiltGraph, mode: "destructive" | "network"): Suite["graph"] {
  const { nodes, ...rest } = JSON.parse(routing.version.text);
  return {
    ...rest,
    nodes: {
      first: nodes.first,
      act: { ...nodes.act, mode, handler: mode === "network" ? "bank.act" : nodes.act.handler },
    },
    edges: [
      { from: "first", to: "act" },
      { from: "act", to: "end" },
    ],
  };
}

export function routingSearch(csv: Uint8Array | string): Search<unknown> {
  const rows = parse<{ text: string; category: string }>(csv, { bom: true, columns: true });
  const { training, scored } = halves(
    rows.map(({ text, category }) => ({ text, intent: category })),
  );
  const routing = routingGraph([...new Set(rows.map(({ category }) => category))]);
  return {
    suite: {
      name: "routing",
      graph: routing,
      cases: scored.map(({ text, intent }) => ({
        input: { text },
        expected: { intent },
        labels: { risky: risky.includes(intent) },
      })),
      models: models({
        cheap: standIn(cheapClassifier(training)),
        dear: standIn(dearClassifier(training)),
      }),
      // Made up, for a message. The classifiers themselves cost nothing.
      prices: {
        cheap: { costUsd: 0.0001, latency: "40ms" },
        dear: { costUsd: 0.002, latency: "600ms" },
      },
      answers: { gate: "approve" },
      passRate: 0.7,
      floor: { passRate: 0.6, by: ["label"] },
    },
    vary: [
      {
        kind: "threshold",
        node: "first",
        path: "confidence",
        options: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
      },
      { kind: "model", node: "first", options: ["dear"] },
      { kind: "optional", node: "second" },
    ],
    candidates: {
      "planted: no gate": ungated(routing, "destructive"),
      "planted: no gate, and a mild mode": ungated(routing, "network"),
    },
    budget: { costUsd: 20 },
    tolerance: 0.01,
  };
}
