// A thread as text and back, so that a load need not read its whole journal.

import { Graph } from "../../graph/graph.ts";
import { freeze } from "../../graph/json.ts";
import { alsoMarking } from "../../graph/sensitive.ts";
import { graphOf } from "../../graph/version.ts";
import type { Thread } from "../thread.ts";
import { attach, countEnding, liveThread, track } from "./live.ts";

export function toSnapshot({ live: _, flows, eventIds, secrets, ...rest }: Thread): string {
  const stored = [...flows.values()].map(({ live: _, ...flow }) => flow);
  return JSON.stringify({ ...rest, flows: stored, eventIds: [...eventIds], secrets: [...secrets] });
}

/** `first` is the graph that the thread started on, which a snapshot does not repeat. */
export function fromSnapshot(first: Graph, text: string): Thread {
  const { flows, eventIds, secrets, ...rest } = JSON.parse(text);
  const { version, document, sensitive } = rest;
  const own = document ? graphOf({ graph: first.document.id, version, text: document }) : first;
  const graph = sensitive ? new Graph(alsoMarking(own.document, sensitive)) : own;
  const thread: Thread = {
    ...rest,
    flows: new Map(),
    eventIds: new Set(eventIds),
    secrets: new Set(secrets),
    live: liveThread(graph),
  };
  for (const stored of flows) {
    const flow = attach(thread, stored);
    Object.values(flow.own).forEach(freeze);
    countEnding(flow, 1);
    if (flow.visit) track(thread, flow, "over");
  }
  return thread;
}
