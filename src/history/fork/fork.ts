// The first state of a new thread that goes on from a step of another. It needs nothing of its parent later.

import { evolve } from "../../core/evolve.ts";
import { type Flow, isUndoing, labelOf, lanesBefore, nameOf } from "../../core/flow.ts";
import { firstMatch, verdictOf } from "../../core/leave.ts";
import { owns, viewOf } from "../../core/state.ts";
import { setGaps } from "../../core/supplied.ts";
import type { Thread } from "../../core/thread.ts";
import { toSnapshot } from "../../core/upkeep/snapshot.ts";
import { EdgeweaveError } from "../../errors.ts";
import { isEnding } from "../../graph/document.ts";
import type { Json, JsonObject } from "../../graph/json.ts";
import { rejects } from "../../graph/traits.ts";
import type { Version } from "../../graph/version.ts";
import type { Journal } from "../../runtime/journal.ts";
import { arriveAgain, copyOf } from "../cursors.ts";
import { checkFit, checkPlaces, planned } from "../fit.ts";
import { doesNotFit, refit } from "../refit.ts";
import { repeatIn } from "../repeats.ts";
import { sensitivePathsOf } from "../sensitive.ts";
import { type Point, pointAt } from "./point.ts";
import { checkUnmoved, receiptsFor } from "./receipts.ts";

export interface Branching {
  step: number;
  /** By default, the one that the parent was on at that step. */
  version?: Version;
  set: JsonObject;
  effects: "reuse" | "live";
}

/** Leaves behind what is the parent's alone: its calls, requests, notices and undos. Time goes on from the step. */
function detach(thread: Thread, now: number): void {
  const lapseMs = now - thread.updatedAt;
  // A step that was decided in format 1 is gone on from by today's rules.
  evolve(thread, { type: "upgraded" }, now);
  for (const flow of [...thread.flows.values()]) {
    Object.assign(flow, { undos: [], cause: undefined });
    for (const progress of Object.values(flow.progress ?? {})) progress.since += lapseMs;
    if (flow.channel) thread.flows.delete(flow.id);
    // A run of undos stays, with nothing left to do, so that a retry is refused as the parent's is.
    else if (isUndoing(flow)) flow.visit = undefined;
    const { visit } = flow;
    if (!visit || flow.channel) continue;
    if (flow.stopped) Object.assign(visit, { phase: "over", unsure: undefined });
    if (visit.kind === "fork") {
      visit.since += lapseMs;
      if (visit.wakeAt) visit.wakeAt += lapseMs;
    } else if (!flow.end && !flow.stopped) arriveAgain(thread, flow);
  }
  Object.assign(thread, {
    closed: {},
    deliveries: {},
    undoFailures: [],
    effects: [],

    successor: undefined,
  });
  thread.counts.steps = 0;
}

/** Makes the step's flow see `value`: it goes to the flow that owns the field, and lanes on the way forget their writes of it. */
function edit(thread: Thread, { flow, step }: Point, field: string, value: Json): void {
  const refuse = (message: string): EdgeweaveError =>
    new EdgeweaveError("invalid_edit", message, { field });
  let above = flow;
  for (; !owns(above, field); above = above.live.parent as Flow) {
    const lane = thread.flows.get(above.id);
    for (const writer of lane ? [lane, ...lanesBefore(lane)] : []) {
      delete writer.writes[field];
      setGaps(writer, field, undefined);
    }
  }
  const owner = thread.flows.get(above.id);
  if (!owner)
    throw refuse(
      `The fork goes back to the approval that step ${step} ran under, and that step's "${field}" does not exist there yet. Fork at the approval, and set what it is made from.`,
    );
  const { fields, document } = owner.live.graph;
  if (fields.schema(field) === undefined) throw refuse(`"${document.id}" has no field "${field}".`);
  const filled = fields.filled(field, value);
  fields.demand(field, filled.value, "invalid_edit");
  owner.own[field] = filled.value;
  setGaps(owner, field, filled.gaps);
}

/** Leaves the step's node by the first edge that matches now. */
function reroute(thread: Thread, flow: Flow, exit: string): void {
  const routes = flow.live.graph.routes(nameOf(flow), exit);
  const route = firstMatch(routes, viewOf(flow));
  if (!route && !rejects(exit))
    throw doesNotFit(
      `The new version has no edge for "${labelOf(flow)}" leaving by ${exit}. Fork at the step before.`,
    );
  flow.next = route && !isEnding(route.to) ? route.to : undefined;
  if (flow.next === undefined)
    flow.end = { outcome: verdictOf(route), order: ++thread.counts.endings };
}

export const branch = (
  journal: Journal,
  parent: Thread,
  { step, version: other, set, effects }: Branching,
  now: number,
): { version: Version; snapshot: string } =>
  planned(parent, () => {
    const point = pointAt(journal, step);
    const version = other ?? journal.versionOf(point.thread);
    const { reusable, cannotAct } = receiptsFor(journal, parent, point, effects === "live");
    detach(point.thread, now);
    const source = copyOf({ ...point.thread, reusable });
    const thread = refit(source, version, {}, [sensitivePathsOf(parent)]);
    if (effects === "live") checkUnmoved(thread.live.graph, reusable);
    const repeat = repeatIn(source, thread, {}, { flow: point.flow.id, exit: point.exit });
    if (repeat && effects === "live")
      throw doesNotFit(`${repeat} Fork on the version that it ran on, or from before it.`);
    thread.cannotAct = cannotAct ?? (repeat && `${repeat} So no fork of this one can be live.`);
    for (const [field, value] of Object.entries(set)) edit(thread, point, field, value);
    checkFit(thread, source);
    const turner = thread.flows.get(point.flow.id);
    if (turner && point.exit !== undefined) reroute(thread, turner, point.exit);
    checkPlaces(thread, source);
    for (const secret of parent.secrets) thread.secrets.add(secret);
    const origin = { id: parent.id, step, effects };
    return { version, snapshot: toSnapshot({ ...thread, parent: origin, reusable }) };
  });
