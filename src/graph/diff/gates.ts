// Where a graph's gates stand among its edges, and which changes of edges lead round one.

import { type Condition, pathsTested } from "../condition.ts";
import { type Edge, isEnding, type Node } from "../document.ts";
import type { Graph } from "../graph.ts";
import { fieldOf } from "../path.ts";
import { asksPeople, hasJoin, laneStarts, normalExit } from "../traits.ts";
import { pathsIn } from "../values.ts";
import { mayHold } from "./overlap.ts";

type Way = Pick<Edge, "to" | "when" | "verdict">;
/** A set of gates, a bit for each. */
type Gates = bigint;
const EVERY = -1n;
/** Pairs of an old and a new edge that one exit's proof may look at. */
const PAIRS = 400;

/** People, a join that some lane must pass by name or by count, or a subgraph with either inside. */
export function isGate(node: Node): boolean {
  if (node.kind === "subgraph") return Object.values(node.graph.nodes).some(isGate);
  if (!hasJoin(node)) return asksPeople(node);
  const { policy, required, veto } = node.join;
  return policy === "quorum" || required.length + veto.length > 0;
}

/** The fields that decide whether a gate asks, whom it asks, and what they may edit. */
export function gateFields(graph: Graph): Set<string> {
  const paths = Object.entries(graph.document.nodes).flatMap(([name, node]): string[] => {
    if (node.kind === "parallel" && isGate(node))
      return node.lanes.flatMap(({ when }) => pathsTested(when));
    if (node.kind === "subgraph") {
      const inner = gateFields(graph.child(name));
      const given = Object.entries(node.with ?? {});
      return given.flatMap(([field, value]) => (inner.has(field) ? pathsIn(value) : []));
    }
    if (!asksPeople(node)) return [];
    const people = pathsIn([node.except, ...node.ask.map(({ to }) => to)]);
    return node.kind === "ask"
      ? people
      : [...people, ...pathsTested(node.autoApprove), ...pathsIn(node.editable)];
  });
  return new Set(paths.map(fieldOf));
}

/** Each node after those that lead to it, but for the edges that close a cycle. */
function inOrder(graph: Graph): string[] {
  const seen = new Set<string>();
  const order: string[] = [];
  const visit = (name: string): void => {
    if (seen.has(name) || !graph.has(name)) return;
    seen.add(name);
    for (const { to } of graph.routes(name)) visit(to);
    for (const start of laneStarts(graph.node(name))) visit(start);
    order.push(name);
  };
  visit(graph.document.start);
  return order.reverse();
}

class Layout {
  /** For each node, and for `end`, the gates that have let through whatever reaches it. */
  readonly behind = new Map<string, Gates>();
  readonly #may = new Map<string, Gates>();
  readonly #must = new Map<string, Gates>();
  /** For each node of a lane, the key under which is kept what follows its join. */
  readonly #joins = new Map<string, string>();
  #moved = true;

  constructor(graph: Graph, bits: Map<string, Gates>) {
    const order = inOrder(graph);
    for (const fork of order) {
      for (const name of laneStarts(graph.node(fork)).flatMap(graph.flow))
        this.#joins.set(name, `${fork}/met`);
    }
    this.behind.set(graph.document.start, 0n);
    while (this.#moved) {
      this.#moved = false;
      for (const name of order) this.#forward(graph, name, bits.get(name) ?? 0n);
      for (const name of order.toReversed()) this.#backward(graph, name, bits.get(name) ?? 0n);
    }
  }

  #target(from: string, { to, verdict }: Way): string {
    return (to === "join" && !verdict && this.#joins.get(from)) || to;
  }

  /** The gates that a thread which leaves `from` this way may come to. */
  may(from: string, way: Way): Gates {
    return this.#may.get(this.#target(from, way)) ?? 0n;
  }

  /** The gates that it cannot pass without coming to. */
  must(from: string, way: Way): Gates {
    const target = this.#target(from, way);
    return isEnding(target) && !way.verdict ? 0n : (this.#must.get(target) ?? EVERY);
  }

  #set(sets: Map<string, Gates>, name: string, gates: Gates): void {
    this.#moved ||= sets.get(name) !== gates;
    sets.set(name, gates);
  }

