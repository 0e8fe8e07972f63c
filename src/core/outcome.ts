// What follows from an attempt's result or its fault. A task that may have run is run again; an
// effect is never assumed not to have happened.

import { EdgeweaveError, orRefusal, quoted } from "../errors.ts";
import { millis } from "../graph/duration.ts";
import { describe, isObject, type Json, type JsonObject } from "../graph/json.ts";
import { replaces } from "../graph/reducers.ts";
import type { CallNode } from "../graph/traits.ts";
import { asText } from "../graph/values.ts";
import { limits } from "../limits.ts";
import { type Flow, isCourier, isLane, labelOf, nameOf } from "./flow.ts";
import { leave } from "./leave.ts";
import { wouldUndo } from "./outage.ts";
import { announce } from "./people/errands.ts";
import { nodeOf, type Thread } from "./thread.ts";
import type { Turn } from "./turn.ts";
import type { CallVisit, Failure, Problem } from "./visit.ts";

export interface Fault extends Problem {
  /** Whether the work may have been done all the same. */
  unknown: boolean;
  /** Whether another attempt could go better, and how long it must wait at least. */
  retry: boolean;
  retryAfterMs?: number;
  /** Asks to run again at once, at no cost in attempts, and be shown this. The handler bounds how often. */
  repair?: Json;
}

export type Outcome = { output: Json } | { fault: Fault };
export const visitOf = (flow: Flow): CallVisit => flow.visit as CallVisit;
export const callNodeOf = (thread: Thread, flow: Flow): CallNode =>
  nodeOf(thread, flow) as CallNode;

function endUndo(turn: Turn, flow: Flow, result: { receipt: Json } | { failure: Problem }): void {
  const left = { type: "left", flow: flow.id, to: "end" } as const;
  if ("receipt" in result) turn.emit({ ...left, exit: "undone", receipt: result.receipt });
  else {
    const undoFailure = { ...result.failure, node: labelOf(flow) };
    turn.emit({ ...left, exit: "undo_failed", detail: { ...result.failure }, undoFailure });
  }
}

export function giveUp(turn: Turn, flow: Flow, { code, message }: Failure): void {
  if (isCourier(flow)) turn.emit({ type: "delivered", flow: flow.id, failure: { code, message } });
  else if (visitOf(flow).undo) endUndo(turn, flow, { failure: { code, message } });
  else leave(turn, flow, { exit: "error", detail: { code, message } });
}

/** The fields that an `http` reply lacks, which become absent. Throws for one that cannot. */
function clearedBy(
  { live: { graph } }: Flow,
  node: CallNode,
  writes: JsonObject,
): string[] | undefined {
  const { fields } = graph;
  const lacking = node.writes.filter(
    (field) => !(field in writes) && replaces(fields.reducer(field)),
  );
  const needed = lacking.filter((field) => !fields.isOptional(field));
  if (needed.length === 0) return lacking.length > 0 ? lacking : undefined;
  const message = `The reply lacks ${quoted(needed)}. If it may, make the field optional, with no default.`;
  throw new EdgeweaveError("missing_value", message);
}

/** Ends the visit with the handler's output. Throws, having changed nothing, if that is not valid. */
export function complete(turn: Turn, flow: Flow, node: CallNode, output: Json): void {
  if (isCourier(flow))
    return turn.emit({ type: "delivered", flow: flow.id, ref: output ?? undefined });
  if (visitOf(flow).undo) return endUndo(turn, flow, { receipt: output });
  const invalid = (message: string): EdgeweaveError => new EdgeweaveError("invalid_write", message);
  if (output !== null && !isObject(output) && (node.kind === "task" || node.writes.length > 0)) {
    throw invalid(`The result is ${describe(output)}, not an object of fields.`);
  }
  const {
    $exit: named,
    $reason: reason,
    ...given
  } = isObject(output) ? output : ({} as JsonObject);
  if (named !== undefined && (typeof named !== "string" || !node.exits.includes(named))) {
    throw invalid(
      `The result takes the exit ${describe(named)}, but the node's exits are: ${quoted(node.exits) || "none"}.`,
    );
  }
  const writes: JsonObject = {};
  for (const field of Object.keys(given)) {
    if (node.writes.includes(field)) writes[field] = given[field] as Json;
    // The rest of an effect's output is its receipt.
    else if (node.kind === "task")
      throw invalid(`The result has "${field}", which is not in the node's writes.`);
  }
  const isReply = node.handler === "http" && !named && !turn.thread.formerRules;
  leave(turn, flow, {
    exit: named ?? "completed",
    detail: named && { code: named, message: asText(reason ?? named) },
    writes,
    cleared: isReply ? clearedBy(flow, node, writes) : undefined,
    receipt: node.kind === "effect" ? output : undefined,
  });
}

