// A thread goes on from where it failed, or from where an outage has held it. Lanes that had
// finished stay finished.

import { EdgeweaveError } from "../errors.ts";
import { hasJoin } from "../graph/traits.ts";
import { limits } from "../limits.ts";
import type { VisitChange } from "./facts.ts";
import { childrenOf, type Flow, forkOf, isRoot } from "./flow.ts";
import { joinDeadline } from "./join.ts";
import { sendAgain } from "./nodes/call.ts";
import { interrupt, visitOf } from "./outcome.ts";
import { nodeOf, rootOf, type Thread } from "./thread.ts";
import type { Turn } from "./turn.ts";

/** A join that had closed on an exit with an edge, and was stopped on its way out, keeps its decision. */
const isDecided = ({ end, visit, id }: Flow): boolean =>
  id !== 0 && !end && visit?.kind === "fork" && Boolean(visit.closing) && !visit.closing?.failure;

/** The failed and stopped flows from `flow` down, outermost first. */
const unfinished = (flow: Flow): Flow[] =>
  flow.end && flow.end.outcome !== "failed"
    ? []
    : [flow, ...(isDecided(flow) ? [] : childrenOf(flow).flatMap(unfinished))];

function obstacle(thread: Thread, flows: Flow[]): string | undefined {
  if (thread.end?.status !== "failed")
    return "Only a thread that has failed, or is held by an outage, can be retried.";
  if (thread.successor) return `The thread "${thread.successor}" has taken its place.`;
  if (flows.some((flow) => flow.live.fork?.undo)) {
    return "Its effects have been undone, so it cannot go on. Start a new thread.";
  }
  const spent =
    thread.end.error?.code === "budget_exhausted" && !forkOf(rootOf(thread)).lanes[0]?.end;
  const final = flows.some(({ end }) => end?.outcome === "failed" && end.final);
  return spent || final
    ? `It would fail in the same way: ${thread.end.error?.message} A retry keeps the thread's version, so fork it onto a mended one.`
    : undefined;
}

function reopening(turn: Turn, flow: Flow): VisitChange | undefined {
  const { visit } = flow;
  if (visit?.kind === "call" && visit.unsure && !flow.end)
    return { phase: "running", wakeAt: null };
  if (visit?.kind !== "fork") return undefined;
  if (isDecided(flow)) return { phase: "forked" };
  const node = isRoot(flow) ? undefined : nodeOf(turn.thread, flow);
  const wakeAt = node && hasJoin(node) ? joinDeadline(turn.now, node) : null;
  return { phase: "forked", closing: null, wakeAt };
}

/** An effect in doubt is among these only if its receiver honours its key, and still knows it. */
function isHeldByOutage({ thread, now }: Turn, flow: Flow): boolean {
  const [{ outage, faults, since }, node] = [visitOf(flow), nodeOf(thread, flow)];
  if (outage) return true;
  const isRepeatable = node.kind === "effect" && node.onUnknown === "retry";
  return (
    isRepeatable && !flow.stopped && faults === node.retry.attempts && now - since < limits.keyMs
  );
}

export function retry(turn: Turn): void {
  const held = [...turn.thread.live.phases.held].filter((flow) => isHeldByOutage(turn, flow));
  for (const flow of held) sendAgain(turn, flow);
  if (held.length > 0) return;
  const flows = unfinished(rootOf(turn.thread));
  const message = obstacle(turn.thread, flows);
  if (message) throw new EdgeweaveError("cannot_retry", message);
  for (const flow of flows) {
    turn.emit({ type: "resumed", flow: flow.id, set: reopening(turn, flow) });
    // An effect that was abandoned in flight is still in doubt.
    if (flow.visit?.kind === "call") interrupt(turn, flow);
  }
}
