// Applies one fact to a thread, in place. No policy and no user code: a journal always adds up to
// the same thread. `touch` queues a flow for `advance`, and `track` indexes its phase and its timer.

import { newFlow, open, rebase } from "./beginnings.ts";
import { sum } from "./bounds/usage.ts";
import type { Fact, Left, VisitChange } from "./facts.ts";
import {
  addressOf,
  type Flow,
  flowsUnder,
  isCourier,
  isLane,
  isRoot,
  isTop,
  isUndoing,
  labelOf,
  noteEffect,
} from "./flow.ts";
import { isSooner } from "./people/errands.ts";
import { apply, batchOf } from "./state.ts";
import { noteStep } from "./supplied.ts";
import type { Thread } from "./thread.ts";
import { closedOf } from "./thread.ts";
import { noteToolStep } from "./tool-calls.ts";
import { countEnding, emptyFork, touch, track } from "./upkeep/live.ts";
import { noteSecrets } from "./upkeep/secrets.ts";
import { countEnd, countStep, countUsage } from "./upkeep/tally.ts";
import type { CallVisit, Errand, Visit } from "./visit.ts";

const firstPhase = {
  call: "ready",
  approval: "waiting",
  pause: "waiting",
  fork: "forked",
} as const;

function spend(flow: Flow, steps: number): void {
  for (let above: Flow | undefined = flow; above; above = above.live.parent) above.spent += steps;
}

function begin(
  thread: Thread,
  flow: Flow,
  fact: Extract<Fact, { type: "began" }>,
  at: number,
): void {
  const node = flow.next ?? "";
  const visit: Visit = {
    id: ++thread.counts.visits,
    node,
    since: at,
    phase: firstPhase[fact.visit.kind],
    ...fact.visit,
  };
  if (visit.kind === "call" && isCourier(flow)) visit.errand = flow.errands?.shift();
  else if (visit.kind === "call" && isUndoing(flow)) visit.undo = flow.undos.pop();
  else {
    flow.visits[node] = (flow.visits[node] ?? 0) + 1;
    spend(flow, 1);
  }
  if (visit.kind === "fork") flow.live.fork = emptyFork();
  flow.next = undefined;
  if (flow.mustAsk) flow.mustAsk = undefined;
  flow.visit = visit;
  track(thread, flow, "over");
  if (visit.kind === "fork") touch(thread, flow);
}

function change(thread: Thread, flow: Flow, set: VisitChange): void {
  const visit = flow.visit as Visit;
  const before = visit.phase;
  Object.assign(visit, set);
  track(thread, flow, before);
  if (visit.kind === "fork" || isCourier(flow)) touch(thread, flow);
}

function use(flow: Flow, { model, usage }: Extract<Fact, { type: "used" }>): void {
  (flow.visit as CallVisit).model = model;
  for (let above: Flow | undefined = flow; above; above = above.live.parent) {
    const visit = above.visit as Visit;
    above.used = sum(above.used, usage);
    visit.used = sum(visit.used, usage);
  }
}

function retire(thread: Thread, flow: Flow): void {
  const { visit } = flow;
  if (!visit || visit.phase === "over") return;
  change(thread, flow, { phase: "over" });
  if (visit.kind === "call") countUsage(thread, flow, visit);
  if (visit.kind === "approval") thread.closed[visit.id] = closedOf(labelOf(flow), visit);
}

/** Without `to`, the visit, its lanes and its grant are kept for a retry. */
function finishStep(thread: Thread, flow: Flow, fact: Left): void {
  const { node } = flow.visit as Visit;
  const step = ++thread.counts.steps;
  countStep(thread, flow, fact, thread.updatedAt);
  retire(thread, flow);
  flow.cause = step;
  if (fact.writes) noteSecrets(thread, flow, fact.writes);
  if (fact.receipt !== undefined) thread.effects.push(step);
  if (isLane(flow)) {
    const batch = batchOf(flow, fact.writes, fact.merge, fact.cleared);
    if (fact.receipt !== undefined) noteEffect(flow);
    if (fact.to !== undefined) noteStep(flow, fact, batch);
    noteToolStep(flow, fact.exit);
    apply(flow, batch);
  }
  if (fact.undo !== undefined) {
    flow.undos.push({ step, label: labelOf(flow), address: addressOf(flow), input: fact.undo });
  }
  if (fact.undoFailure) thread.undoFailures.push(fact.undoFailure);
  if (fact.to === undefined) return;
  for (const target in fact.grants) {
    const grant = fact.grants[target];
    if (grant) flow.grants[target] = grant;
    else delete flow.grants[target];
  }
  if (node in flow.grants) delete flow.grants[node];
  for (const lane of flowsUnder(flow)) {
    for (const undo of lane.undos) flow.undos.push(undo);
    thread.flows.delete(lane.id);
  }
  flow.live.fork = undefined;
  flow.visit = undefined;
  flow.next = flow.live.graph.has(fact.to) ? fact.to : undefined;
  touch(thread, flow);
}

