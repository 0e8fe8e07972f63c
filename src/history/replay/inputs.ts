// The journal holds decisions and not inputs. This finds the input behind a fact, and gives it to a shadow.

import { withinBudget } from "../../core/bounds/budgets.ts";
import type { Fact, Left } from "../../core/facts.ts";
import { type Flow, isLane, labelOf } from "../../core/flow.ts";
import { leave } from "../../core/leave.ts";
import { affordable, charge, send } from "../../core/nodes/call.ts";
import { complete, giveUp, interrupt, takeResult } from "../../core/outcome.ts";
import { escalate } from "../../core/people/chain.ts";
import { nodeOf, type Thread } from "../../core/thread.ts";
import type { ApprovalVisit, Closing, Failure } from "../../core/visit.ts";
import { waitId } from "../../core/waits.ts";
import type { PeopleNode } from "../../graph/document.ts";
import { isObject, type Json, type JsonObject } from "../../graph/json.ts";
import type { CallNode } from "../../graph/traits.ts";
import type { Shadow } from "./shadow.ts";

/** What the handler returned for a call that ended this way, if it returned. */
export function outputOf(
  { into }: CallNode,
  { exit, detail, writes = {}, receipt }: Left,
): Json | undefined {
  if (receipt !== undefined) return receipt;
  if (["error", "exhausted", "undo_failed"].includes(exit)) return undefined;
  if (exit === "completed") return writes;
  const own = Object.entries(writes).filter(([field]) => field !== into);
  return {
    ...Object.fromEntries(own),
    $exit: exit,
    $reason: (detail as JsonObject).message as Json,
  };
}

function endCall(
  shadow: Shadow,
  flow: Flow,
  output: Json | undefined,
  { exit, detail }: Left,
): void {
  const node = nodeOf(shadow.thread, flow) as CallNode;
  if (output !== undefined) return complete(shadow, flow, node, output);
  if (isObject(detail) && detail.code === "budget_exhausted")
    return void affordable(shadow, flow, true);
  if (exit === "exhausted") return leave(shadow, flow, { exit, detail });
  giveUp(shadow, flow, detail as unknown as Failure);
}

function mirrorClosing(shadow: Shadow, { exit, failure, detail }: Closing): void {
  if (exit === "cancelled") return shadow.take({ type: "cancel" });
  if (failure?.code !== "budget_exhausted" || detail) return;
  // A budget may only be found spent as a handler is about to be started, or a model to be called.
  const { ready, running, backoff } = shadow.thread.live.phases;
  const callers = [...ready, ...running, ...backoff].filter(
    (flow) => isLane(flow) && !flow.stopped && labelOf(flow) === failure.node,
  );
  for (const flow of callers) shadow.at(flow, () => withinBudget(shadow, flow, 0, true));
}

function mirrorChange(
  shadow: Shadow,
  original: Flow,
  { why, set }: Extract<Fact, { type: "changed" }>,
): void {
  if ("closing" in set && set.closing) return mirrorClosing(shadow, set.closing);
  shadow.at(original, (flow, visit) => {
    const cast = "votes" in set && set.votes?.at(-1);
    if (cast && visit.kind === "approval") {
      const who = {
        type: "decide",
        wait: waitId(shadow.thread, visit),
        by: cast.by,
        via: cast.via,
      } as const;
      const [answer = null] = Object.values((set as ApprovalVisit).values ?? {});
      const { approved, edits, comment } = cast;
      shadow.take(
        approved === undefined
          ? { ...who, answer }
          : { ...who, approved, edits, comment, hash: visit.hash },
      );
    } else if (why === "escalated" && visit.kind === "approval") {
      // Before its deadline, that was for want of anyone who could be reached.
      const { deadline } = original.visit as ApprovalVisit;
      if (deadline === null || shadow.now < deadline)
        escalate(shadow, flow, nodeOf(shadow.thread, flow) as PeopleNode);
    } else if (why === "repairing" || why === "resolved") shadow.change(flow, why, set);
    else if ("faults" in set && set.problem && visit.phase === "running") {
      if ("cutAt" in set) return interrupt(shadow, flow);
      takeResult(shadow, flow, {
        fault: {
          ...set.problem,
          unknown: set.unsure === true,
          retry: why === "faulted" || "outage" in set,
        },
      });
    }
  });
}

/** Gives the shadow whatever came from outside to make this fact. */
export function mirror(shadow: Shadow, thread: Thread, original: Flow, fact: Fact): void {
  if (original.channel) return;
  switch (fact.type) {
    case "opened":
      if (fact.flow === 0 && fact.input) shadow.take({ type: "start", input: fact.input });
      return;
    case "upgraded":
      return shadow.emit(fact);
    case "signalled":
      return shadow.take({ ...fact, type: "signal" });
    case "resumed":
      if (fact.flow === 0) shadow.take({ type: "retry" });
      return;
    case "changed":
      return mirrorChange(shadow, original, fact);
    case "sent":
      return shadow.at(original, (flow, visit) => {
        if (visit.phase !== "ready") shadow.change(flow, "released", { phase: "ready" });
        if (affordable(shadow, flow, false)) send(shadow, flow);
      });
    case "used":
      return shadow.at(original, (flow) =>
        charge(shadow, flow, { ...fact, opening: fact.usage.estimated > 0 }),
      );
    case "left": {
      if (original.visit?.kind !== "call") return;
      const output = outputOf(nodeOf(thread, original) as CallNode, fact);
      return shadow.at(original, (flow) => endCall(shadow, flow, output, fact));
    }
    default:
  }
}
