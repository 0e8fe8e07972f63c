// The whole model:
//
// - A thread is a tree of flows, each with one cursor. A flow's stay at a node is a visit, a finished
//   visit is a step, and a visit that needs something from outside is a wait.
// - A visit to a parallel, map or subgraph node is a fork: it has flows of its own, its lanes.
//   (A thread that goes on from a step of another is called a fork too, and has a `parent`.)
// - The root flow has no nodes. Its one lane is the graph's top level.
// - An effect's output is its receipt. When lanes are given up, one more flow under their fork
//   undoes their effects.
// - A courier is a flow outside the tree. It sends one channel's messages, which are its errands.
// - `decide` turns an input into facts, `evolve` applies each, and `agenda.ts` says what to run next.
//
// All of it is plain JSON, except `live`, which is derived and rebuilt after a load.

import type TinyQueue from "tinyqueue";
import type { Node, PeopleNode } from "../graph/document.ts";
import type { Graph } from "../graph/graph.ts";
import type { Json } from "../graph/json.ts";
import { sha256 } from "../graph/json.ts";
import type { SensitivePaths } from "../graph/sensitive.ts";
import { type Flow, forkOf, nameOf, undoOf } from "./flow.ts";
import { policyOf } from "./people/errands.ts";
import type { Tally } from "./upkeep/tally.ts";
import type { ApprovalVisit, Failure, Phase, Problem, Visit } from "./visit.ts";

/** What an effect of a fork's parent was given, by its hash, and what came of it. */
export interface Reusable {
  label: string;
  address: string;
  hash: string;
  receipt: Json;
  /** It was done by the step that was forked at, so not even a live fork repeats it. */
  past?: boolean;
}

/** What an effect's node calls, and with what. `target` has the handler, and the address for `http`. */
export interface EffectSignature {
  target: string;
  input: string;
}

/** How a notice fared. `ref` is the channel's own name for the message, if it can change it later. */
export interface NoticeSent {
  place: string;
  level: number;
  ref?: Json;
  failure?: Problem;
}

export interface Closed {
  label: string;
  visit: ApprovalVisit;
  /** Its node, if that was in a version before a migration. */
  former?: PeopleNode;
}

/** A request that is over keeps its votes, and not what people were shown. */
export const closedOf = (label: string, visit: ApprovalVisit): Closed => ({
  label,
  visit: { ...visit, phase: "over", payload: null, shown: undefined, context: undefined },
});

export interface ThreadEnd {
  status: "completed" | "failed" | "cancelled";
  verdict?: "passed" | "rejected";
  error?: Failure;
}

export interface Thread {
  id: string;
  /** Random, so that no other thread has the same effect keys or links, even under the same id. */
  nonce: string;
  version: string;
  /** The text of `version`, once the thread has been migrated from the one that its journal starts with. */
  document?: string;
  inputHash: string;
  /** Nobody chose its id, so nobody will start it again. */
  anonymous?: boolean;
  /** It is being read from the part of its journal that was written in format 1. */
  formerRules?: boolean;
  startedAt: number;
  updatedAt: number;
  endedAt?: number;
  counts: Record<"steps" | "visits" | "flows" | "endings" | "facts" | "rebases", number>;
  /** Its count of facts when the Directory last took its summary. */
  listed: number;
  tally: Tally;
  /** More of the tally, by a subgraph's prefix. */
  quick: Record<string, number[]>;
  /** Its totals on versions that it was migrated from before the Directory had them, oldest first. */
  unlisted: Pick<Thread, "version" | "tally" | "quick" | "counts">[];
  secrets: Set<string>;
  /** Paths that stay sensitive, though only an earlier version of the thread marks them. */
  sensitive?: SensitivePaths;
  /** The finished effects that its version has changed or lacks, as they were, by label. */
  formerEffects?: Record<string, EffectSignature>;
  /** Of a fork: why no fork of it may be live. */
  cannotAct?: string;
  /** The steps that have a receipt. */
  effects: number[];
  /** Of a fork: where it came from, and the receipts that it may still take. */
  parent?: { id: string; step: number; effects: "reuse" | "live" };
  reusable: Reusable[];
  flows: Map<number, Flow>;
  events: { name: string; data: Json }[];
  eventIds: Set<string>;
  /** Approvals that are no longer open, so that a late or repeated decision gets its answer. */
  closed: Record<number, Closed>;
  undoFailures: Failure[];
  /** By the id of the visit that they are about. */
  deliveries: Record<number, NoticeSent[]>;
  /** The thread that took over its key. */
  successor?: string;
  end?: ThreadEnd;
  live: LiveThread;
}

export interface Timer {
  at: number;
  flow: Flow;
  visit: Visit;
}

export interface LiveThread {
  graph: Graph;
  phases: Record<Exclude<Phase, "over">, Set<Flow>>;
  couriers: Map<string, Flow>;
  /** May hold timers that are no longer wanted. */
  timers: TinyQueue<Timer>;
  /** A stack of flows that may have something to do. */
  unsettled: Flow[];
  /** At least this many more bytes of state would fit. */
  roomBytes: number;
}

export const rootOf = (thread: Thread): Flow => thread.flows.get(0) as Flow;
export const topOf = (thread: Thread): Flow => forkOf(rootOf(thread)).lanes[0] as Flow;
export function nodeOf(thread: Thread, flow: Flow): Node {
  if (flow.channel) return policyOf(flow);
  const undo = undoOf(flow);
  return undo ? thread.live.graph.nodeAt(undo.label) : flow.live.graph.node(nameOf(flow));
}

/** The idempotency key of the visit at this address. */
export const keyOf = ({ nonce }: Thread, address: string): string => sha256(`${nonce}/${address}`);
