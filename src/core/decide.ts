// `decide` takes every input to a thread, and has no clock, randomness or promise of its own.
// The command that is also named "decide" is one such input: a person's decision on a request.

import { EdgeweaveError, orRefusal } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { type Declarations, misfit } from "../graph/check/handlers.ts";
import { advance, catchUp, guard } from "./advance.ts";
import { isSettled } from "./agenda.ts";
import { type Caller, isPausing } from "./flow.ts";
import { type Payload, resend } from "./messages.ts";
import { conclude, type Decision, outcomeOfVotes, vote } from "./nodes/approval.ts";
import { type Answer, answer, leaveAnswered } from "./nodes/ask.ts";
import { type Charge, callOf, charge, launch, type Resolution, resolve } from "./nodes/call.ts";
import { takeReply } from "./nodes/pause.ts";
import { openGraph } from "./nodes/subgraph.ts";
import { type Event, signal } from "./nodes/wait.ts";
import type { OutboxFact } from "./outbox.ts";
import { interrupt, type Outcome, takeResult } from "./outcome.ts";
import { updateNotices } from "./people/notices.ts";
import { retry } from "./retry.ts";
import { cancel } from "./stop.ts";
import { rootOf, type Thread } from "./thread.ts";
import type { Transaction } from "./transaction.ts";
import type { CallVisit } from "./visit.ts";
import { findHeld, findRequest } from "./waits.ts";

/** One start of a handler. `send` is its number among the starts of that visit. */
export interface Attempt {
  flow: Caller;
  visit: CallVisit;
  send: number | undefined;
}

/** Whether the attempt is still the one that is running. Only then does its result count. */
export const isWanted = ({ visit, send }: Attempt): boolean =>
  visit.phase === "running" && visit.sends === send;

/** What a person or a program asks of a thread. `wait` is the id of a wait, as `waits.ts` makes it. */
export type Command =
  | ({ type: "decide"; wait: string } & (Decision | Answer))
  | ({ type: "signal" } & Event)
  | ({ type: "resolve"; wait: string } & Resolution)
  /** Answers a message that a node waits on. A repeat of it changes nothing. */
  | { type: "reply"; message: number; data: Json }
  | { type: "resend"; messages?: number[] }
  | { type: "cancel" }
  | { type: "retry" };

export type Input =
  | Command
  | { type: "start"; input: JsonObject }
  /** Nothing has happened but that time has passed. */
  | { type: "tick" }
  | { type: "supersede"; by: string }
  /** The thread goes on from this snapshot, in which the requests of the visits in `withdrawn` are closed. */
  | { type: "rebase"; snapshot?: string; withdrawn: number[] }
  /** The thread has been loaded, so nothing is running, and the code may be new. */
  | { type: "recover"; handlers: Declarations }
  /** The handlers that are ready are to start, `most` of them at most. */
  | { type: "launch"; handlers: Declarations; most: number }
  | ({ type: "charge"; attempt: Attempt } & Charge)
  | { type: "result"; attempt: Attempt; outcome: Outcome }
  /** The runtime has a message of its own to queue, or reports how an attempt to send one went. */
  | { type: "outbox"; fact: OutboxFact<Payload> };

/** Takes a person's decision on an approval, or their answer to a question. */
function takeDecision(tx: Transaction, command: Extract<Command, { type: "decide" }>): void {
  const { lane, node, visit } = findRequest(tx.thread, command.wait);
  if (node.kind === "ask" && "answer" in command) {
    answer(tx, { lane, node, visit }, command);
    if (lane) guard(tx, lane, () => leaveAnswered(tx, lane, node));
  } else if (node.kind === "approval" && "approved" in command) {
    vote(tx, { lane, node, visit }, command);
    const outcome = outcomeOfVotes(node, visit);
    if (lane && outcome) guard(tx, lane, () => conclude(tx, lane, node, outcome));
  } else {
    const shape =
      node.kind === "ask"
        ? "a question, which takes {answer, by}"
        : "an approval, which takes {approved, by, hash}";
    throw new EdgeweaveError("invalid_request", `This is ${shape}.`);
  }
}

/** Ends the visit that waits on this message, if one still does. */
function reply(tx: Transaction, { message, data }: { message: number; data: Json }): void {
  for (const lane of tx.thread.live.phases.waiting)
    if (isPausing(lane) && lane.visit.message === message)
      return guard(tx, lane, () => takeReply(tx, lane, data));
}

