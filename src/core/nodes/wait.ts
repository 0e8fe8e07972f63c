// An event is kept until a wait takes it, and wakes one wait only.

import { after } from "../../base/duration.ts";
import { EdgeweaveError, orRefusal } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { limits } from "../../base/limits.ts";
import type { Node, NodeOf } from "../../graph/document.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Lane } from "../flow.ts";
import { isPausing, oldestFirst } from "../flow.ts";
import { touch } from "../indexes/live.ts";
import { intoWrites, leave } from "../leave.ts";
import { reserve } from "../state.ts";
import { nodeOf, type Thread } from "../thread.ts";
import type { Transaction } from "../transaction.ts";
import type { PauseVisit } from "../visit.ts";
import type { Behaviour } from "./behaviour.ts";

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

const takes = (lane: Lane, node: Node, { name, data }: Event): boolean =>
  node.kind === "wait" && node.event === name && !dataProblem(lane.live.graph, node, data);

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

export function signal(tx: Transaction, event: Event): void {
  const { thread } = tx;
  if (event.id !== undefined && thread.eventIds.has(event.id)) return;
  if (thread.end && thread.end.status !== "failed") {
    throw new EdgeweaveError(
      "thread_ended",
      `The thread is ${thread.end.status}, so nothing would take the event.`,
    );
  }
  checkData(thread, event);
  const taker = oldestFirst(thread.live.phases.waiting).find((lane) =>
    takes(lane, nodeOf(thread, lane), event),
  );
  if (!taker && thread.events.length >= limits.pendingEvents) {
    throw new EdgeweaveError(
      "too_many_events",
      `The thread already holds ${limits.pendingEvents} events that nothing has waited for.`,
    );
  }
  reserve(tx, [event.name, event.data, event.id ?? null]);
  tx.emit({ type: "signalled", ...event });
  if (taker) touch(thread, taker);
}

function take(tx: Transaction, lane: Lane, node: NodeOf<"wait">): void {
  const event = tx.thread.events.findIndex((kept) => takes(lane, node, kept));
  const data = tx.thread.events[event]?.data;
  if (data === undefined) return;
  // In this order, an event that cannot be written is still there for a retry.
  leave(tx, lane, { exit: "received", detail: data });
  tx.emit({ type: "took", event });
}

export const wait: Behaviour<NodeOf<"wait">, PauseVisit> = {
  arrive(tx, lane, node) {
    tx.begin(lane, { kind: "pause", wakeAt: node.within && after(tx.now, node.within) });
    take(tx, lane, node);
  },
  settle: take,
  due(tx, lane, node) {
    // An event that came in time may still be there, if its transaction was full.
    take(tx, lane, node);
    if (isPausing(lane) && lane.visit.phase === "waiting") leave(tx, lane, { exit: "expired" });
  },
};
