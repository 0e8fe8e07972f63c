// The part of `evolve` that makes things: a thread, a lane, or a thread anew from a snapshot.
import type { Graph } from "../graph/graph.ts";
import { freeze, type Json, type JsonObject } from "../graph/json.ts";
import { lookUp } from "../graph/path.ts";
import type { Fact } from "./facts.ts";
import { type Flow, forkOf, subtreeOf } from "./flow.ts";
import { viewOf } from "./state.ts";
import { noteOpening } from "./supplied.ts";
import type { Thread } from "./thread.ts";
import { attach, liveThread, touch, track } from "./upkeep/live.ts";
import { noteSecrets } from "./upkeep/secrets.ts";
import { fromSnapshot } from "./upkeep/snapshot.ts";
import { countStart, tallyOf } from "./upkeep/tally.ts";
import type { ForkVisit, Visit } from "./visit.ts";

export type Identity = Pick<
  Thread,
  "id" | "nonce" | "version" | "inputHash" | "startedAt" | "anonymous" | "formerRules"
>;

/** Every flow has the same keys from the start, which keeps the code that reads them fast. */
export function newFlow(
  thread: Thread,
  { parent, lane, next, cause, visit, grants = {}, channel, errands }: Partial<Flow>,
): Flow {
  const id = thread.counts.flows++;
  return attach(thread, {
    id,
    parent,
    lane,
    own: {},
    writes: {},
    gaps: undefined,
    effects: undefined,
    binarySums: thread.formerRules ?? thread.flows.get(parent ?? 0)?.binarySums,
    visits: {},
    spent: 0,
    grants,
    undos: [],
    channel,
    errands,
    next,
    cause,
    visit,
    end: undefined,
  });
}

/** A thread before its first fact. */
export function newThread(graph: Graph, identity: Identity): Thread {
  const thread: Thread = {
    ...identity,
    updatedAt: identity.startedAt,
    counts: { steps: 0, visits: 0, flows: 0, endings: 0, facts: 0, rebases: 0 },
    listed: 0,
    tally: {},
    quick: {},
    unlisted: [],
    secrets: new Set(),
    effects: [],
    reusable: [],
    flows: new Map(),
    events: [],
    eventIds: new Set(),
    closed: {},
    undoFailures: [],
    deliveries: {},
    live: liveThread(graph),
  };
  const visit: Visit = {
    kind: "fork",
    id: 0,
    node: "",
    since: identity.startedAt,
    phase: "forked",
    size: 1,
  };
  track(thread, newFlow(thread, { visit }), "over");
  return thread;
}

/** The fields that a new lane starts with as its own. */
function firstValues(
  { lane, live: { opener, parent, graph } }: Flow,
  input: JsonObject = {},
): JsonObject {
  if (!opener || opener.kind === "subgraph") return { ...freeze(graph.fields.firstValues(input)) };
  if (opener.kind !== "map") return {};
  const view = viewOf(parent as Flow);
  const locals = opener.locals.map((field) => [field, view.get(field)]);
  const item = (lookUp(view, opener.over) as Json[])[lane as number];
  return Object.fromEntries(
    [...locals, [opener.as, item]].filter(([, value]) => value !== undefined),
  );
}

export function open(thread: Thread, parent: Flow, fact: Extract<Fact, { type: "opened" }>): void {
  const flow = newFlow(thread, {
    parent: parent.id,
    lane: fact.lane,
    next: fact.start,
    cause: parent.cause,
    grants: { ...fact.grants },
  });
  if (fact.lane !== undefined) {
    flow.own = firstValues(flow, fact.input);
    noteOpening(flow, fact.input);
  } else {
    const lanes = (parent.visit as ForkVisit).closing?.undo ?? [];
    const undone = lanes.flatMap((lane) => subtreeOf(forkOf(parent).lanes[lane] as Flow));
    flow.undos = undone.flatMap(({ undos }) => undos.splice(0)).sort((a, b) => a.step - b.step);
  }
  noteSecrets(thread, flow, flow.own);
  if (parent.id === 0 && fact.input) countStart(thread, thread.startedAt);
  touch(thread, flow);
}

/** The thread keeps who it is, and what the Directory knows of it. */
export function rebase(thread: Thread, snapshot: string): void {
  const { id, nonce, inputHash, anonymous, startedAt, updatedAt, listed, counts } = thread;
  const base = fromSnapshot(thread.live.graph, snapshot);
  const left = {
    version: thread.version,
    tally: tallyOf(thread),
    quick: {},
    counts: { ...counts, facts: counts.facts - 1 },
  };
  base.unlisted = listed < left.counts.facts ? [...thread.unlisted, left] : [];
  Object.assign(base.counts, { facts: counts.facts, rebases: counts.rebases + 1 });
  Object.assign(thread, base, {
    id,
    nonce,
    inputHash,
    anonymous,
    startedAt,
    updatedAt,
    listed,
    tally: {},
    quick: {},
  });
}
