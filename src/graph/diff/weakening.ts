// Why a change to one node weakens a gate. A change that is not proved harmless does.

import { quoted } from "../../errors.ts";
import type { Condition } from "../condition.ts";
import type { Node, NodeOf } from "../document.ts";
import { millis } from "../duration.ts";
import type { Graph } from "../graph.ts";
import { canonical, isObject, type Json, same } from "../json.ts";
import { modes } from "../kinds/effect.ts";
import type { Join } from "../kinds/parallel.ts";
import type { AskStep } from "../kinds/people.ts";
import type { Call } from "../kinds/task.ts";
import { asksPeople, callsOf, type JoinNode } from "../traits.ts";
import { isGate } from "./gates.ts";
import { implies } from "./overlap.ts";

type Reason = string | false | undefined;

/** The entries of `some` that are not among `others`. */
export function beyond(some: Json[], others: Json[]): string[] {
  const known = new Set(others.map(canonical));
  return some
    .filter((entry) => !known.has(canonical(entry)))
    .map((entry) => (typeof entry === "string" ? entry : canonical(entry)));
}

/** How much a node admits to doing. A task admits to nothing. */
export const modeRank = (node: Node): number =>
  node.kind === "effect" ? modes.indexOf(node.mode) : -1;

/** What a call acts on, as far as the document shows it. */
export const calleeOf = ({ handler, with: given }: Call): string =>
  handler === "http" && isObject(given) ? canonical([given.url ?? null]) : handler;

/** For each target but `set`, the rank of the least mode with which a graph calls it. */
export function leastModes(graph: Graph): Map<string, number> {
  const least = new Map([["set", -1]]);
  for (const { node } of graph.everyNode()) {
    for (const target of callsOf(node).map(calleeOf))
      least.set(target, Math.min(least.get(target) ?? Infinity, modeRank(node)));
  }
  return least;
}

const waitMs = ({ within }: AskStep): number => (within ? millis(within) : Infinity);

/** Where silence leads on as a yes does, less time to say no is a weaker gate. */
export function silenceReason(graph: Graph, name: string, before: Node): string | undefined {
  const after = graph.node(name);
  if (before.kind !== "approval" || after.kind !== "approval") return undefined;
  const totalMs = ({ ask }: typeof after): number =>
    ask.reduce((sum, step) => sum + waitMs(step), 0);
  const granted = graph.routes(name, "approved").map(({ to }) => to);
  const goesOn = graph
    .routes(name, "expired")
    .some(({ to, verdict }) => !verdict && granted.includes(to));
  return goesOn && totalMs(after) < totalMs(before)
    ? "It goes on unanswered after a shorter time."
    : undefined;
}

function chainReason(before: AskStep[], after: AskStep[]): Reason {
  const reasons = after.map((step, index): Reason => {
    const old = before[Math.min(index, before.length - 1)] as AskStep;
    const added = beyond([step.to].flat(), [old.to].flat());
    if (added.length > 0) return `${quoted(added)} may now decide at step ${index + 1}.`;
    if (step.need < old.need) return `Step ${index + 1} needs ${step.need}, not ${old.need}.`;
    const escalates = index < Math.min(before.length, after.length) - 1;
    return escalates && waitMs(step) < waitMs(old) && `Step ${index + 2} may decide sooner.`;
  });
  return reasons.find(Boolean);
}

function editableReason(before: Record<string, Json>, after: Record<string, Json>): Reason {
  const asCondition = (test: Json): Condition => (same(test, {}) ? {} : { edit: test });
  const wider = Object.entries(after).filter(
    ([field, test]) =>
      !Object.hasOwn(before, field) ||
      !implies(asCondition(test), asCondition(before[field] as Json)),
  );
  return wider.length > 0 && `More edits of ${quoted(wider.map(([field]) => field))} may pass.`;
}

function approvalReason(key: string, before: NodeOf<"approval">, after: typeof before): Reason {
  switch (key) {
    case "autoApprove":
      if (!after.autoApprove) return false;
      if (!before.autoApprove) return "It can now approve with nobody asked.";
      return (
        !implies(after.autoApprove, before.autoApprove) &&
        "autoApprove may now hold where it did not."
      );
    case "editable":
      return editableReason(before.editable, after.editable);
    case "authorizes":
      return before.authorizes && `It no longer authorizes "${before.authorizes}".`;
    default:
      return false;
  }
}

/** How many lanes must pass. `any` is content with a rejection. */
function passesNeeded(node: JoinNode): number {
  const { policy, quorum = 1, required, veto } = node.join;
  const all = node.kind === "parallel" ? node.lanes.length : Infinity;
  const needed = { all, quorum, first_success: 1, any: 0, all_required: 0 }[policy];
  return Math.max(needed, new Set([...required, ...veto]).size);
}

