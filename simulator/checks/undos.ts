// A thread that fails or is cancelled undoes its effects. An outage undoes none, and nothing undoes
// those from before a commit.
import type { JsonObject } from "../../src/base/json.ts";
import { BUSY } from "../outside.ts";
import type { Position } from "../witness.ts";
import { type Case, type Checker, effectOf, hasEnded, isUndo, type KnownStep } from "./case.ts";

const TEMPORARY = ["handler_error", "timeout", "crash_loop", "model_error"];

/** The start of every path in the step's flow, and in the flows under that. */
const flowOf = ({ path }: KnownStep): string => path.slice(0, path.lastIndexOf("/") + 1);

const isCommit = ({ subject }: Case, name = ""): boolean =>
  subject.nodes.get(name)?.commit === true;

/** Whether `step` belongs to the flow of `effect` or to one around it, and came after it. */
const follows = (step: KnownStep, effect: KnownStep): boolean =>
  step.step >= effect.step && effect.path.startsWith(flowOf(step)) && !isUndo(step);

/** A step of a node with `commit` shows that it was reached. A step that led to one shows that it may have been. */
function finality(thread: Case, effect: KnownStep, undo?: KnownStep): "final" | "unknown" | "open" {
  const later = thread.steps.slice(0, undo?.step).filter((step) => follows(step, effect));
  const isAfter = ({ path }: KnownStep): boolean => !`${effect.path}/`.startsWith(`${path}/`);
  if (
    later.some((step) => isCommit(thread, step.name) && step.exit !== "exhausted" && isAfter(step))
  )
    return "final";
  return later.some(({ ledTo }) => isCommit(thread, ledTo)) ? "unknown" : "open";
}

/** Whether the step failed its flow on a fault that may pass, and not on an operator's word. */
function failsInOutage({ subject, observed }: Case, step: KnownStep): boolean {
  if (step.exit !== "error" || step.to || subject.nodes.get(step.name)?.kind === "subgraph")
    return false;
  const { code, message } = step.detail as JsonObject;
  return (
    (TEMPORARY.includes(code as string) || String(message).startsWith(BUSY)) &&
    !observed
      .asked("resolution")
      .some(({ key, outcome }) => key === step.key && outcome === "failed")
  );
}

/** The fan-outs that a step lies in, by their paths. */
const fanOutsAround = ({ path }: KnownStep): string[] =>
  [...path.matchAll(/#\d+(?=\/)/g)].map(({ index, 0: mark }) => path.slice(0, index + mark.length));

/** Whether a failure of this step fails the fan-out at once, with no edge to go on by. */
function bringsDown({ steps }: Case, step: KnownStep, fanOut: string): boolean {
  const end = steps.find(({ path, step: number }) => path === fanOut && number > step.step);
  return end !== undefined && !end.to && ["error", "unmet"].includes(end.exit);
}

/** Whether the undo of `effect` can only have been brought about by an outage. */
function outageBehind(thread: Case, effect: KnownStep, undo: KnownStep): KnownStep | undefined {
  const { steps, view, subject } = thread;
  return steps.slice(effect.step, undo.step).find((step) => {
    if (!failsInOutage(thread, step)) return false;
    const isOwn = effect.path.startsWith(flowOf(step));
    // An effect in flight is seen through when its flow is stopped, and may then end in any way.
    if (isOwn && subject.nodes.get(step.name)?.kind === "task") return true;
    const isFirst = steps.find(({ to }) => !to) === step;
    const needsAll = (fanOut: string): boolean => {
      const node = subject.nodes.get(fanOut.replace(/^.*\/|#\d+$/g, ""));
      return (
        node?.kind === "subgraph" ||
        (node !== undefined && "join" in node && node.join.policy === "all")
      );
    };
    return (
      view.status === "failed" &&
      isFirst &&
      rootOf(view.error)?.code === (step.detail as JsonObject).code &&
      fanOutsAround(step).every((fanOut) => needsAll(fanOut) && bringsDown(thread, step, fanOut)) &&
      fanOutsAround(effect).every((fanOut) => fanOutsAround(step).includes(fanOut))
    );
  });
}

const rootOf = (error: Case["view"]["error"]): Case["view"]["error"] =>
  error?.cause ? rootOf(error.cause) : error;

export const undos: Checker = function* (thread) {
  const { steps, view, observed } = thread;
  for (const effect of steps) {
    if (!effect.key || !effect.receipt || isUndo(effect)) continue;
    if (!effectOf(thread, effect.payload as Position).undo) continue;
    const { visit } = effect;
    const undo = steps.find(({ address }) => address === `${effect.address}/undo`);
    const standing = finality(thread, effect, undo);
    const wasSent = undo && observed.calls.some(({ key }) => key === undo.key);
    if (wasSent && standing === "final") yield `${visit} was undone after a commit.`;
    if (!undo && standing === "open" && hasEnded(view) && view.status !== "completed")
      yield `The thread is ${view.status}, and ${visit} was not undone.`;
    const outage = wasSent && outageBehind(thread, effect, undo);
    if (outage) yield `${visit} was undone because of an outage at ${outage.address}.`;
  }
};
