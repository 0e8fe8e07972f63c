// The one gate for everything that happens to a thread. No clock, randomness or promise is in here:
// the same thread, input and time always give the same facts.

import { type Declarations, misfit } from "../check/handlers.ts";
import { EdgeweaveError, orRefusal } from "../errors.ts";
import type { JsonObject } from "../graph/json.ts";
import { advance, catchUp, guard } from "./advance.ts";
import { isSettled } from "./agenda.ts";
import type { Flow } from "./flow.ts";
import { conclude, type Decision, vote } from "./nodes/approval.ts";
import { type Answer, leaveAnswered, takeAnswer } from "./nodes/ask.ts";
import {
  type Charge,
  callOf,
  charge,
  lacksHandler,
  launch,
  makeReady,
  type Resolution,
  settleDoubt,
} from "./nodes/call.ts";
import { openGraph } from "./nodes/subgraph.ts";
import { type Event, signal } from "./nodes/wait.ts";
import { interrupt, type Outcome, takeResult } from "./outcome.ts";
import { refresh } from "./people/errands.ts";
import { retry } from "./retry.ts";
import { close, closingOf } from "./stop.ts";
import { rootOf, type Thread } from "./thread.ts";
import type { Turn } from "./turn.ts";
import type { CallVisit } from "./visit.ts";
import { findApproval, findWait } from "./waits.ts";

/** One start of a handler. A result counts only while its attempt is the one that is running. */
export interface Attempt {
  flow: Flow;
  visit: CallVisit;
  send: number | undefined;
}

export const isWanted = ({ visit, send }: Attempt): boolean =>
  visit.phase === "running" && visit.sends === send;

/** What a person or a program asks of a thread. */
export type Command =
  | ({ type: "decide"; wait: string } & (Decision | Answer))
  | ({ type: "signal" } & Event)
  | ({ type: "resolve"; wait: string } & Resolution)
  | { type: "cancel" }
  | { type: "retry" };

export type Input =
  | Command
  | { type: "start"; input: JsonObject }
  | { type: "tick" }
  | { type: "supersede"; by: string }
  /** Go on from this snapshot, in which the requests of the visits in `withdrawn` are closed. */
  | { type: "rebase"; snapshot?: string; withdrawn: number[] }
  | { type: "listed"; seq: number }
  /** Start the handlers that are ready, `most` of them at most. */
  | { type: "launch"; handlers: Declarations; most: number }
  | ({ type: "charge"; attempt: Attempt } & Charge)
  | { type: "result"; attempt: Attempt; outcome: Outcome }
  /** The thread was loaded: nothing is running, and the code may be new. */
  | { type: "recover"; handlers: Declarations };

function cancel(turn: Turn): void {
  const { end } = turn.thread;
  const root = rootOf(turn.thread);
  if (end && end.status !== "cancelled") {
    throw new EdgeweaveError("thread_ended", `The thread has already ${end.status}.`);
  }
  const closing = { exit: "cancelled", merge: [], undo: [0] };
  const before = closingOf(root);
  if (!before) close(turn, root, closing);
  // A failure is already being wound up. Its undos go on, and it ends as cancelled.
  else if (before.exit !== "cancelled")
    turn.change(root, "closed", { closing: { ...before, exit: "cancelled" } });
}

function hear(turn: Turn, command: Extract<Command, { type: "decide" }>): void {
  const { flow, node, visit } = findApproval(turn.thread, command.wait);
  if (node.kind === "ask" && "answer" in command) {
    if (takeAnswer(turn, flow, node, visit, command) && flow)
      guard(turn, flow, () => leaveAnswered(turn, flow, node));
  } else if (node.kind === "approval" && "approved" in command) {
    const outcome = vote(turn, flow, node, visit, command);
    if (flow && outcome) guard(turn, flow, () => conclude(turn, flow, node, outcome));
  } else {
    const shape =
      node.kind === "ask"
        ? "a question, which takes {answer, by}"
        : "an approval, which takes {approved, by, hash}";
    throw new EdgeweaveError("invalid_request", `This is ${shape}.`);
  }
}

