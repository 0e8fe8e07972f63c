// A flow has one cursor: it is about to visit a node, is visiting one, or has ended.
import type { Node } from "../graph/document.ts";
import type { GapsByKey } from "../graph/gaps.ts";
import type { Graph } from "../graph/graph.ts";
import type { Json, JsonObject } from "../graph/json.ts";
import type { Usage } from "./bounds/usage.ts";
import type { ToolApprovals } from "./tool-calls.ts";
import type { CallVisit, Errand, Failure, Grant, Undo, Visit } from "./visit.ts";

export type Ending =
  | { outcome: "passed" | "rejected" | "skipped" }
  /** `final`: a retry would come to the same end. */
  | { outcome: "failed"; failure: Failure; final?: true };

/** How a cycle is doing, as of a node's `visit`th visit. */
export interface Progress {
  visit: number;
  /** The time, and what the flow had used, at the first visit. */
  since: number;
  used?: Usage;
  best?: number;
  stale: number;
}

export interface Flow {
  id: number;
  parent?: number;
  /** Its place among its parent's lanes. The flow that undoes those lanes has none. */
  lane?: number;
  /** The fields that are this flow's own: all at a graph's top level, the locals in a map's item. */
  own: JsonObject;
  /** Its writes to other fields, for the join to apply. An empty list makes the field absent. */
  writes: Record<string, Json[]>;
  /** The parts of its fields that nothing supplied, which no rule may judge. */
  gaps?: GapsByKey;
  /** The labels of the effects that have happened, or may have, in it and under it. */
  effects?: Record<string, true>;
  /** In an agent's flow: the calls that have been approved, by the label of their tool inside the agent. */
  approvals?: Record<string, ToolApprovals>;
  /** The flow began in format 1, whose sums were binary. Its open approvals are for those sums. */
  binarySums?: boolean;
  visits: Record<string, number>;
  /** Visits begun and model calls made, in it and under it. */
  spent: number;
  used?: Usage;
  grants: Record<string, Grant>;
  progress?: Record<string, Progress>;
  undos: Undo[];
  /** A courier has these, and no parent. */
  channel?: string;
  errands?: Errand[];
  /** Its errands that are between attempts and have made way for others, the soonest first. */
  deferred?: CallVisit[];
  next?: string;
  /** The step that brought it where it is. */
  cause?: number;
  /** People were being asked here before a migration, so no rule may approve in their place. */
  mustAsk?: boolean;
  visit?: Visit;
  /** `order` counts the flows of the thread as they end. */
  end?: Ending & { order: number };
  stopped?: boolean;
  live: LiveFlow;
}

export interface LiveFlow {
  parent?: Flow;
  graph: Graph;
  /** The node whose lane this is. The top level has none. */
  opener?: Node;
  /** Before each address in this flow: `review#2/security/`. */
  path: string;
  /** Before each node's name in a step: `research/`. */
  prefix: string;
  /** Other flows' fields, as this one sees them. */
  seen?: Map<string, Json | undefined>;
  /** The input of the task that it is at, unless it has been loaded since it came there. */
  input?: Json;
  /** Unfinished calls, in it and under it. */
  calls: number;
  fork?: Fork;
}

/** The lanes of the visit that a flow is at. */
export interface Fork {
  lanes: Flow[];
  undo?: Flow;
  /** How many of `lanes` there are, since those that wait for others leave gaps. */
  opened: number;
  ended: Record<Ending["outcome"], number>;
  /** Lanes with an unfinished call. */
  working: number;
  /** Lanes that wait for a place among those, each with the flows in it that wait. */
  queue: Map<Flow, Set<Flow>>;
}

export const forkOf = (flow: Flow): Fork => flow.live.fork as Fork;

// A flow is the root, a lane, a courier or a run of undos. Only a lane has nodes and a state.
export const isRoot = ({ id }: Flow): boolean => id === 0;
export const isLane = ({ lane }: Flow): boolean => lane !== undefined;
export const isCourier = ({ channel }: Flow): boolean => channel !== undefined;
export const isUndoing = (flow: Flow): boolean => flow.parent !== undefined && !isLane(flow);

/** Whether it is the top level of a graph or a subgraph, and so has a state of its own. */
export const isTop = ({ live: { opener } }: Flow): boolean =>
  opener === undefined || opener.kind === "subgraph";

/** The name of the node that the flow is visiting, or is about to. */
export const nameOf = (flow: Flow): string => flow.visit?.node ?? flow.next ?? "";

export const undoOf = ({ visit }: Flow): Undo | undefined =>
  visit?.kind === "call" ? visit.undo : undefined;

/** What steps, waits and errors call the node. */
export const labelOf = (flow: Flow): string =>
  undoOf(flow)?.label ?? flow.live.prefix + nameOf(flow);

/** A visit's path, such as `review#2/security/scan#1`. It does not depend on timing. */
export function addressOf(flow: Flow): string {
  const undo = undoOf(flow);
  if (undo) return `${undo.address}/undo`;
  if (flow.channel) return `${flow.channel}:${flow.visit?.id}`;
  return `${flow.live.path}${nameOf(flow)}#${flow.visits[nameOf(flow)]}`;
}

/** The flows directly under this one. */
export function childrenOf({ live: { fork } }: Flow): Flow[] {
  return fork ? [...fork.lanes, fork.undo].filter((child) => child !== undefined) : [];
}

/** All the flows under this one, each before its own. */
export function flowsUnder(flow: Flow, found: Flow[] = []): Flow[] {
  for (const child of childrenOf(flow)) {
    found.push(child);
    if (child.live.fork) flowsUnder(child, found);
  }
  return found;
}

export const subtreeOf = (flow: Flow): Flow[] => flowsUnder(flow, [flow]);

export const failureOf = ({ end }: Flow): Failure | undefined =>
  end?.outcome === "failed" ? end.failure : undefined;

/** The lanes whose writes this one sees before its own. */
export function lanesBefore({ lane, live: { opener, parent, graph } }: Flow): Flow[] {
  const before = opener?.kind === "parallel" ? graph.lanesBefore(opener)[lane as number] : [];
  return (before ?? []).map((index) => parent?.live.fork?.lanes[index] as Flow);
}

/** By when their visits began. */
export const oldestFirst = (flows: Iterable<Flow>): Flow[] =>
  [...flows].sort((a, b) => (a.visit as Visit).id - (b.visit as Visit).id);

/** Notes, in the flow and in each one above it, that the effect which it is at may have happened. */
export function noteEffect(flow: Flow, label = labelOf(flow)): void {
  for (let above = flow; above.live.parent; above = above.live.parent) {
    above.effects ??= {};
    above.effects[label] = true;
  }
}