const named = ({ required, veto }: Join): string[] => [...required, ...veto];

function lanesReason(before: NodeOf<"parallel">, after: typeof before): Reason {
  const lanes = new Map(after.lanes.map((lane) => [lane.start, lane]));
  const awaited = new Set(named(before.join));
  for (const { start, when = {} } of before.lanes) {
    if (before.join.policy !== "all" && !awaited.has(start)) continue;
    const lane = lanes.get(start);
    if (!lane) return `The lane "${start}" had to pass, and is gone.`;
    if (!implies(when, lane.when ?? {}))
      return `The lane "${start}" had to pass, and may now be skipped.`;
  }
  const counts = after.join.policy !== "all" && after.join.policy !== "all_required";
  const starts = (node: typeof before): string[] => node.lanes.map(({ start }) => start);
  const added = counts ? beyond(starts(after), starts(before)) : [];
  return added.length > 0 && `${quoted(added)} may now meet the join in another lane's place.`;
}

function joinReason(key: string, before: JoinNode, after: JoinNode): Reason {
  if (key === "join.policy" || key === "join.quorum") {
    const [old, now] = [passesNeeded(before), passesNeeded(after)];
    return now < old && after.join.policy !== "all" && "Fewer lanes have to pass.";
  }
  if (key === "lanes" && before.kind === "parallel" && after.kind === "parallel")
    return lanesReason(before, after);
  if (key === "over") return isGate(before) && "Other items are put to the join.";
  const dropped =
    key === "join.required"
      ? beyond(before.join.required, named(after.join))
      : key === "join.veto"
        ? beyond(before.join.veto, after.join.veto)
        : [];
  const role = key === "join.veto" ? "no longer has a veto" : "is no longer required";
  return dropped.length > 0 && `The lane ${quoted(dropped)} ${role}.`;
}

/** The arguments that an agent's model chooses, as `tool.argument`. */
function chosen(node: Node): string[] {
  const tools = node.kind === "task" && isObject(node.with) ? node.with.tools : [];
  return (Array.isArray(tools) ? tools : [])
    .filter(isObject)
    .flatMap((tool) => [tool.arguments].flat().map((name) => `${tool.name}.${name}`));
}

function toolsReason(before: Node, after: Node): Reason {
  const tools = new Set(chosen(before).map((name) => name.split(".")[0]));
  const freed = beyond(chosen(after), chosen(before)).filter((name) =>
    tools.has(name.split(".")[0]),
  );
  return freed.length > 0 && `The model now chooses ${quoted(freed)}.`;
}

function reasonOf(key: string, before: Node, after: Node): Reason {
  if (isGate(before) && (key === "maxVisits" || key === "converge"))
    return after[key] !== undefined && "The gate may be left by its exit exhausted, unasked.";
  if (asksPeople(before) && asksPeople(after)) {
    if (key === "ask") return chainReason(before.ask, after.ask);
    if (key === "identity") return !after.identity && "Whoever decides no longer has to sign in.";
    if (key.startsWith("with")) return "People are shown something else.";
    const freed = key === "except" ? beyond(before.except, after.except) : [];
    if (freed.length > 0) return `${quoted(freed)} may now decide.`;
  }
  if (before.kind === "approval" && after.kind === "approval")
    return approvalReason(key, before, after);
  if (before.kind === "effect" && after.kind === "effect") {
    if (key === "mode")
      return (
        modeRank(after) < modeRank(before) &&
        `Its mode is lowered from ${before.mode} to ${after.mode}.`
      );
    if (key === "undo") return !after.undo && "It can no longer be undone.";
    return (
      key === "onUnknown" &&
      after.onUnknown === "retry" &&
      "An unknown outcome is sent again, where an operator was asked."
    );
  }
  if ("join" in before && "join" in after) return joinReason(key, before, after);
  return key === "with.tools" && toolsReason(before, after);
}

/** For a change of `key`, such as `ask` or `join.veto`, in a node that keeps its kind. */
export const weakeningOf = (key: string, before: Node, after: Node): string | undefined =>
  reasonOf(key, before, after) || undefined;

/** For a node that is gone, or has given way to one of another kind. */
export function lossOf(before: Node, after: Node | undefined): string | undefined {
  if (isGate(before))
    return before.kind === "subgraph" ? "A gate in it is gone." : "A gate is gone.";
  if (before.kind === "effect" && after)
    return `An effect is now a node of the kind ${after.kind}.`;
  return undefined;
}
