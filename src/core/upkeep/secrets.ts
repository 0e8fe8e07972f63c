// Every value that a sensitive field has held, so that it is also masked where a handler has copied it.
import type { Graph } from "../../graph/graph.ts";
import { type Json, same } from "../../graph/json.ts";
import { mapLeaves, type Sensitive } from "../../graph/sensitive.ts";
import type { Flow } from "../flow.ts";
import type { Thread } from "../thread.ts";

/** A shorter value would be found everywhere, so only errors are vetted against it. A longer one is known by its start. */
export const SECRET_LENGTH = { least: 4, most: 48 };

const known = new WeakMap<Graph, Sensitive>();

/** In a subgraph, what will be returned into a sensitive field is a secret from the start. */
function secretsIn({ live: { graph, opener, parent } }: Flow): Sensitive {
  if (!opener) return graph.sensitive();
  const around = secretsIn(parent as Flow);
  if (opener.kind !== "subgraph") return around;
  if (known.has(graph)) return known.get(graph) as Sensitive;
  const found = new Map(graph.sensitive());
  for (const [field, source] of Object.entries(opener.returns))
    if (around.has(field))
      found.set(source, [found.get(source) ?? [], around.get(field) ?? []].flat());
  known.set(graph, found);
  return found;
}

export function noteSecrets(thread: Thread, flow: Flow, values: Record<string, Json>): void {
  const note = (leaf: Json): Json => {
    const text = typeof leaf === "string" || typeof leaf === "number" ? String(leaf) : "";
    if (text) thread.secrets.add(text.slice(0, SECRET_LENGTH.most));
    return leaf;
  };
  for (const [field, paths] of secretsIn(flow)) {
    const value = values[field];
    // A default is in the document for all to read, and is likely to be a common word.
    if (value === undefined || same(value, flow.live.graph.fields.defaults[field])) continue;
    for (const keys of paths) mapLeaves(value, keys, note);
  }
}
