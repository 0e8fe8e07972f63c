// Converts the snapshot with which a fork began, or a migration went on, in format 1.

import { same } from "../../base/json.ts";
import { noteEffect } from "../../core/evolve/flows.ts";
import { isLane, isTop, type Lane, nameOf } from "../../core/flow.ts";
import { setGaps } from "../../core/rule/supplied.ts";
import { fromSnapshot, toSnapshot } from "../../core/snapshot.ts";
import type { Reusable, Thread } from "../../core/thread.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Courier, Couriers } from "./couriers.ts";
import { type Change, kindNow } from "./format-1.ts";

type OldVisit = Change & { kind: string };
type OldFlow = { id: number; lane?: number; visit?: OldVisit } & Partial<Omit<Courier, "visit">>;

/** No call in a snapshot is held, since a fork or a migration makes its lane arrive again. */
function visitNow({ kind, phase, faults, problem, lacked: _, closing, ...rest }: OldVisit): object {
  return {
    ...rest,
    kind: kindNow(kind),
    phase: phase === "forked" ? "open" : phase,
    ...{ failures: faults, failure: problem ?? undefined, closing: closing ?? undefined },
  };
}

function flowNow(flow: OldFlow): object {
  const kind = flow.id === 0 ? "root" : flow.lane === undefined ? "undo" : "lane";
  return {
    ...flow,
    kind,
    visit: flow.visit && visitNow(flow.visit),
    binarySums: kind === "lane" || undefined,
  };
}

/** The labels of the effects at a node, or anywhere inside it. */
function effectsAt(graph: Graph, name: string, prefix: string): string[] {
  if (!graph.has(name)) return [];
  if (graph.node(name).kind === "effect") return [prefix + name];
  return graph.flowsUnder(name).flatMap(({ graph: inner, start }) => {
    const innerPrefix = inner === graph ? prefix : `${prefix}${name}/`;
    return inner.flow(start).flatMap((one) => effectsAt(inner, one, innerPrefix));
  });
}

/**
 * A snapshot of format 1 does not say which effects have happened, or which values were supplied.
 * So every effect of a finished visit counts as done, and every value that equals its default as not supplied.
 */
function estimate(lane: Lane, earlier: Lane | undefined): void {
  const { graph, prefix } = lane.live;
  for (const [name, count] of Object.entries(lane.visits)) {
    const isFirstAndOpen = count === Number(lane.visit !== undefined && nameOf(lane) === name);
    for (const label of isFirstAndOpen ? [] : effectsAt(graph, name, prefix))
      noteEffect(lane, label);
  }
  for (const label in earlier?.effects) noteEffect(lane, label);
  lane.gaps = earlier?.gaps;
  lane.approvals = earlier?.approvals;
  for (const field in isTop(lane) ? graph.fields.defaults : {})
    if (same(lane.own[field], graph.fields.defaults[field])) setGaps(lane, field, true);
}

/** `before` is the thread that the snapshot takes the place of. The snapshot's couriers go to `couriers`. */
export function upgradedSnapshot(before: Thread, snapshot: string, couriers: Couriers): string {
  const { flows, closed, deliveries, ...rest } = JSON.parse(snapshot);
  for (const counted of ["tally", "quick", "listed", "unlisted"]) delete rest[counted];
  couriers.flows.clear();
  couriers.deliveries = deliveries;
  for (const flow of flows as OldFlow[])
    if (flow.channel) couriers.flows.set(flow.id, flow as Courier);
  for (const request of Object.values<{ visit: object }>(closed))
    request.visit = visitNow(request.visit as OldVisit);
  const converted = (flows as OldFlow[]).filter(({ channel }) => !channel).map(flowNow);
  const thread = fromSnapshot(
    before.live.graph,
    JSON.stringify({ ...rest, closed, notices: {}, flows: converted }),
  );
  for (const lane of [...thread.flows.values()].filter(isLane))
    estimate(lane, before.flows.get(lane.id) as Lane | undefined);
  const undone = (thread.reusable as (Reusable & { undone?: boolean })[]).find(
    (receipt) => receipt.undone,
  );
  const cannotAct =
    undone && `"${undone.label}" has since been undone, so a live fork cannot build on it.`;
  return toSnapshot({ ...thread, formerRules: true, cannotAct });
}
