// Tasks, effects and undos: a handler is called until it succeeds or its attempts are used up.
// This starts attempts, and `outcome.ts` ends them.

import { backoffMs } from "../../backoff.ts";
import { type Declarations, misfit } from "../../check/handlers.ts";
import { EdgeweaveError, orRefusal, quoted } from "../../errors.ts";
import { after, millis } from "../../graph/duration.ts";
import { hashOf, isObject, type Json } from "../../graph/json.ts";
import type { Call } from "../../graph/kinds/task.ts";
import { runsTool, toolWrites } from "../../graph/model-call.ts";
import { demand, fieldOf } from "../../graph/path.ts";
import { type CallNode, isDestructive } from "../../graph/traits.ts";
import { inputOf, pathsIn } from "../../graph/values.ts";
import { limits } from "../../limits.ts";
import { nodeOverrun, withinBudget } from "../bounds/budgets.ts";
import type { Usage } from "../bounds/usage.ts";
import { addressOf, type Flow, isCourier, labelOf, nameOf } from "../flow.ts";
import { grantFor } from "../grants.ts";
import { leave } from "../leave.ts";
import { callNodeOf, complete, giveUp, hold, takeFault, visitOf } from "../outcome.ts";
import { reserve, viewOf } from "../state.ts";
import type { Thread } from "../thread.ts";
import type { Turn } from "../turn.ts";
import type { CallVisit } from "../visit.ts";
import type { Rules } from "./rules.ts";

export type Resolution = { outcome: "applied" | "retry" | "failed"; output?: Json };

export function callOf(thread: Thread, flow: Flow): { node: CallNode; call: Call } {
  const node = callNodeOf(thread, flow);
  return {
    node,
    call: node.kind === "effect" && node.undo && visitOf(flow).undo ? node.undo : node,
  };
}

/** What the handler is given. An effect's input is stored, and a task's follows from the state. */
export function givenTo(flow: Flow, call: Call): Json {
  const visit = visitOf(flow);
  const stored = (visit.undo ?? visit).input;
  return stored === undefined ? (flow.live.input ?? inputOf(call, viewOf(flow))) : stored;
}

/** Whether the visit waits for a deploy, as opposed to an operator. */
export const lacksHandler = ({ phase, problem }: CallVisit): boolean =>
  phase === "held" && problem?.code === "handler_unavailable";

/** Whether the budgets allow one more call. If not, the visit is over. Settling a doubt is always allowed. */
export function affordable(turn: Turn, flow: Flow, paid: boolean): boolean {
  const { undo, unsure } = visitOf(flow);
  if (undo || unsure) return true;
  if (!withinBudget(turn, flow, 0, paid)) return false;
  const overrun = nodeOverrun(turn, flow, paid);
  if (!overrun) return true;
  const routed = flow.live.graph.routes(nameOf(flow), "exhausted").length > 0;
  leave(turn, flow, { exit: routed ? "exhausted" : "error", detail: overrun });
  return false;
}

/** What a model's call has used. The `opening` one is an estimate, made before the call and refusable. */
export interface Charge {
  model: string;
  usage: Usage;
  opening?: boolean;
}

export function charge(turn: Turn, flow: Flow, { model, usage, opening }: Charge): void {
  if (!opening || affordable(turn, flow, true))
    turn.emit({ type: "used", flow: flow.id, model, usage });
}

export function send(turn: Turn, flow: Flow): void {
  turn.emit({
    type: "sent",
    flow: flow.id,
    until: after(turn.now, callNodeOf(turn.thread, flow).timeout),
  });
}

/** An operator's retry clears the counts, and is sent however late it is. */
const isKeyStale = ({ now }: Turn, { unsure, faults, cutoffs, since }: CallVisit): boolean =>
  Boolean(unsure && (faults || cutoffs)) && now - since >= limits.keyMs;

/** Starts the attempt, or holds the visit while the deployed code does not fit it. */
export function launch(turn: Turn, flow: Flow, handlers: Declarations): void {
  const { node, call } = callOf(turn.thread, flow);
  if (!affordable(turn, flow, false)) return;
  if (isKeyStale(turn, visitOf(flow))) {
    const message = "It has been in doubt for a day, so its receiver may have forgotten its key.";
    return hold(turn, flow, { wakeAt: null, problem: { code: "key_expired", message } });
  }
  const lack = !isCourier(flow) && misfit(turn.thread.live.graph, node, call, handlers);
  if (!lack) return send(turn, flow);
  // A deploy wakes no object, so this looks again by itself, less often as time goes by.
  const wakeAt = turn.now + backoffMs(turn.now - visitOf(flow).since, millis("30s"), millis("15m"));
  const problem = { code: "handler_unavailable", message: lack.message };
  hold(turn, flow, { wakeAt, problem, lacked: true });
}

