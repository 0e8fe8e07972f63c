// A model's call is well formed, and no edge or rule hangs on its prose: a model chooses only through an enum.
import type { Finding } from "../errors.ts";
import { pathsCompared } from "../graph/condition.ts";
import type { Graph } from "../graph/graph.ts";
import { examine } from "../graph/issues.ts";
import { isObject } from "../graph/json.ts";
import { memoizeWeakly } from "../graph/memoize.ts";
import { type AgentInput, agentFields, modelHandlers } from "../graph/model-call.ts";
import { admits, type Keywords } from "../graph/schema/json-schema.ts";
import { isCall } from "../graph/traits.ts";
import { pathsIn } from "../graph/values.ts";
import { limits } from "../limits.ts";

const isProse = (schema: Keywords): boolean =>
  [schema.type ?? "string"].flat().includes("string") && !schema.enum && schema.const === undefined;

const hasParts = ({ type }: Keywords): boolean => type === "object" || type === "array";

/** Whether the path is free text, or a list of it, in one of the `written` fields. */
function holdsProse(graph: Graph, written: Set<string>, path: string): boolean {
  const [field = "", ...keys] = path.split(".");
  const at = (inner: string[]): boolean =>
    admits(graph.document.state, graph.fields.schema(field), inner, isProse);
  return written.has(field) && keys.length < limits.nesting && (at(keys) || at([...keys, "0"]));
}

/** Whether a copy of what is at the path may have a model's text in it. */
function carriesProse(graph: Graph, written: Set<string>, path: string): boolean {
  const [field = "", ...keys] = path.split(".");
  // The text inside a list or an object is found when a path goes into the copy.
  const whole =
    written.has(field) &&
    keys.length < limits.nesting &&
    admits(graph.document.state, graph.fields.schema(field), keys, hasParts);
  return whole || holdsProse(graph, written, path);
}

/**
 * The fields that a model writes, directly or through a subgraph, and those that its text is copied to.
 * `passed` are the inputs through which the graph around this one hands it such text.
 */
function fieldsWithProse(graph: Graph, passed: string[]): Set<string> {
  const nodes = Object.entries(graph.document.nodes);
  const fields = nodes.flatMap(([name, node]) => {
    if (isCall(node)) return modelHandlers.has(node.handler) ? node.writes : [];
    if (node.kind !== "subgraph") return [];
    const inner = modelFields(graph.child(name));
    return Object.keys(node.returns).filter((field) => inner.has(node.returns[field] as string));
  });
  const own: string[] = Object.values(agentFields);
  const written = new Set([...passed, ...fields.filter((field) => !own.includes(field))]);
  const copies = nodes.flatMap(([, node]): [to: string, from: string][] => {
    if (node.kind === "map") return [[node.as, node.over]];
    if (!isCall(node) || node.handler !== "set" || !isObject(node.with)) return [];
    return Object.entries(node.with).flatMap(([to, value]) =>
      pathsIn(value).map((from): [string, string] => [to, from]),
    );
  });
  const copiesOf = Map.groupBy(copies, ([, from]) => from.split(".")[0]);
  for (const field of written) {
    for (const [to, from] of copiesOf.get(field) ?? [])
      if (!own.includes(to) && carriesProse(graph, written, from)) written.add(to);
  }
  return written;
}

const modelFields = memoizeWeakly((graph: Graph): Set<string> => fieldsWithProse(graph, []));

/** No rule of the graph or of its subgraphs tests a model's text, wherever that was written. */
export function* checkRules(graph: Graph, prefix = "", passed: string[] = []): Generator<Finding> {
  const written = fieldsWithProse(graph, passed);
  for (const [name, node] of Object.entries(graph.document.nodes)) {
    for (const path of new Set(node.kind === "approval" ? pathsCompared(node.autoApprove) : [])) {
      if (!holdsProse(graph, written, path)) continue;
      const message = `"${prefix}${name}" approves by itself on "${path}", which is free text from a model. Make it an enum.`;
      yield { code: "prose_route", node: prefix + name, message };
    }
    if (node.kind !== "subgraph") continue;
    const inputs = Object.entries(isObject(node.with) ? node.with : {}).filter(([, value]) =>
      pathsIn(value).some((path) => carriesProse(graph, written, path)),
    );
    const fields = inputs.map(([field]) => field);
    yield* checkRules(graph.child(name), `${prefix}${name}/`, fields);
  }
}

export function* checkModels(graph: Graph, prefix: string): Generator<Finding> {
  const written = modelFields(graph);
  for (const [name, node] of Object.entries(graph.document.nodes)) {
    const finding = (code: Finding["code"], message: string): Finding => ({
      code,
      node: prefix + name,
      message: `"${prefix}${name}" ${message}`,
    });
    const schema = isCall(node) && modelHandlers.get(node.handler);
    if (schema) {
      const read = examine(schema, node.with, ["with"]);
      for (const { message } of "problems" in read ? read.problems : []) {
        yield finding("invalid_document", `calls a model, and ${message}.`);
      }
      if (node.kind === "effect" || node.writes.length === 0) {
        yield finding(
          "invalid_document",
          "calls a model, so it must be a task that writes at least one field.",
        );
      }
      for (const tool of ("data" in read && (read.data as Partial<AgentInput>).tools) || []) {
        if (graph.has(tool.name) && graph.node(tool.name).kind === "subgraph") continue;
        yield finding(
          "unknown_node",
          `offers the tool "${tool.name}", which is not a subgraph node.`,
        );
      }
      if (node.exits.length > 0)
        yield finding(
          "prose_route",
          "calls a model, so it has no exits of its own. Have it write an enum, and route on that.",
        );
    }
    const lanes = node.kind === "parallel" ? node.lanes : [];
    for (const path of new Set(
      [...graph.routes(name), ...lanes].flatMap(({ when }) => pathsCompared(when)),
    )) {
      if (!holdsProse(graph, written, path)) continue;
      yield finding(
        "prose_route",
        `routes on "${path}", which is free text from a model. Make it an enum.`,
      );
    }
  }
}