/** Records what became of a message. If a service returns a result for a node's message, that is the reply to it. */
function takeOutboxFact(tx: Transaction, fact: OutboxFact<Payload>): void {
  if (fact.type === "queued") return tx.emit(fact);
  // A message may have been replaced while it was on its way.
  const message = tx.thread.outbox.find(fact.message);
  if (message) tx.emit(fact);
  if (message?.payload.kind === "data" && fact.type === "delivered" && fact.result !== undefined)
    reply(tx, { message: message.id, data: fact.result });
}

function unsettleAll(thread: Thread): void {
  thread.live.unsettled = [...thread.flows.values()].reverse();
}

/** Deals with the calls that a crash cut off, and releases those whose missing handler is back. */
function recover(tx: Transaction, handlers: Declarations): void {
  const { thread } = tx;
  for (const flow of [...thread.live.phases.running]) guard(tx, flow, () => interrupt(tx, flow));
  for (const flow of [...thread.live.phases.held]) {
    const { node, call } = callOf(thread, flow);
    if (flow.visit.hold === "handler" && !misfit(thread.live.graph, node, call, handlers))
      tx.emit({ type: "released", flow: flow.id });
  }
  unsettleAll(thread);
}

function launchReady(
  tx: Transaction,
  { handlers, most }: Extract<Input, { type: "launch" }>,
): void {
  let room = most;
  for (const flow of tx.thread.live.phases.ready) {
    // While flows are unsettled, one of them may be about to stop this call.
    if (room-- <= 0 || !isSettled(tx.thread)) break;
    guard(tx, flow, () => launch(tx, flow, handlers));
  }
}

function handle(tx: Transaction, input: Input): void {
  const { thread } = tx;
  switch (input.type) {
    case "start":
      return openGraph(tx, rootOf(thread), thread.live.graph, input.input);
    case "tick":
      return;
    case "recover":
      return recover(tx, input.handlers);
    case "launch":
      return launchReady(tx, input);
    case "charge": {
      // An attempt that timed out still pays for what it had been sent by then.
      const { flow, visit } = input.attempt;
      if (input.opening ? isWanted(input.attempt) : visit.phase !== "over")
        guard(tx, flow, () => charge(tx, flow, input));
      return;
    }
    case "result": {
      const { attempt, outcome } = input;
      if (isWanted(attempt)) guard(tx, attempt.flow, () => takeResult(tx, attempt.flow, outcome));
      return;
    }
    case "outbox":
      return takeOutboxFact(tx, input.fact);
    case "decide":
      return takeDecision(tx, input);
    case "signal":
      return signal(tx, { name: input.name, data: input.data, id: input.id });
    case "reply":
      return reply(tx, input);
    case "resolve": {
      // `applied` has no guard, so an output that does not fit is refused, and the operator may try again.
      const flow = findHeld(thread, input.wait);
      return input.outcome === "applied"
        ? resolve(tx, flow, input)
        : guard(tx, flow, () => resolve(tx, flow, input));
    }
    case "resend":
      return resend(tx, input.messages);
    case "cancel":
      return cancel(tx);
    case "retry":
      return retry(tx);
    case "supersede":
      tx.emit({ type: "superseded", by: input.by });
      if (!thread.end) cancel(tx);
      return;
    case "rebase":
      if (input.snapshot) tx.emit({ type: "rebased", snapshot: input.snapshot });
      // A fork's deadlines may have passed while its snapshot was on its way.
      catchUp(tx);
      for (const wait of input.withdrawn) updateNotices(tx, wait);
      return unsettleAll(thread);
    default:
      input satisfies never;
  }
}

/**
 * Adds to the transaction the facts that follow from `input`, or gives the reason for refusing it.
 * Deadlines come first, so a late alarm cannot admit a late approval. A crash comes before even
 * those, since being cut off is not a timeout.
 */
export function decide(tx: Transaction, input: Input): EdgeweaveError | undefined {
  // A snapshot would take back what a deadline did just before it, so a rebase catches up afterwards.
  if (input.type !== "recover" && input.type !== "rebase") catchUp(tx);
  const refusal = orRefusal(() => handle(tx, input));
  advance(tx);
  if (input.type === "recover" && tx.facts.length > 0) tx.emit({ type: "loaded" });
  return refusal || undefined;
}
