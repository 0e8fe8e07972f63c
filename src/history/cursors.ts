// Where a thread's flows stand, and how one is set back. For copies only: the plain data is changed
// directly, and the derived part is right again after a snapshot and a load.

import { sum, type Usage } from "../core/bounds/usage.ts";
import { childrenOf, type Flow, flowsUnder, isLane } from "../core/flow.ts";
import { rootOf, type Thread } from "../core/thread.ts";
import { fromSnapshot, toSnapshot } from "../core/upkeep/snapshot.ts";
import { laneStarts } from "../graph/traits.ts";

export const copyOf = (thread: Thread, graph = thread.live.graph): Thread =>
  fromSnapshot(graph, toSnapshot(thread));

/** The flows that have nodes and a state, which those of undos and notices do not. */
export const lanesOf = (thread: Thread): Flow[] => flowsUnder(rootOf(thread)).filter(isLane);

/** Those that still have somewhere to go. */
export const openFlows = (thread: Thread): Flow[] =>
  lanesOf(thread).filter(({ end, stopped }) => !end && !stopped);

/** The first node of the flow, in the graph that it is on. */
export const startOf = ({ lane, live: { opener, graph } }: Flow): string =>
  (opener && laneStarts(opener)[opener.kind === "map" ? 0 : (lane as number)]) ??
  graph.document.start;

export function dropLanes(thread: Thread, flow: Flow): void {
  for (const lane of flowsUnder(flow)) thread.flows.delete(lane.id);
  flow.live.fork = undefined;
}

/** Gives back to each budget around the flow what it will have to spend again. */
export function refund(flow: Flow, steps: number, usage: Usage | undefined): void {
  for (let above: Flow | undefined = flow; above; above = above.live.parent) {
    above.spent -= steps;
    for (const spender of usage ? [above, above.visit] : [])
      if (spender?.used) spender.used = sum(spender.used, usage, -1);
  }
}

/** Gives up the flow's visit, as if it had not begun, so that the flow arrives at that node again. */
export function arriveAgain(thread: Thread, flow: Flow): void {
  if (!flow.visit) return;
  const { node, used } = flow.visit;
  const steps = childrenOf(flow).reduce((all, { spent }) => all + spent, 1);
  refund(flow, steps, used);
  dropLanes(thread, flow);
  flow.visits[node] = (flow.visits[node] as number) - 1;
  flow.visit = undefined;
  flow.next = node;
}