function resume(thread: Thread, flow: Flow, set: VisitChange | undefined): void {
  const wasStopped = flow.stopped && !flow.end;
  countEnding(flow, -1);
  flow.end = undefined;
  flow.stopped = undefined;
  if (isRoot(flow)) thread.end = undefined;
  if (set) change(thread, flow, set);
  else if (flow.visit) {
    const { node } = flow.visit;
    flow.visits[node] = (flow.visits[node] as number) - 1;
    // A visit that was stopped never became a step.
    if (wasStopped) spend(flow, -1);
    flow.next = node;
    flow.visit = undefined;
  }
  touch(thread, flow);
}

function deliver(
  thread: Thread,
  courier: Flow,
  { ref, failure }: Extract<Fact, { type: "delivered" }>,
): void {
  const errand = (courier.visit as CallVisit).errand as Errand;
  retire(thread, courier);
  courier.visit = undefined;
  touch(thread, courier);
  if (errand.kind !== "ask" && errand.kind !== "remind") return;
  const { wait, place, level } = errand;
  thread.deliveries[wait] = [...(thread.deliveries[wait] ?? []), { place, level, ref, failure }];
  const asker = thread.flows.get(errand.flow);
  if (asker && failure) touch(thread, asker);
}

function defer(thread: Thread, courier: Flow): void {
  const visit = { ...(courier.visit as CallVisit) };
  courier.deferred ??= [];
  const before = courier.deferred.findLastIndex((other) => !isSooner(visit, other));
  courier.deferred.splice(before + 1, 0, visit);
  retire(thread, courier);
  courier.visit = undefined;
}

/** A lane's view is summed as it is read, so the lanes that are open keep their binary sums. */
function upgrade(thread: Thread): void {
  thread.formerRules = undefined;
  for (const flow of thread.flows.values()) if (isTop(flow)) flow.binarySums = undefined;
}

export function evolve(thread: Thread, fact: Fact, at: number): void {
  if (fact.type === "loaded") return;
  if (fact.type === "upgraded") return upgrade(thread);
  if (fact.type === "listed") {
    thread.listed = fact.seq;
    thread.unlisted = thread.unlisted.filter(({ counts }) => counts.facts > fact.seq);
    return;
  }
  thread.updatedAt = at;
  thread.counts.facts++;
  const flow = thread.flows.get("flow" in fact ? fact.flow : 0) as Flow;
  switch (fact.type) {
    case "opened":
      return open(thread, flow, fact);
    case "measured":
      flow.progress = { ...flow.progress, [flow.next as string]: fact.progress };
      return;
    case "began":
      return begin(thread, flow, fact, at);
    case "sent": {
      const visit = flow.visit as CallVisit;
      visit.phase = "running";
      visit.wakeAt = fact.until;
      visit.sends = (visit.sends ?? 0) + 1;
      return track(thread, flow, "ready");
    }
    case "used":
      return use(flow, fact);
    case "changed":
      return change(thread, flow, fact.set);
    case "left":
      return finishStep(thread, flow, fact);
    case "ended":
      retire(thread, flow);
      flow.end = { ...fact.end, order: ++thread.counts.endings };
      flow.live.seen = flow.live.input = undefined;
      countEnding(flow, 1);
      return touch(thread, flow.live.parent as Flow);
    case "stopped":
      flow.stopped = true;
      if (fact.lingers) return;
      if (flow.visit?.kind === "call" && flow.visit.unsure && isLane(flow)) noteEffect(flow);
      return retire(thread, flow);
    case "committed":
      flow.undos = [];
      return;
    case "resumed":
      return resume(thread, flow, fact.set);
    case "signalled":
      thread.events.push({ name: fact.name, data: fact.data });
      if (fact.id !== undefined) thread.eventIds.add(fact.id);
      return;
    case "took":
      thread.events.splice(fact.event, 1);
      return;
    case "queued": {
      const { channel, errand } = fact;
      const courier =
        thread.live.couriers.get(channel) ?? newFlow(thread, { channel, errands: [] });
      courier.errands?.push(errand);
      return touch(thread, courier);
    }
    case "deferred":
      return defer(thread, flow);
    case "recalled":
      flow.visit = flow.deferred?.shift();
      return track(thread, flow, "over");
    case "delivered":
      return deliver(thread, flow, fact);
    case "superseded":
      thread.successor = fact.by;
      return;
    case "reused":
      (flow.visit as CallVisit).reused = true;
      thread.reusable.splice(fact.receipt, 1);
      return;
    case "rebased":
      return rebase(thread, fact.snapshot);
    case "finished":
      countEnd(thread, fact.end, at);
      retire(thread, flow);
      thread.endedAt = at;
      thread.end = fact.end;
      return;
  }
}
