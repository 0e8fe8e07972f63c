// A destructive effect with no undo may not sit in a lane that a met join could drop.

import type { Finding } from "../errors.ts";
import type { Node } from "../graph/document.ts";
import { spend } from "../graph/effort.ts";
import type { Graph } from "../graph/graph.ts";
import { hasJoin, isDestructive } from "../graph/traits.ts";
import { at, type Scope } from "./flows.ts";

function mayDrop(graph: Graph, node: Node, lane: number): boolean {
  if (!hasJoin(node)) return false;
  const { policy, quorum, required, veto, within } = node.join;
  if (policy === "all" || (policy === "all_required" && within === undefined)) return false;
  if (node.kind === "map") return node.maxItems > (quorum ?? 1);
  if (policy !== "all_required" && node.lanes.length <= (quorum ?? 1)) return false;
  const awaited = new Set([...required, ...veto]);
  spend(5 * (node.lanes.length + required.length + veto.length));
  return !node.lanes.some(
    ({ start }, index) =>
      awaited.has(start) && (index === lane || graph.lanesBefore(node)[index]?.includes(lane)),
  );
}

/** The nearest join around this flow that could go on without it. */
function dropper({ parent }: Scope): string | undefined {
  if (!parent) return undefined;
  const { scope, node, lane } = parent;
  return mayDrop(scope.graph, scope.graph.node(node), lane) ? scope.prefix + node : dropper(scope);
}

export function* checkDrops(scope: Scope): Generator<Finding> {
  for (const name of scope.graph.flow(scope.start)) {
    const node = scope.graph.node(name);
    const join = isDestructive(node) && !("undo" in node) && dropper(scope);
    if (!join) continue;
    const message = `"${scope.prefix}${name}" is destructive, and "${join}" could go on without its lane. Give it an undo, require its lane, or move it after the join.`;
    yield at(scope, name, "droppable_effect", message);
  }
}
