// An agent is a subgraph that the builder writes. It is drawn as its author thinks of it: a model
// that calls tools, without the nodes that only pass a call on and its result back.
import { isEnding } from "../../graph/document.ts";
import type { Graph, IndexedEdge } from "../../graph/graph.ts";
import { agentFields } from "../../graph/model-call.ts";
import { isAgentTask } from "../../graph/traits.ts";

const ownFields: string[] = Object.values(agentFields);

/** True for a node of an agent that calls nothing, and writes only the agent's own fields. */
export function isRouting(graph: Graph, name: string): boolean {
  if (!graph.isAgent() || !graph.has(name)) return false;
  const node = graph.node(name);
  if (node.kind !== "task" || node.handler !== "set") return false;
  return node.writes.every((field) => ownFields.includes(field));
}

/** Returns the words that an agent's edge shows in place of its condition on the agent's own fields. */
export function agentWords(graph: Graph, { from, on, when, to }: IndexedEdge): string | undefined {
  if (isRouting(graph, from)) return "";
  if (!isAgentTask(graph.node(from)) || on !== "completed") return undefined;
  if (when) return `${agentFields.calls}.length` in when ? "calls tools" : undefined;
  return isEnding(to) ? "is done" : undefined;
}

/** Returns the caption of the map that runs an agent's tool calls. */
export function agentCaption(graph: Graph, name: string): string | undefined {
  const node = graph.node(name);
  const runsCalls = graph.isAgent() && node.kind === "map" && node.over === agentFields.calls;
  return runsCalls ? "each call" : undefined;
}
