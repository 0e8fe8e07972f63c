// The variations that change a document's shape. Each function changes the document in place.
import { pathsTested } from "../../graph/condition.ts";
import type { Document, Edge, Node } from "../../graph/document.ts";
import { Graph } from "../../graph/graph.ts";
import { fieldOf } from "../../graph/path.ts";
import { laneStarts, normalExit } from "../../graph/traits.ts";
import { invalid } from "../suite.ts";

export function inSeries({ nodes }: Document, name: string): void {
  const node = nodes[name];
  if (node?.kind !== "parallel") throw invalid(`"${name}" is not a parallel node.`);
  for (const [index, { start }] of node.lanes.slice(0, -1).entries()) {
    const after = node.lanes[index + 1]?.after;
    if (!after?.includes(start)) after?.push(start);
  }
}

/** Makes the graph or lane that started at the node `from` start at `to`. */
function restart(document: Document, from: string, to: string): void {
  const renamed = (name: string): string => (name === from ? to : name);
  document.start = renamed(document.start);
  for (const node of Object.values(document.nodes)) {
    if (node.kind === "map") node.start = renamed(node.start);
    if (node.kind !== "parallel") continue;
    node.lanes = node.lanes.map((lane) => ({
      ...lane,
      start: renamed(lane.start),
      after: lane.after.map(renamed),
    }));
    node.join.required = node.join.required.map(renamed);
    node.join.veto = node.join.veto.map(renamed);
  }
}

export function inParallel(document: Document, names: string[]): void {
  const graph = new Graph(document);
  const onward = (name: string): Edge[] => graph.edgesFrom(name, normalExit(graph.node(name)));
  for (const [index, name] of names.slice(0, -1).entries()) {
    if (onward(name).some(({ to }) => to !== names[index + 1]))
      throw invalid(`"${name}" does not always lead to "${names[index + 1]}".`);
  }
  const [first, last] = [names[0], names.at(-1)] as [string, string];
  const fork = `${first}_together`;
  if (graph.has(fork)) throw invalid(`There is a node "${fork}" already.`);
  restart(document, first, fork);
  const isOnward = ({ from, on }: Edge): boolean =>
    names.includes(from) && on === normalExit(graph.node(from));
  document.edges = [
    ...document.edges.filter((edge) => !isOnward(edge)),
    ...names.map((from) => ({ from, on: normalExit(graph.node(from)), to: "join" })),
    ...onward(last).map(({ when, to, verdict }) => ({ from: fork, on: "met", when, to, verdict })),
  ].map((edge) => (edge.to === first ? { ...edge, to: fork } : edge));
  document.nodes[fork] = {
    kind: "parallel",
    lanes: names.map((start) => ({ start, after: [] })),
    join: { policy: "all", required: [], veto: [] },
  };
}

/** The nodes that `starts` lead to, through lanes too, without going through `barred`. */
export function reachedFrom(graph: Graph, starts: string[], barred?: string): Set<string> {
  const isOpen = (name: string): boolean => graph.has(name) && name !== barred;
  const reached = new Set(starts.filter(isOpen));
  for (const name of reached) {
    const next = [...graph.edgesFrom(name).map(({ to }) => to), ...laneStarts(graph.node(name))];
    for (const other of next.filter(isOpen)) reached.add(other);
  }
  return reached;
}

export const forkOf = ({ nodes }: Document, name: string): Node | undefined =>
  Object.values(nodes).find((node) => node.kind === "parallel" && laneStarts(node).includes(name));

/** Returns the edges that still make sense once the node is gone: those that do not test what it writes. */
export function keptRoutes(graph: Graph, name: string): Edge[] {
  const isOwn = (path: string): boolean => graph.writes(name).includes(fieldOf(path));
  const routes = graph.edgesFrom(name, normalExit(graph.node(name)));
  // An edge such as "if it is good, go on" stands for the reviewer's consent, when all else is sent back.
  const fallback = routes.at(-1);
  const sendsBack = (edge: Edge): boolean =>
    edge.verdict !== undefined || reachedFrom(graph, [edge.to]).has(name);
  const consent =
    fallback && sendsBack(fallback) ? routes.findLast((edge) => !sendsBack(edge)) : fallback;
  if (!consent) throw invalid(`"${name}" has no edge that goes on without it.`);
  const before = routes.slice(0, routes.indexOf(consent as (typeof routes)[number]));
  return [
    ...before.filter(({ when }) => !pathsTested(when).some(isOwn)),
    { ...consent, when: undefined },
  ];
}

/** Drops the conditions that no longer decide anything, because their edge leads where the last one does. */
function plainly(routes: Edge[]): Edge[] {
  const last = routes.at(-1) as Edge;
  const differs = routes.findLastIndex(
    ({ to, verdict }) => to !== last.to || verdict !== last.verdict,
  );
  return [...routes.slice(0, differs + 1), last];
}

function splice(document: Document, name: string): void {
  const kept = keptRoutes(new Graph(document), name);
  const into = document.edges.filter(({ to }) => to === name);
  if (kept.length === 1) restart(document, name, (kept[0] as Edge).to);
  document.edges = document.edges.flatMap((edge) =>
    edge.to !== name
      ? edge
      : kept.map(({ when, to, verdict }) => ({
          ...edge,
          when: when && edge.when ? { $and: [edge.when, when] } : (when ?? edge.when),
          to,
          verdict,
        })),
  );
  const exits = Map.groupBy(document.edges, ({ from, on }) => `${from}:${on}`);
  const touched = new Set(into.map(({ from, on }) => `${from}:${on}`));
  document.edges = [...exits].flatMap(([exit, routes]) =>
    touched.has(exit) ? plainly(routes) : routes,
  );
}

/** Takes out a node, or the lane that starts with it, and whatever only it led to. */
export function without(document: Document, name: string): void {
  const fork = forkOf(document, name);
  if (fork?.kind === "parallel") {
    const { after = [] } = fork.lanes.find(({ start }) => start === name) ?? {};
    const others = (names: string[]): string[] => names.filter((other) => other !== name);
    fork.lanes = fork.lanes
      .filter(({ start }) => start !== name)
      .map((lane) =>
        lane.after.includes(name)
          ? { ...lane, after: [...new Set([...after, ...others(lane.after)])] }
          : lane,
      );
    fork.join = {
      ...fork.join,
      required: others(fork.join.required),
      veto: others(fork.join.veto),
    };
  } else splice(document, name);
  const reached = reachedFrom(new Graph(document), [document.start]);
  if (reached.has(name))
    throw invalid(`"${name}" starts its flow and branches, so it cannot be left out.`);
  document.nodes = Object.fromEntries(
    Object.entries(document.nodes).filter(([other]) => reached.has(other)),
  );
  document.edges = document.edges.filter(({ from }) => reached.has(from));
}
