// The variations that keep a document's shape and change one node's settings. Each function changes the
// document in place.
import { quoted } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { type Condition, comparisons, isCombinator } from "../../graph/condition.ts";
import type { Document, Node } from "../../graph/document.ts";
import { modelHandlers } from "../../graph/model-call.ts";
import { fieldOf, WHOLE } from "../../graph/path.ts";
import { isAgentTask, isCall } from "../../graph/traits.ts";
import { pathsIn } from "../../graph/values.ts";
import { invalid } from "../suite.ts";

export interface Spot {
  document: Document;
  name: string;
  node: Node;
}

export function locate(top: Document, label: string): Spot {
  const [name = "", ...rest] = label.split("/");
  const found = Object.hasOwn(top.nodes, name) ? top.nodes[name] : undefined;
  if (found && rest.length === 0) return { document: top, name, node: found };
  if (found?.kind === "subgraph") return locate(found.graph, rest.join("/"));
  throw invalid(`There is no node "${name}".`);
}

/** Returns the task or effect at a spot. For an agent, that is the task inside it which calls the model. */
function callAt({ node, name }: Spot): Extract<Node, { handler: string }> {
  const call = node.kind === "subgraph" ? Object.values(node.graph.nodes).find(isAgentTask) : node;
  if (call && isCall(call)) return call;
  throw invalid(`"${name}" is no task, effect or agent.`);
}

/** Rewrites each prompt and instruction of a model's node, and says whether it has any. */
function reword({ node }: Spot, rewrite: (text: string) => string): boolean {
  const isModel = node.kind === "subgraph" || (isCall(node) && modelHandlers.has(node.handler));
  const given = isModel && isObject(node.with) ? node.with : {};
  const keys = Object.keys(given).filter((key) => /^_?(prompt|instructions)$/.test(key));
  for (const key of keys) {
    const value = given[key];
    if (typeof value === "string") given[key] = rewrite(value);
    else if (isObject(value) && typeof value.$text === "string") value.$text = rewrite(value.$text);
  }
  return keys.length > 0;
}

export function setModel(spot: Spot, model: string): void {
  const call = callAt(spot);
  if (!modelHandlers.has(call.handler) || !isObject(call.with))
    throw invalid(`"${spot.name}" calls no model.`);
  call.with.model = model;
}

export function setAttempts(spot: Spot, attempts: number): void {
  callAt(spot).retry.attempts = attempts;
}

export function setFragment(spot: Spot, fragment: string, option: string): void {
  let found = false;
  reword(spot, (text) => {
    found ||= text.includes(fragment);
    return text.replaceAll(fragment, () => option);
  });
  if (!found) throw invalid(`No prompt of "${spot.name}" has ${JSON.stringify(fragment)}.`);
}

/** Each place in a condition where `path` is ordered against a number. */
function bounds(
  condition: Condition | undefined,
  path: string,
): { test: JsonObject; operator: string }[] {
  return Object.entries(condition ?? {}).flatMap(([key, test]) => {
    if (isCombinator(key))
      return ([test].flat() as Condition[]).flatMap((part) => bounds(part, path));
    return comparisons(test)
      .filter(
        ([operator, operand]) =>
          key === path && /^\$[gl]te?$/.test(operator) && typeof operand === "number",
      )
      .map(([operator]) => ({ test: test as JsonObject, operator }));
  });
}

export function setThreshold(
  { document, name, node }: Spot,
  path: string,
  only: string | undefined,
  value: number,
): void {
  const conditions = [
    ...document.edges.map(({ from, when }) => (from === name ? when : undefined)),
    ...(node.kind === "parallel" ? node.lanes.map(({ when }) => when) : []),
    node.kind === "approval" ? node.autoApprove : undefined,
  ];
  const found = conditions
    .flatMap((condition) => bounds(condition, path))
    .filter(({ operator }) => operator === (only ?? operator));
  const values = new Set(found.map(({ test, operator }) => test[operator]));
  if (values.size === 0)
    throw invalid(`No condition of "${name}" compares "${path}" with a number.`);
  if (values.size > 1)
    throw invalid(`"${name}" compares "${path}" with several numbers. Say which with "operator".`);
  for (const { test, operator } of found) test[operator] = value;
}

export function setJoin({ name, node }: Spot, option: object): void {
  if (!("join" in node)) throw invalid(`"${name}" has no join.`);
  Object.assign(node.join, option);
  if (node.join.policy !== "quorum") delete node.join.quorum;
}

const showsOnly = (fields: string[], value: Json): boolean =>
  pathsIn(value).every((path) => fields.includes(fieldOf(path)));

/** Drops each line of a node's prompts that shows a field other than `fields`. */
export function narrowPrompts(spot: Spot, fields: string[]): void {
  reword(spot, (text) =>
    text
      .split("\n")
      .filter(($text) => showsOnly(fields, { $text }))
      .join("\n"),
  );
}

/**
 * Narrows what a node sees to `fields`. Its prompts lose lines, and any other input loses the keys that
 * show a hidden field.
 */
export function setView(spot: Spot, fields: string[]): void {
  const { document, name, node } = spot;
  if (!("with" in node) || !isObject(node.with)) throw invalid(`"${name}" has no input to narrow.`);
  if (node.with.$state === WHOLE)
    node.with = Object.fromEntries(
      Object.keys(document.state.properties).map((field) => [field, { $state: field }]),
    );
  const seen = pathsIn(node.with).map(fieldOf);
  const strays = fields.filter((field) => !seen.includes(field));
  if (strays.length > 0)
    throw invalid(`"${name}" does not see ${quoted(strays)}. A view can only narrow.`);
  narrowPrompts(spot, fields);
  node.with = Object.fromEntries(
    Object.entries(node.with as JsonObject).filter(([, value]) => showsOnly(fields, value)),
  );
}
