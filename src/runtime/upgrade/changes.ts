// Gives each `changed` and `resumed` fact of format 1 the facts that now say the same.

import type { Fact } from "../../core/facts.ts";
import type { Closing, Failure, HoldReason, Question, Vote } from "../../core/visit.ts";
import type { Change, OldFact } from "./format-1.ts";

function holdReasonOf({ code }: Failure): HoldReason {
  if (code === "handler_unavailable") return "handler";
  return code === "new_effect" ? code : "doubt";
}

function attemptFailed(flow: number, set: Change, isRetried: boolean): Fact {
  return {
    type: "attemptFailed",
    flow,
    failure: set.problem as Failure,
    cause: "cutAt" in set ? "crash" : isRetried ? "temporary" : "lasting",
    unsure: set.unsure === true,
    retryAt: (isRetried && set.wakeAt) || undefined,
  };
}

function voted(
  flow: number,
  { votes, edited, title, payload, shown, context, hash, values, edits }: Change,
): Fact {
  const question = { title, payload, shown, context, hash, values, edits } as Question;
  return {
    type: "voted",
    flow,
    vote: votes?.at(-1) as Vote,
    edited: edited && { question, seen: edited.hash },
  };
}

export function factsOfChange({ flow, why, set }: Extract<OldFact, { type: "changed" }>): Fact[] {
  switch (why) {
    case "closed":
      return [{ type: "closed", flow, closing: set.closing as Closing }];
    case "abandoned":
    case "released":
    case "reminded":
      return [{ type: why, flow }];
    case "resolved":
      return [{ type: "restarted", flow }];
    case "repairing":
      return [{ type: "repairing", flow, repair: set.repairs?.at(-1) ?? null }];
    case "faulted":
      return [attemptFailed(flow, set, true)];
    case "held": {
      const failure = set.problem as Failure;
      const held: Fact = {
        type: "held",
        flow,
        reason: holdReasonOf(failure),
        failure,
        wakeAt: set.wakeAt ?? undefined,
      };
      return "faults" in set ? [attemptFailed(flow, set, false), held] : [held];
    }
    case "voted":
      return [voted(flow, set)];
    case "answered":
      return [{ type: "answered", flow, vote: set.votes?.[0] as Vote, values: set.values ?? {} }];
    case "escalated":
      return [
        {
          type: "escalated",
          flow,
          to: { level: set.level as number, deadline: set.deadline ?? null, wakeAt: set.wakeAt },
        },
      ];
    case "approved":
    case "rejected":
    case "expired":
      return [{ type: "decided", flow, outcome: why }];
  }
}

export function factOfResumption({ flow, set }: Extract<OldFact, { type: "resumed" }>): Fact {
  if (!set) return { type: "resumed", flow, at: "arrival" };
  if ("closing" in set) return { type: "reopened", flow, wakeAt: set.wakeAt ?? null };
  return { type: "resumed", flow, at: set.phase === "running" ? "call" : "closing" };
}