function resolve(turn: Turn, command: Extract<Command, { type: "resolve" }>): void {
  const flow = findWait(turn.thread, command.wait, "held");
  if (!flow || lacksHandler(flow.visit as CallVisit)) {
    throw new EdgeweaveError(
      "not_held",
      `"${command.wait}" is not an effect whose outcome is unknown.`,
    );
  }
  if ((flow.visit as CallVisit).outage) {
    const message = `"${command.wait}" is held by an outage, and nothing is in doubt. Retry the thread, or cancel it.`;
    throw new EdgeweaveError("not_held", message);
  }
  if (command.outcome === "applied") settleDoubt(turn, flow, command);
  else guard(turn, flow, () => settleDoubt(turn, flow, command));
}

function unsettleAll(thread: Thread): void {
  thread.live.unsettled = [...thread.flows.values()].reverse();
}

function recover(turn: Turn, handlers: Declarations): void {
  const { thread } = turn;
  for (const flow of [...thread.live.phases.running])
    guard(turn, flow, () => interrupt(turn, flow));
  for (const flow of [...thread.live.phases.held]) {
    const { node, call } = callOf(thread, flow);
    if (lacksHandler(flow.visit as CallVisit) && !misfit(thread.live.graph, node, call, handlers))
      makeReady(turn, flow);
  }
  unsettleAll(thread);
}

function handle(turn: Turn, input: Input): void {
  const { thread } = turn;
  switch (input.type) {
    case "start":
      return openGraph(turn, rootOf(thread), thread.live.graph, input.input);
    case "tick":
      return;
    case "recover":
      return recover(turn, input.handlers);
    case "launch": {
      let room = input.most;
      for (const flow of thread.live.phases.ready) {
        if (room-- <= 0 || !isSettled(thread)) break;
        guard(turn, flow, () => launch(turn, flow, input.handlers));
      }
      return;
    }
    case "charge": {
      // An attempt that timed out still pays for what it had been sent by then.
      const { flow, visit } = input.attempt;
      if (input.opening ? isWanted(input.attempt) : visit.phase !== "over")
        guard(turn, flow, () => charge(turn, flow, input));
      return;
    }
    case "result": {
      const { attempt, outcome } = input;
      if (isWanted(attempt))
        guard(turn, attempt.flow, () => takeResult(turn, attempt.flow, outcome));
      return;
    }
    case "decide":
      return hear(turn, input);
    case "supersede":
      turn.emit({ type: "superseded", by: input.by });
      if (!thread.end) cancel(turn);
      return;
    case "rebase":
      if (input.snapshot) turn.emit({ type: "rebased", snapshot: input.snapshot });
      // A fork's deadlines may have passed while its snapshot was on its way.
      catchUp(turn);
      for (const wait of input.withdrawn) refresh(turn, wait);
      return unsettleAll(thread);
    case "listed":
      if (input.seq > thread.listed) turn.emit(input);
      return;
    case "signal":
      return signal(turn, { name: input.name, data: input.data, id: input.id });
    case "resolve":
      return resolve(turn, input);
    case "cancel":
      return cancel(turn);
    case "retry":
      return retry(turn);
  }
}

/**
 * Adds to `turn` the facts that follow from `input`, or gives the reason for refusing it.
 * Deadlines come first, so a late alarm cannot admit a late approval. A crash comes before even
 * those, since being cut off is not a timeout.
 */
export function decide(turn: Turn, input: Input): EdgeweaveError | undefined {
  // A snapshot would take back what a deadline did just before it, so a rebase catches up afterwards.
  if (input.type !== "recover" && input.type !== "rebase") catchUp(turn);
  const refusal = orRefusal(() => handle(turn, input));
  advance(turn);
  if (input.type === "recover" && turn.facts.length > 0) turn.emit({ type: "loaded" });
  return refusal || undefined;
}
