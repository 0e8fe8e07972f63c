// State as each flow sees it. A lane keeps its writes and not a copy of the state, so a fork costs
// nothing for what it does not touch, and a join cannot apply an ancestor's write twice.

import { EdgeweaveError } from "../errors.ts";
import type { Node } from "../graph/document.ts";
import { freeze, type Json, type JsonObject, sizeOf } from "../graph/json.ts";
import type { View } from "../graph/path.ts";
import { reduce, replaces } from "../graph/reducers.ts";
import { masked } from "../graph/sensitive.ts";
import { localsOf } from "../graph/traits.ts";
import { limits, mebibytes } from "../limits.ts";
import { type Flow, forkOf, isTop, lanesBefore } from "./flow.ts";
import type { Turn } from "./turn.ts";
import { reduceInto } from "./upkeep/backlog.ts";

/** Each field's writes, in order. */
export type Batch = Record<string, Json[]>;

export function owns(flow: Flow, field: string): boolean {
  return isTop(flow) || localsOf(flow.live.opener as Node).includes(field);
}

function read(flow: Flow, field: string): Json | undefined {
  if (owns(flow, field)) return flow.own[field];
  const { live } = flow;
  live.seen ??= new Map();
  if (live.seen.has(field)) return live.seen.get(field);
  const writes = [...lanesBefore(flow), flow].flatMap((lane) => lane.writes[field] ?? []);
  const value = reduce(live.graph.fields.reducer(field), read(live.parent as Flow, field), writes);
  live.seen.set(field, value);
  return value;
}

/** The flow's state, or what it would be after `batch`. */
export function viewOf(flow: Flow, batch?: Batch): View {
  const { fields } = flow.live.graph;
  return {
    fields: fields.names,
    get: (field) =>
      batch?.[field]
        ? reduce(fields.reducer(field), read(flow, field), batch[field])
        : read(flow, field),
  };
}

/** The flow's state as people may see it. */
export const shownOf = (flow: Flow): View => masked(viewOf(flow), flow.live.graph.sensitive());

/** The writes of the lanes in `merge`, in that order, and then `writes`. */
export function batchOf(flow: Flow, writes: JsonObject = {}, merge: number[] = []): Batch {
  const batch: Batch = {};
  const add = (field: string, value: Json): void => {
    batch[field] ??= [];
    batch[field].push(value);
  };
  for (const lane of merge) {
    const written = (forkOf(flow).lanes[lane] as Flow).writes;
    for (const field in written) for (const value of written[field] as Json[]) add(field, value);
  }
  for (const field in writes) add(field, writes[field] as Json);
  return batch;
}

export function apply(flow: Flow, batch: Batch): void {
  const { graph, seen } = flow.live;
  for (const field in batch) {
    const values = batch[field] as Json[];
    const reducer = graph.fields.reducer(field);
    if (owns(flow, field)) {
      reduceInto(flow.own, field, reducer, values);
      continue;
    }
    const earlier = replaces(reducer) ? undefined : flow.writes[field];
    if (earlier) for (const value of values) earlier.push(freeze(value));
    else flow.writes[field] = values.slice(replaces(reducer) ? -1 : 0).map(freeze);
    if (seen?.has(field)) seen.set(field, reduce(reducer, seen.get(field), values));
  }
}

export const stateTooLarge = (): EdgeweaveError =>
  new EdgeweaveError("too_large", `The state would be over ${mebibytes(limits.stateBytes)}.`);

/**
 * Throws if the thread would hold too much with `added`, less what `freed` says that it replaces.
 * Everything is measured only when all that was added since the last time could have filled it.
 */
export function reserve(turn: Turn, added: Json, freed: () => number = () => 0): void {
  const { thread } = turn;
  const { live } = thread;
  const bytes = sizeOf(added);
  if (bytes > live.roomBytes) {
    let held =
      sizeOf([thread.events, ...thread.secrets, ...thread.eventIds]) +
      sizeOf([thread.closed, thread.deliveries]);
    for (const flow of thread.flows.values())
      held += sizeOf([flow.own, flow.writes, flow.visit, flow.undos]);
    live.roomBytes = limits.stateBytes - held;
    if (bytes - freed() > live.roomBytes) throw stateTooLarge();
  }
  live.roomBytes -= bytes;
  turn.writtenBytes += bytes;
}

/** Throws unless `batch`, of which `writes` is the new part, leaves the state valid and within its limit. */
export function checkBatch(turn: Turn, flow: Flow, batch: Batch, writes: JsonObject): void {
  const { fields } = flow.live.graph;
  const view = viewOf(flow);
  for (const field in batch) fields.checkWrites(field, batch[field] as Json[], view);
  reserve(turn, writes, () => {
    const next = viewOf(flow, batch);
    const shrinkage = Object.keys(writes).map((field) => {
      const growth = owns(flow, field)
        ? sizeOf(next.get(field)) - sizeOf(view.get(field))
        : sizeOf(writes[field]) -
          (replaces(fields.reducer(field)) ? sizeOf(flow.writes[field]) : 0);
      return sizeOf(writes[field]) - growth;
    });
    return shrinkage.reduce((sum, bytes) => sum + bytes, 0);
  });
}
