// An agent is a subgraph that the builder writes. It is drawn as its author thinks of it: a model
// that calls tools, without the nodes that only pass a call on and its result back.
import type { Graph, Route } from "../graph.ts";
import { agentFields } from "../model-call.ts";
import { isCall } from "../traits.ts";

const routing = ["pick", "report", "spent"];

function calls(graph: Graph, name: string, handler: string): boolean {
  const node = graph.has(name) && graph.node(name);
  return node && isCall(node) && node.handler === handler;
}

const isAgent = (graph: Graph): boolean =>
  graph.document.id === "agent" &&
  calls(graph, "think", "agent") &&
  routing.every((name) => calls(graph, name, "set"));

/** `pick` starts a call's lane. The other two end their flows. */
export const isRouting = (graph: Graph, name: string): boolean =>
  routing.includes(name) && isAgent(graph);

/** In place of a condition on the agent's own fields. */
export function agentWords(graph: Graph, { from, on, when }: Route): string | undefined {
  if (!isAgent(graph)) return undefined;
  if (from === "pick") return "";
  if (from !== "think" || on !== "completed") return undefined;
  return when && `${agentFields.calls}.length` in when ? "calls tools" : "is done";
}

export const agentCaption = (graph: Graph, name: string): string | undefined =>
  name === "tools" && isAgent(graph) ? "each call" : undefined;
