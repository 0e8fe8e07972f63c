// An outage is not a reason to undo. This looks ahead at what the failure of a flow would undo.

import { hasJoin, isRace, rejects } from "../graph/traits.ts";
import { childrenOf, type Flow, forkOf, isRoot, nameOf } from "./flow.ts";
import { judge } from "./join.ts";
import { nodeOf, type Thread } from "./thread.ts";

/** Whether the flow, or one under it, has an effect with an undo that is finished or in flight. */
function hasUndo(thread: Thread, flow: Flow, failing: Flow): boolean {
  if (flow.undos.length > 0) return true;
  const { visit } = flow;
  if (visit?.kind !== "call")
    return childrenOf(flow).some((lane) => hasUndo(thread, lane, failing));
  const node = nodeOf(thread, flow);
  const isInFlight = visit.phase === "running" || (visit.phase !== "over" && visit.unsure === true);
  return flow !== failing && isInFlight && node.kind === "effect" && node.undo !== undefined;
}

/** Whether anything would be undone if `flow` failed now, because `failing`, which is it or under it, did. */
export function wouldUndo(thread: Thread, flow: Flow, failing = flow): boolean {
  if (hasUndo(thread, flow, failing)) return true;
  const parent = flow.live.parent as Flow;
  if (isRoot(parent)) return false;
  const node = nodeOf(thread, parent);
  const exit = hasJoin(node) ? judge(parent, node, false, flow.lane) : "error";
  if (exit === undefined || exit === "met") return false;
  const isRouted = rejects(exit) || parent.live.graph.routes(nameOf(parent), exit).length > 0;
  if (!isRouted) return wouldUndo(thread, parent, failing);
  // The join goes on by an edge, and undoes the lanes that it leaves behind.
  const isLeft = (lane: Flow): boolean =>
    !lane.end || lane.end.outcome === "failed" || (hasJoin(node) && isRace(node.join));
  return forkOf(parent).lanes.some((lane) => isLeft(lane) && hasUndo(thread, lane, failing));
}
