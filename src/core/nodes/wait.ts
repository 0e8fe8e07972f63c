// An event is kept until a wait takes it, and wakes one wait only.

import { EdgeweaveError, orRefusal } from "../../errors.ts";
import type { Node, NodeOf } from "../../graph/document.ts";
import { after } from "../../graph/duration.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Json } from "../../graph/json.ts";
import { limits } from "../../limits.ts";
import type { Flow } from "../flow.ts";
import { oldestFirst } from "../flow.ts";
import { intoWrites, leave } from "../leave.ts";
import { reserve } from "../state.ts";
import { nodeOf, type Thread } from "../thread.ts";
import type { Turn } from "../turn.ts";
import { touch } from "../upkeep/live.ts";
import type { Rules } from "./rules.ts";

export interface Event {
  name: string;
  data: Json;
  id?: string;
}

/** Why this wait could not write the event's data, if it could not. */
function dataProblem(graph: Graph, node: NodeOf<"wait">, data: Json): EdgeweaveError | undefined {
  const [write] = Object.entries(intoWrites(graph, node, "received", data));
  return orRefusal(() => write && graph.fields.demand(...write, "invalid_value")) || undefined;
}

const takes = (flow: Flow, node: Node, { name, data }: Event): boolean =>
  node.kind === "wait" && node.event === name && !dataProblem(flow.live.graph, node, data);

/** Refuses data that no wait for this event could take, while its sender can still be told. */
function checkData({ live }: Thread, { name, data }: Event): void {
  let refusal: EdgeweaveError | undefined;
  for (const { node, graph } of live.graph.everyNode()) {
    if (node.kind !== "wait" || node.event !== name) continue;
    refusal = dataProblem(graph, node, data);
    if (!refusal) return;
  }
  if (refusal) throw refusal;
}

export function signal(turn: Turn, event: Event): void {
  const { thread } = turn;
  if (event.id !== undefined && thread.eventIds.has(event.id)) return;
  if (thread.end && thread.end.status !== "failed") {
    throw new EdgeweaveError(
      "thread_ended",
      `The thread is ${thread.end.status}, so nothing would take the event.`,
    );
  }
  checkData(thread, event);
  const taker = oldestFirst(thread.live.phases.waiting).find((flow) =>
    takes(flow, nodeOf(thread, flow), event),
  );
  if (!taker && thread.events.length >= limits.pendingEvents) {
    throw new EdgeweaveError(
      "too_many_events",
      `The thread already holds ${limits.pendingEvents} events that nothing has waited for.`,
    );
  }
  reserve(turn, [event.name, event.data, event.id ?? null]);
  turn.emit({ type: "signalled", ...event });
  if (taker) touch(thread, taker);
}

function take(turn: Turn, flow: Flow, node: NodeOf<"wait">): void {
  const event = turn.thread.events.findIndex((kept) => takes(flow, node, kept));
  const data = turn.thread.events[event]?.data;
  if (data === undefined) return;
  // In this order, an event that cannot be written is still there for a retry.
  leave(turn, flow, { exit: "received", detail: data });
  turn.emit({ type: "took", event });
}

export const wait: Rules<NodeOf<"wait">> = {
  arrive(turn, flow, node) {
    turn.begin(flow, { kind: "pause", wakeAt: node.within && after(turn.now, node.within) });
    take(turn, flow, node);
  },
  settle: take,
  due(turn, flow, node) {
    // An event that came in time may still be there, if its turn was full.
    take(turn, flow, node);
    if (flow.visit?.phase === "waiting") leave(turn, flow, { exit: "expired" });
  },
};