export function makeReady(turn: Turn, flow: Flow): void {
  turn.change(flow, "released", { phase: "ready", wakeAt: null, problem: null });
}

/** What an operator says that an effect returned, as its node's output. Throws if its undo would lack that. */
function outputOf(node: CallNode, { undo, input = null }: CallVisit, given: Json): Json {
  if (undo || node.kind !== "effect") return given;
  const lacking = (what: string): EdgeweaveError =>
    new EdgeweaveError("invalid_write", `Its undo reads ${what}, so give that in the output.`);
  if (runsTool(node)) {
    if (given === null && node.undo) throw lacking("the tool's result");
    return toolWrites(given ?? undefined, input);
  }
  const undoReads = pathsIn(node.undo?.with).map(fieldOf);
  const needed = node.writes.filter((field) => undoReads.includes(field));
  if (needed.length > 0 && !needed.some((field) => isObject(given) && field in given))
    throw lacking(quoted(needed));
  return given;
}

/** Gives a held call its attempts afresh, under the same key. */
export function sendAgain(turn: Turn, flow: Flow): void {
  const set = { faults: 0, cutoffs: 0, problem: null, reused: false, outage: false };
  turn.change(flow, "resolved", { phase: "ready", ...set });
}

/** An operator says what became of a held effect. */
export function settleDoubt(turn: Turn, flow: Flow, { outcome, output = null }: Resolution): void {
  const node = callNodeOf(turn.thread, flow);
  if (outcome === "applied") complete(turn, flow, node, outputOf(node, visitOf(flow), output));
  else if (outcome === "retry") sendAgain(turn, flow);
  else
    giveUp(turn, flow, { code: "refused", message: "An operator found that it did not happen." });
}

/**
 * In a fork, an effect that the parent did takes its receipt, and any other is held. A live fork
 * holds only one that the parent did in this very place, with another input.
 */
function reuse(turn: Turn, flow: Flow, node: CallNode, input: Json): void {
  const { reusable, parent } = turn.thread;
  const [label, address, hash] = [labelOf(flow), addressOf(flow), hashOf(input)];
  const exact = reusable.findIndex((done) => done.address === address && done.hash === hash);
  const found =
    exact === -1 ? reusable.findIndex((done) => done.label === label && done.hash === hash) : exact;
  const receipt = reusable[found]?.receipt;
  if (receipt !== undefined) {
    turn.emit({ type: "reused", flow: flow.id, receipt: found });
    const error = orRefusal(() => complete(turn, flow, node, receipt));
    if (error) hold(turn, flow, { unsure: true, problem: error.body });
  } else if (parent?.effects === "reuse" || reusable.some((done) => done.address === address)) {
    const message = `This is a fork, and "${parent?.id}" has no receipt for this input. Nothing was sent.`;
    hold(turn, flow, { problem: { code: "new_effect", message } });
  }
}

export const call: Rules<CallNode> = {
  arrive(turn, flow, node) {
    const input = inputOf(node, viewOf(flow));
    if (node.kind === "task") {
      flow.live.input = input;
      return turn.begin(flow, { kind: "call" });
    }
    const grant = grantFor(flow);
    if (!grant && isDestructive(node)) {
      throw new EdgeweaveError("no_grant", `"${labelOf(flow)}" has no grant for this payload.`);
    }
    // Better not to act than to act with an undo that cannot be made.
    for (const path of pathsIn(node.undo?.with, true)) {
      if (!node.writes.includes(fieldOf(path))) demand(viewOf(flow), path);
    }
    reserve(turn, input);
    turn.begin(flow, { kind: "call", input, grant });
    if (turn.thread.parent) reuse(turn, flow, node, input);
  },

  due(turn, flow, node) {
    if (visitOf(flow).phase !== "running") return makeReady(turn, flow);
    const message = `The handler gave no result within ${node.timeout}.`;
    takeFault(turn, flow, node, { code: "timeout", message, unknown: true, retry: true });
  },
};