  #forward(graph: Graph, name: string, own: Gates): void {
    const node = graph.node(name);
    const passed = this.behind.get(name) ?? EVERY;
    const meet = (to: string, gates: Gates): void =>
      this.#set(this.behind, to, (this.behind.get(to) ?? EVERY) & gates);
    for (const start of laneStarts(node)) meet(start, passed);
    for (const { to, on, verdict } of graph.routes(name)) {
      if (!verdict && to !== "join") meet(to, on === normalExit(node) ? passed | own : passed);
    }
  }

  #backward(graph: Graph, name: string, own: Gates): void {
    const gather = (key: string, ways: Way[], lanes: Way[]): void => {
      const may = [...ways, ...lanes].reduce((gates, way) => gates | this.may(name, way), own);
      this.#set(this.#may, key, may);
      this.#set(
        this.#must,
        key,
        own | ways.reduce((gates, way) => gates & this.must(name, way), EVERY),
      );
    };
    const lanes = laneStarts(graph.node(name)).map((to) => ({ to }));
    gather(name, graph.routes(name), lanes);
    if (lanes.length > 0) gather(`${name}/met`, graph.routes(name, "met"), []);
  }
}

/** When the edge at `index` is the one that is taken. */
const taken = (ways: Way[], index: number): Condition[] =>
  ways.slice(0, index + 1).map(({ when = {} }, at) => (at === index ? when : { $not: when }));

/** Compares the edges of two versions of one document, for the gates that both have. */
export class Bypasses {
  readonly #gates: string[];
  readonly #graph: Graph;
  readonly #before: Layout;
  readonly #after: Layout;

  constructor(before: Graph, after: Graph) {
    this.#graph = before;
    this.#gates = Object.keys(before.document.nodes).filter(
      (name) => after.has(name) && isGate(before.node(name)),
    );
    const bits = new Map(this.#gates.map((name, index) => [name, 1n << BigInt(index)]));
    this.#before = new Layout(before, bits);
    this.#after = new Layout(after, bits);
  }

  #first(gates: Gates): string | undefined {
    return gates === 0n ? undefined : this.#gates[(gates & -gates).toString(2).length - 1];
  }

  /** A node that only a gate's consent led to, and that can now be reached without it. */
  exposed(): { node: string; gate: string } | undefined {
    for (const [node, gates] of this.#before.behind) {
      const gate = this.#first(gates & ~(this.#after.behind.get(node) ?? EVERY));
      if (gate) return { node, gate };
    }
    return undefined;
  }

  #harm(name: string, old: Way, now: Way): string | undefined {
    if (now.verdict || (old.to === now.to && !old.verdict)) return undefined;
    if (old.verdict) return "What was rejected may now go on.";
    const had = this.#before.may(name, old);
    const lost =
      (had & ~this.#after.may(name, now)) |
      (had & this.#before.must(name, old) & ~this.#after.must(name, now));
    const gate = this.#first(lost);
    return gate && `What went to "${old.to}" may now go to "${now.to}", round the gate "${gate}".`;
  }

  /** Why it weakens a gate that threads take the ways `after` in place of `before`, if it does. */
  rerouted(name: string, before: Way[], after: Way[]): string | undefined {
    let pairs = PAIRS;
    for (const [from, old] of before.entries()) {
      if (!old.verdict && this.#before.may(name, old) === 0n) continue;
      for (const [to, now] of after.entries()) {
        const harm = this.#harm(name, old, now);
        if (!harm) continue;
        if (--pairs < 0 || mayHold({ $and: [...taken(before, from), ...taken(after, to)] }))
          return harm;
      }
    }
    return undefined;
  }

  /** As `rerouted`, for one exit. A gate's refusal may not lead anywhere new but to a rejection. */
  ofExit(name: string, exit: string, before: Way[], after: Way[]): string | undefined {
    const node = this.#graph.node(name);
    const isNew = ({ to, verdict }: Way): boolean =>
      !verdict && !before.some((old) => old.to === to && !old.verdict);
    const opened = isGate(node) && exit !== normalExit(node) && after.find(isNew);
    return opened
      ? `The gate's exit "${exit}" now leads on to "${opened.to}".`
      : this.rerouted(name, before, after);
  }
}
