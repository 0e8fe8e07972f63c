// The derived part of a thread: links and counts that spare each step a look at all the other flows.

import TinyQueue from "tinyqueue";
import type { Graph } from "../../graph/graph.ts";
import { addressOf, type Flow, type Fork, forkOf, isLane, nameOf } from "../flow.ts";
import type { LiveThread, Thread, Timer } from "../thread.ts";
import type { Visit } from "../visit.ts";

export const liveThread = (graph: Graph): LiveThread => ({
  graph,
  phases: {
    ready: new Set(),
    running: new Set(),
    backoff: new Set(),
    held: new Set(),
    waiting: new Set(),
    forked: new Set(),
  },
  timers: new TinyQueue<Timer>([], (a, b) => a.at - b.at || a.visit.id - b.visit.id),
  couriers: new Map(),
  unsettled: [],
  roomBytes: 0,
});

export const emptyFork = (): Fork => ({
  lanes: [],
  opened: 0,
  ended: { passed: 0, rejected: 0, skipped: 0, failed: 0 },
  working: 0,
  queue: new Map(),
});

/** Marks a flow as having something to do, maybe. The last one touched goes first. */
export function touch(thread: Thread, flow: Flow): void {
  const { unsettled } = thread.live;
  if (unsettled.at(-1) !== flow) unsettled.push(flow);
}

/** Gives a flow its place in the tree. */
export function attach(thread: Thread, stored: Omit<Flow, "live">): Flow {
  const parent = stored.parent === undefined ? undefined : thread.flows.get(stored.parent);
  const live: Flow["live"] = {
    parent,
    graph: thread.live.graph,
    opener: undefined,
    path: "",
    prefix: "",
    seen: undefined,
    input: undefined,
    calls: 0,
    fork: undefined,
  };
  const flow: Flow = Object.assign(stored, { live });
  if (parent && parent.id !== 0) {
    const name = nameOf(parent);
    const opener = parent.live.graph.node(name);
    const lane = opener.kind === "parallel" ? opener.lanes[flow.lane ?? -1]?.start : flow.lane;
    const inner = opener.kind === "subgraph";
    live.opener = opener;
    live.graph = inner ? parent.live.graph.child(name) : parent.live.graph;
    live.path = `${addressOf(parent)}/${inner ? "" : `${lane}/`}`;
    live.prefix = inner ? `${parent.live.prefix}${name}/` : parent.live.prefix;
  }
  if (parent && !isLane(flow)) forkOf(parent).undo = flow;
  else if (parent) {
    forkOf(parent).lanes[flow.lane as number] = flow;
    forkOf(parent).opened++;
  }
  if (flow.visit?.kind === "fork") live.fork = emptyFork();
  if (flow.channel) thread.live.couriers.set(flow.channel, flow);
  thread.flows.set(flow.id, flow);
  return flow;
}

/** Adds a lane's ending to its fork's counts, or takes it off. */
export function countEnding({ end, lane, live: { parent } }: Flow, by: 1 | -1): void {
  if (end && parent && lane !== undefined) forkOf(parent).ended[end.outcome] += by;
}

function countCall(thread: Thread, flow: Flow, by: 1 | -1): void {
  const { live, visit } = flow;
  live.calls += by;
  if (live.calls === 0 && visit?.kind === "fork" && visit.closing) touch(thread, flow);
  if (!live.parent) return;
  if (live.calls === (by === 1 ? 1 : 0)) {
    forkOf(live.parent).working += by;
    if (by === -1 && live.opener?.kind === "map") touch(thread, live.parent);
  }
  countCall(thread, live.parent, by);
}

/** Brings the indexes up to date with a visit that was in the phase `before`. */
export function track(thread: Thread, flow: Flow, before: Visit["phase"]): void {
  const visit = flow.visit as Visit;
  const { phases, timers } = thread.live;
  if (before !== "over") phases[before].delete(flow);
  if (visit.phase !== "over") {
    phases[visit.phase].add(flow);
    if (visit.wakeAt) timers.push({ at: visit.wakeAt, flow, visit });
  }
  if (visit.kind === "call" && (before === "over") !== (visit.phase === "over")) {
    countCall(thread, flow, before === "over" ? 1 : -1);
  }
}
