// State as each flow sees it. A lane keeps its writes and not a copy of the state, so a fork costs
// nothing for what it does not touch, and a join cannot apply an ancestor's write twice.

import { EdgeweaveError } from "../errors.ts";
import { exactSum, type Sum } from "../graph/decimal.ts";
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

/** Each field's writes, in order. An empty list makes the field absent. */
export type Batch = Record<string, Json[]>;

export function owns(flow: Flow, field: string): boolean {
  return isTop(flow) || localsOf(flow.live.opener as Node).includes(field);
}

const binarySum: Sum = (a, b) => a + b;
const sumOf = ({ binarySums }: Flow): Sum => (binarySums ? binarySum : exactSum);

/** The value of a field that held `before`, once a flow has made these writes to it, if any. */
function afterWrites(
  flow: Flow,
  field: string,
  before: Json | undefined,
  writes: Json[] | undefined,
): Json | undefined {
  if (!writes) return before;
  if (writes.length === 0) return undefined;
  return reduce(flow.live.graph.fields.reducer(field), before, writes, sumOf(flow));
}

function read(flow: Flow, field: string): Json | undefined {
  if (owns(flow, field)) return flow.own[field];
  const { live } = flow;
  live.seen ??= new Map();
  if (live.seen.has(field)) return live.seen.get(field);
  const batch: Batch = {};
  for (const lane of [...lanesBefore(flow), flow]) addWrites(batch, field, lane.writes[field]);
  const value = afterWrites(flow, field, read(live.parent as Flow, field), batch[field]);
  live.seen.set(field, value);
  return value;
}

/** The flow's state, or what it would be after `batch`. */
export function viewOf(flow: Flow, batch?: Batch): View {
  const { fields } = flow.live.graph;
  return {
    fields: fields.names,
    get: (field) => afterWrites(flow, field, read(flow, field), batch?.[field]),
  };
}

/** The flow's state as people may see it. */
export const shownOf = (flow: Flow): View => masked(viewOf(flow), flow.live.graph.sensitive());

function addWrites(batch: Batch, field: string, writes: Json[] | undefined): void {
  if (!writes) return;
  if (!batch[field] || writes.length === 0) batch[field] = [];
  for (const value of writes) batch[field].push(value);
}

/** The writes of the lanes in `merge`, in that order, and then `writes` and the fields that are `cleared`. */
export function batchOf(
  flow: Flow,
  writes: JsonObject = {},
  merge: number[] = [],
  cleared: string[] = [],
): Batch {
  const batch: Batch = {};
  for (const lane of merge) {
    const written = (forkOf(flow).lanes[lane] as Flow).writes;
    for (const field in written) addWrites(batch, field, written[field]);
  }
  for (const field in writes) addWrites(batch, field, [writes[field] as Json]);
  for (const field of cleared) addWrites(batch, field, []);
  return batch;
}

export function apply(flow: Flow, batch: Batch): void {
  const { graph, seen } = flow.live;
  for (const field in batch) {
    const values = batch[field] as Json[];
    const reducer = graph.fields.reducer(field);
    if (owns(flow, field)) {
      if (values.length === 0) delete flow.own[field];
      else reduceInto(flow.own, field, reducer, values, sumOf(flow));
      continue;
    }
    const earlier = replaces(reducer) ? undefined : flow.writes[field];
    if (earlier) for (const value of values) earlier.push(freeze(value));
    else flow.writes[field] = values.slice(replaces(reducer) ? -1 : 0).map(freeze);
    if (seen?.has(field)) seen.set(field, afterWrites(flow, field, seen.get(field), values));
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