function retryMs({ retry }: CallNode, faults: number, leastMs = 0): number {
  const grown = millis(retry.delay) * retry.factor ** (faults - 1) || 0;
  return Math.ceil(Math.min(Math.max(1, grown, leastMs), limits.backoffMs));
}

export function hold(turn: Turn, flow: Flow, set: Partial<CallVisit> & { problem: Failure }): void {
  const isNews = !(set.lacked && visitOf(flow).lacked);
  turn.change(flow, "held", { ...set, phase: "held" });
  if (isNews) announce(turn, { status: "held", error: { ...set.problem, node: labelOf(flow) } });
}

/** A crash loop is crashes with no step between them. The step budget keeps this from starting over for ever. */
const cutoffsOf = ({ thread }: Turn, { cutoffs = 0, cutAt }: CallVisit): number =>
  cutAt === thread.counts.steps ? cutoffs : 0;

/** Whether the flow is held when its attempts run out in an outage, instead of failing. */
const outlastsOutage = ({ thread }: Turn, flow: Flow): boolean =>
  isLane(flow) &&
  !flow.stopped &&
  !thread.formerRules &&
  flow.live.graph.routes(nameOf(flow), "error").length === 0 &&
  wouldUndo(thread, flow);

/** `cutOff`: by a crash, which uses up no attempt and has a cap of its own. */
export function takeFault(
  turn: Turn,
  flow: Flow,
  node: CallNode,
  what: Fault,
  cutOff = false,
): void {
  const visit = visitOf(flow);
  const problem = { code: what.code, message: what.message.slice(0, limits.messageLength) };
  const faults = (visit.faults ?? 0) + (cutOff ? 0 : 1);
  const cuts = cutOff && { cutoffs: cutoffsOf(turn, visit) + 1, cutAt: turn.thread.counts.steps };
  const unsure = node.kind === "effect" && (what.unknown || visit.unsure === true);
  // By default, an effect that may have happened is held, and not sent again.
  const mayResend = unsure ? node.onUnknown === "retry" : !flow.stopped || visit.undo !== undefined;
  const throttle = isCourier(flow) && { throttled: (what.retryAfterMs ?? 0) > 0 };
  const set = { ...cuts, ...throttle, faults, unsure, problem };
  if (mayResend && what.retry && (cutOff || faults < node.retry.attempts)) {
    const wakeAt = cutOff ? null : turn.now + retryMs(node, faults, what.retryAfterMs);
    turn.change(flow, "faulted", { ...set, phase: cutOff ? "ready" : "backoff", wakeAt });
  } else if (unsure) hold(turn, flow, { ...set, wakeAt: null });
  else if ((what.retry || cutOff) && outlastsOutage(turn, flow))
    hold(turn, flow, { ...set, wakeAt: null, outage: true });
  else giveUp(turn, flow, problem);
}

export function takeResult(turn: Turn, flow: Flow, outcome: Outcome): void {
  const node = callNodeOf(turn.thread, flow);
  if ("fault" in outcome) {
    const { repair } = outcome.fault;
    if (repair === undefined) return takeFault(turn, flow, node, outcome.fault);
    const repairs = [...(visitOf(flow).repairs ?? []), repair];
    return turn.change(flow, "repairing", { phase: "ready", wakeAt: null, repairs });
  }
  const error = orRefusal(() => complete(turn, flow, node, outcome.output));
  if (error) takeFault(turn, flow, node, { ...error.body, unknown: true, retry: false });
}

/** The handler was started, and whatever ran it is gone. */
export function interrupt(turn: Turn, flow: Flow): void {
  const retry = cutoffsOf(turn, visitOf(flow)) < limits.cutoffs;
  const what = retry
    ? { code: "interrupted", message: "A restart cut the handler off." }
    : {
        code: "crash_loop",
        message: `The thread crashed ${limits.cutoffs + 1} times while this handler ran.`,
      };
  takeFault(turn, flow, callNodeOf(turn.thread, flow), { ...what, unknown: true, retry }, true);
}
