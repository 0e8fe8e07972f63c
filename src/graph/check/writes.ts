// Lanes that `after` does not order share a field only through a reducer.

import { type Finding, quoted } from "../../base/errors.ts";
import type { NodeOf } from "../document.ts";
import type { Graph } from "../graph.ts";
import { without } from "../names.ts";
import { hasJoin, isRace, localsOf } from "../traits.ts";
import { at, type Scope } from "./flows.ts";

const replaced = (graph: Graph, start: string): string[] =>
  graph.flowWrites(start).filter((field) => graph.fields.reducer(field) === "replace");

function* laneConflicts(graph: Graph, node: NodeOf<"parallel">): Generator<string> {
  // Writers of a field are in order when each comes after the one before it.
  const lastWriter = new Map<string, number>();
  for (const [lane, { start }] of node.lanes.entries()) {
    for (const field of replaced(graph, start)) {
      const rival = lastWriter.get(field);
      lastWriter.set(field, lane);
      if (rival === undefined || graph.lanesBefore(node)[lane]?.includes(rival)) continue;
      const lanes = quoted([node.lanes[rival]?.start as string, start]);
      yield `The lanes ${lanes} both write "${field}", so one write would be lost. Give it a reducer, or order them with after.`;
    }
  }
}

function* itemConflicts(graph: Graph, node: NodeOf<"map">): Generator<string> {
  for (const field of without(replaced(graph, node.start), localsOf(node))) {
    yield `Each item of the lane "${node.start}" writes "${field}", so all writes but one would be lost. Give it a reducer, or list it in locals.`;
  }
}

export function* checkWrites(scope: Scope): Generator<Finding> {
  const { graph, start, prefix } = scope;
  for (const name of graph.flow(start)) {
    const node = graph.node(name);
    if (!hasJoin(node) || isRace(node.join)) continue;
    for (const conflict of node.kind === "map"
      ? itemConflicts(graph, node)
      : laneConflicts(graph, node)) {
      yield at(scope, name, "write_conflict", `"${prefix}${name}": ${conflict}`);
    }
  }
}
