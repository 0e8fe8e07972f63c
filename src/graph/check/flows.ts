// The tree of flows, and ways through it to show as witnesses.

import { spend } from "../../base/effort.ts";
import type { Finding } from "../../base/errors.ts";
import { memoize, memoizeWeakly } from "../../base/memoize.ts";
import type { Graph } from "../graph.ts";

/** A flow, as the checks see it. */
export interface Scope {
  graph: Graph;
  start: string;
  /** What steps put before this flow's node names: `research/` in a subgraph. */
  prefix: string;
  depth: number;
  /** The node that opens this flow, and which of its lanes this is. */
  parent?: { scope: Scope; node: string; lane: number };
}

export const endsAtJoin = ({ graph, parent }: Scope): boolean => parent?.scope.graph === graph;

/** Notes on nodes, by their graph and then their name. A label would cost more at each level of subgraphs. */
export const byNode = <Note>(): ((graph: Graph) => Map<string, Note>) =>
  memoize((_: Graph) => new Map());

/** Each flow of `graph`, outermost first. A start that two nodes share is listed twice, but entered once. */
export function scopesOf(graph: Graph): Scope[] {
  const scopes: Scope[] = [{ graph, start: graph.document.start, prefix: "", depth: 0 }];
  const openedIn = byNode<true>();
  for (const scope of scopes) {
    spend(200 + 20 * scope.graph.flow(scope.start).length);
    const opened = openedIn(scope.graph);
    for (const node of scope.graph.flow(scope.start)) {
      if (opened.has(node)) continue;
      opened.set(node, true);
      for (const [lane, flow] of scope.graph.flowsUnder(node).entries()) {
        const prefix = flow.graph === scope.graph ? scope.prefix : `${scope.prefix}${node}/`;
        scopes.push({ ...flow, prefix, depth: scope.depth + 1, parent: { scope, node, lane } });
      }
    }
  }
  return scopes;
}

export const labels = (scope: Scope, names: string[]): string[] =>
  names.map((name) => scope.prefix + name);

/** Follows `links` from `name` until it runs out. */
export function trail(links: Map<string, string | undefined>, name: string): string[] {
  const names = [name];
  for (let next = links.get(name); next !== undefined; next = links.get(next)) names.push(next);
  return names;
}

/** For each node of a flow, the one before it on a shortest way there. */
const arrivalsIn = memoizeWeakly(({ graph, start }: Scope) => {
  const from = new Map<string, string | undefined>([[start, undefined]]);
  for (const node of graph.flow(start)) {
    for (const { to } of graph.edgesFrom(node)) if (!from.has(to)) from.set(to, node);
  }
  spend(200 * from.size);
  return from;
});

/** A shortest way from the start of the whole graph to `name`. */
export function wayTo(scope: Scope, name: string): string[] {
  const outer = scope.parent ? wayTo(scope.parent.scope, scope.parent.node) : [];
  const way = [...outer, ...labels(scope, trail(arrivalsIn(scope), name).reverse())];
  spend(5 * way.length);
  return way;
}

export const arrows = (path: string[]): string =>
  (path.length > 12 ? [...path.slice(0, 5), "…", ...path.slice(-6)] : path).join(" → ");

/** A finding about a node of this flow, with the way to it. */
export const at = (
  scope: Scope,
  name: string,
  code: Finding["code"],
  message: string,
): Finding => ({
  code,
  node: scope.prefix + name,
  message,
  path: wayTo(scope, name),
});
