// How flows end before their time: a failure, a join that closes, a cancel. All three go the same
// way: stop what is open, see through the effects that matter, undo, and only then move on.

import type { EdgeweaveError } from "../errors.ts";
import { type Flow, flowsUnder, forkOf, labelOf, subtreeOf } from "./flow.ts";
import { refresh } from "./people/errands.ts";
import { nodeOf, rootOf } from "./thread.ts";
import { callerOf } from "./tool-calls.ts";
import type { Turn } from "./turn.ts";
import type { Closing, Failure, ForkVisit } from "./visit.ts";

export const closingOf = (flow: Flow): Closing | undefined =>
  (flow.visit as ForkVisit).closing ?? undefined;

export function fail(turn: Turn, flow: Flow, failure: Failure, final?: true): void {
  turn.emit({ type: "ended", flow: flow.id, end: { outcome: "failed", failure, final } });
}

/**
 * For a fault of the graph itself, which no edge may route around and no retry would mend. In a tool
 * it comes of the model's arguments, so only that call fails, and the model is told.
 */
export function failThread(turn: Turn, flow: Flow, { code, message }: EdgeweaveError): void {
  const failure = { code, message, node: labelOf(flow) };
  const caller = code !== "no_grant" && !turn.thread.formerRules && callerOf(flow);
  const owner = caller || rootOf(turn.thread);
  fail(turn, flow, failure, true);
  if (!closingOf(owner)) close(turn, owner, { exit: "error", failure, merge: [], undo: [0] });
}

function stop(turn: Turn, flow: Flow): void {
  if (flow.end || flow.stopped) return;
  const { visit } = flow;
  let lingers = false;
  if (visit?.kind === "call") {
    const node = nodeOf(turn.thread, flow);
    const inDoubt = node.kind === "effect" && (visit.phase === "running" || visit.unsure === true);
    // Cutting these off would leave it unknown whether money moved, or whether to undo.
    lingers =
      visit.undo !== undefined ||
      (inDoubt && (node.mode === "destructive" || node.undo !== undefined));
    if (inDoubt && !lingers) turn.change(flow, "abandoned", { unsure: true });
  }
  if (visit?.kind === "approval") refresh(turn, visit.id);
  turn.emit({ type: "stopped", flow: flow.id, lingers: lingers || undefined });
}

/** Fixes how the fork that `flow` is at ends, and stops all that is still open under it. */
export function close(turn: Turn, flow: Flow, closing: Closing): void {
  turn.change(flow, "closed", { closing, wakeAt: null });
  for (const inner of flowsUnder(flow)) stop(turn, inner);
}

/** Whether a closed fork has come to rest, with its undos done. Starts them when it is their time. */
export function unwound(turn: Turn, flow: Flow, closing: Closing): boolean {
  const { lanes, undo } = forkOf(flow);
  if (flow.live.calls > 0) return false;
  if (undo) return undo.end !== undefined;
  const undone = closing.undo.flatMap((lane) => subtreeOf(lanes[lane] as Flow));
  if (undone.every(({ undos }) => undos.length === 0)) return true;
  turn.emit({ type: "opened", flow: flow.id });
  return false;
}
