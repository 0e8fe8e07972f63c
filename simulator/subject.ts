// The graph that a seed runs, in two versions that have passed the real checks.
import { compile } from "../src/check/compile.ts";
import { EdgeweaveError, orRefusal } from "../src/errors.ts";
import type { Document, Node } from "../src/graph/document.ts";
import { millis } from "../src/graph/duration.ts";
import type { Version } from "../src/graph/version.ts";
import { Dice } from "./dice.ts";
import { randomGraph, revised } from "./graphs.ts";

/** Checking a graph costs about as much as running it, so this many seeds in a row share one. */
const SEEDS_A_GRAPH = 16;
export const HANDLERS = ["work", "think", "act", "revert"] as const;

export interface Subject {
  versions: [first: Version, revised: Version];
  document: Document;
  retentionMs: number;
  /** By name, which no other node has in any subgraph. */
  nodes: Map<string, Node>;
  /** Where each node's edges lead. */
  next: Map<string, string[]>;
}

const declared = new Map(HANDLERS.map((name) => [name, {}]));

const nodesOf = ({ nodes }: Document): [string, Node][] =>
  Object.entries(nodes).flatMap(([name, node]) => [
    [name, node],
    ...(node.kind === "subgraph" ? nodesOf(node.graph) : []),
  ]);

function make(dice: Dice): Subject {
  const written = randomGraph(dice);
  const first = orRefusal(() => compile(written, declared));
  if (first instanceof EdgeweaveError) return make(dice);
  const document: Document = JSON.parse(first.text);
  const versions: Subject["versions"] = [first, compile(revised(written, dice), declared)];
  const nodes = new Map(nodesOf(document));
  const inner = [...nodes.values()].flatMap((node) =>
    node.kind === "subgraph" ? node.graph.edges : [],
  );
  const edges = Map.groupBy([...document.edges, ...inner], ({ from }) => from);
  const next = new Map([...edges].map(([from, ways]) => [from, ways.map(({ to }) => to)]));
  const retentionMs = document.retention ? millis(document.retention) : Infinity;
  return { versions, document, retentionMs, nodes, next };
}

let last: { number: number; subject: Subject } | undefined;

export function subjectOf(seed: number): Subject {
  const number = Math.floor(seed / SEEDS_A_GRAPH);
  if (last?.number !== number) last = { number, subject: make(new Dice(-2 - number)) };
  return last.subject;
}
