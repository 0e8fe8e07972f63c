// Nothing destructive happens without a yes, from people or from a rule on a value that somebody gave.

import type { JsonObject } from "../../src/base/json.ts";
import type { NodeOf } from "../../src/graph/document.ts";
import { TOOL } from "../graphs/agent.ts";
import { UNGIVEN_AMOUNT, WAIVED_AMOUNT } from "../graphs/state.ts";
import type { Call, Position } from "../witness.ts";
import { type Case, type Checker, effectOf, lineageOf, withoutSecrets } from "./case.ts";

type Gate = [name: string, node: NodeOf<"approval">];

/** Whether `name` is `node`, or lies in its lanes or its subgraph, however deep. */
function isUnder(thread: Case, name: string, node: string): boolean {
  const fanOut = thread.subject.nodes.get(node);
  if (name === node || !fanOut) return name === node;
  const reached = new Set<string>(
    fanOut.kind === "parallel"
      ? fanOut.lanes.map(({ start }) => start)
      : fanOut.kind === "map"
        ? [fanOut.start]
        : Object.keys(fanOut.kind === "subgraph" ? fanOut.graph.nodes : {}),
  );
  for (const from of reached) for (const to of thread.subject.next.get(from) ?? []) reached.add(to);
  return [...reached].some((inner) => isUnder(thread, name, inner));
}

/** Whether `call` lies in the laps and items of `outer`. */
const isWithin = (call: Position, outer: Position): boolean =>
  outer.at.every((place, index) => call.at[index] === place);

function hasYes(thread: Case, call: Call, [name, gate]: Gate): boolean {
  const decisions = thread.observed.asked("decision").filter(({ sent }) => sent < call.order);
  const yeses = decisions.filter(({ wait, by, approved, amount, sentAt }) => {
    const asked: Position = JSON.parse(wait.title);
    const seen = wait.payload as JsonObject;
    const meant = { ...seen, amount: amount ?? seen?.amount };
    return (
      approved &&
      asked.name === name &&
      isWithin(call, asked) &&
      wait.to.includes(by) &&
      (!wait.deadline || sentAt - thread.lagMs < Date.parse(wait.deadline)) &&
      (gate.authorizes === call.name
        ? withoutSecrets(meant) === withoutSecrets(call.input)
        : meant.amount === call.input.amount) &&
      !decisions.some((no) => no.wait.id === wait.id && !no.approved && no.acknowledged)
    );
  });
  return yeses.some(({ wait }) => {
    const together = yeses.filter(
      (yes) => yes.wait.id === wait.id && yes.wait.to[0] === wait.to[0],
    );
    const need = gate.ask.find(({ to }) => (to as string[])[0] === wait.to[0])?.need as number;
    return new Set(together.map(({ by }) => by)).size >= need;
  });
}

/** Whether an operator has put this amount in, by a fork or a migration. */
const wasSet = (thread: Case, amount: unknown): boolean =>
  lineageOf(thread)
    .flatMap(({ observed }) => [...observed.asked("fork"), ...observed.asked("migration")])
    .some((edit) => edit.amount === amount);

/** If a task comes just before the gate to write the amount, it must have written this one, or an operator. */
function isWaived(thread: Case, call: Call, [name, gate]: Gate): boolean {
  const amount = Number(call.input.amount);
  if (!gate.autoApprove || amount > WAIVED_AMOUNT || amount === UNGIVEN_AMOUNT) return false;
  const pricer = [...thread.subject.nodes].find(
    ([, node]) => node.kind === "task" && (node.with as JsonObject).prices === name,
  )?.[0];
  const isPrice = (task: Call): boolean =>
    task.name === pricer && isWithin(call, task) && task.priced === amount;
  return (
    !pricer ||
    wasSet(thread, amount) ||
    lineageOf(thread).some(({ observed }) => observed.calls.some(isPrice))
  );
}

/** No approval of a batch reaches into an agent. */
const gatesOf = (thread: Case, call: Call): Gate[] =>
  [...thread.subject.nodes].filter(
    ([name, node]) =>
      node.kind === "approval" &&
      (call.name === TOOL.effect
        ? name === TOOL.gate
        : isUnder(thread, call.name, node.authorizes as string)),
  ) as Gate[];

export const grant: Checker = function* (thread) {
  for (const call of thread.observed.calls) {
    if (call.kind !== "effect" || effectOf(thread, call).mode !== "destructive") continue;
    if (
      !gatesOf(thread, call).some(
        (gate) => hasYes(thread, call, gate) || isWaived(thread, call, gate),
      )
    )
      yield `${call.visit} was sent with the amount ${call.input.amount}, which neither enough people, in time, nor a rule could say yes to.`;
  }
};

/** A tool pays only what the model asked for in full, a rule passes only a few, and silence fails nothing. */
export const agent: Checker = function* (thread) {
  const { observed, invoices, steps } = thread;
  const calls = observed.calls.filter(
    ({ kind, name }) => kind === "effect" && name === TOOL.effect,
  );
  for (const { visit, invoice, input } of calls)
    if (invoices.get(invoice as number) !== input.amount && !wasSet(thread, input.amount))
      yield `${visit} was sent with arguments that the model never gave.`;
  for (const [at, together] of Map.groupBy(calls, (call) => call.at.join("."))) {
    const [gate] = gatesOf(thread, together[0] as Call) as [Gate];
    const unasked = new Set(
      together.filter((call) => !hasYes(thread, call, gate)).map(({ key }) => key),
    );
    if (unasked.size > (gate[1].maxAutoApprovals ?? 1))
      yield `A rule passed ${unasked.size} calls of the agent at [${at}].`;
  }
  // The model is silent only after a result.
  if (steps.some(({ detail }) => (detail as JsonObject | null)?.code === "empty_reply"))
    yield "Silence after a tool's result was taken for a failure.";
};
