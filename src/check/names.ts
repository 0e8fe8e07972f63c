// Every name that a document uses stands for something.

import { type Finding, quoted } from "../errors.ts";
import { pathsTested } from "../graph/condition.ts";
import { isEnding, type Node } from "../graph/document.ts";
import type { Graph } from "../graph/graph.ts";
import { isObject } from "../graph/json.ts";
import { without } from "../graph/names.ts";
import { WHOLE } from "../graph/path.ts";
import { replaces } from "../graph/reducers.ts";
import { admits } from "../graph/schema/json-schema.ts";
import {
  callsOf,
  directWrites,
  exitsOf,
  isCall,
  isFork,
  laneStarts,
  localsOf,
  ownReads,
  ownWrites,
} from "../graph/traits.ts";
import { pathsIn } from "../graph/values.ts";
import { limits } from "../limits.ts";

type Mistake = [Finding["code"], string];

export function* badPaths(graph: Graph, paths: string[]): Generator<Mistake> {
  for (const path of new Set(paths)) {
    const [field = "", ...keys] = path.split(".");
    if (keys.length >= limits.nesting) {
      yield ["unknown_field", `reads "${path}", which is over ${limits.nesting} levels deep.`];
      continue;
    }
    const schema = graph.fields.schema(field);
    if (path === WHOLE || (schema !== undefined && admits(graph.document.state, schema, keys)))
      continue;
    yield ["unknown_field", `reads "${path}", which the state's schema rules out.`];
  }
}

/** The keys that a value is known to have before it is resolved. */
const writtenKeys = (value: unknown): string[] =>
  isObject(value) ? Object.keys(value).filter((key) => !key.startsWith("$")) : [];

function* kindProblems(graph: Graph, name: string, node: Node): Generator<Mistake> {
  if (isCall(node) && node.handler === "set") {
    for (const field of without(writtenKeys(node.with), node.writes)) {
      yield ["unknown_field", `sets "${field}", which is not in its writes.`];
    }
  }
  for (const call of callsOf(node)) {
    const url = call.handler === "http" && isObject(call.with) && call.with.url;
    if (typeof url === "string" && pathsIn({ $text: url }).length > 0)
      yield [
        "invalid_document",
        `has a placeholder in a url that is plain text. Write it as {"$text": "…"}.`,
      ];
  }
  if (node.kind === "approval") {
    for (const field of ownWrites(node).filter((key) => !replaces(graph.fields.reducer(key)))) {
      yield [
        "invalid_document",
        `lets "${field}" be edited, but its reducer would not replace it.`,
      ];
    }
    const target =
      node.authorizes !== undefined && graph.has(node.authorizes) && graph.node(node.authorizes);
    if (target && !isCall(target) && !isFork(target)) {
      yield [
        "invalid_document",
        `authorizes "${node.authorizes}", which is a ${target.kind} and does nothing.`,
      ];
    }
  }
  if (node.kind === "subgraph") {
    for (const field of without(writtenKeys(node.with), node.graph.input)) {
      yield ["unknown_field", `passes "${field}", which is not an input of "${node.graph.id}".`];
    }
    for (const field of [...Object.values(node.returns), ...Object.values(node.exits)]) {
      if (graph.child(name).fields.schema(field) !== undefined) continue;
      yield ["unknown_field", `returns "${field}", which is not a field of "${node.graph.id}".`];
    }
  }
}

function* nodeProblems(graph: Graph, name: string, node: Node): Generator<Mistake> {
  const routes = graph.routes(name);
  const authorized = node.kind === "approval" && node.authorizes ? [node.authorizes] : [];
  const led = routes.map(({ to }) => to).filter((to) => !isEnding(to));
  for (const target of [...led, ...laneStarts(node), ...authorized]) {
    if (!graph.has(target)) yield ["unknown_node", `names "${target}", which is not a node.`];
  }
  const exits = exitsOf(node);
  for (const on of without(
    routes.map((route) => route.on),
    exits,
  )) {
    yield ["unknown_exit", `has no exit "${on}". Its exits are ${quoted(exits)}.`];
  }
  for (const field of [...directWrites(node), ...localsOf(node)]) {
    if (graph.fields.schema(field) !== undefined) continue;
    yield ["unknown_field", `writes "${field}", which is not a field of the state.`];
  }
  if (node.into && ownWrites(node).includes(node.into)) {
    yield ["write_conflict", `writes "${node.into}" and also puts its exit's detail into it.`];
  }
  yield* badPaths(graph, [...ownReads(node), ...routes.flatMap(({ when }) => pathsTested(when))]);
  yield* kindProblems(graph, name, node);
}

export function* checkNames(graph: Graph, prefix: string): Generator<Finding> {
  const { start, edges, nodes, key } = graph.document;
  for (const [code, problem] of badPaths(graph, [
    ...pathsIn(key?.value),
    ...(key?.order ? [key.order] : []),
  ]))
    yield { code, message: `The key ${problem}` };
  if (!graph.has(start)) {
    yield {
      code: "unknown_node",
      node: prefix + start,
      message: `The start, "${start}", is not a node.`,
    };
  }
  for (const { from } of edges.filter((edge) => !graph.has(edge.from))) {
    yield {
      code: "unknown_node",
      node: prefix + from,
      message: `An edge leaves "${from}", which is not a node.`,
    };
  }
  for (const [name, node] of Object.entries(nodes)) {
    for (const [code, problem] of nodeProblems(graph, name, node)) {
      yield { code, node: prefix + name, message: `"${prefix}${name}" ${problem}` };
    }
  }
}
