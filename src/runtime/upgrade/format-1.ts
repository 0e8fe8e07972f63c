// The parts of format 1 that the present format lacks. It sent messages as calls, made by a flow for
// each channel, and it recorded most changes of a visit as one fact with the fields that they set.

import type { Json } from "../../base/json.ts";
import type { Fact, FactOf } from "../../core/facts.ts";
import type { Payload } from "../../core/messages.ts";
import type {
  CallVisit,
  Failure,
  FanOutVisit,
  Opening,
  RequestVisit,
  Visit,
} from "../../core/visit.ts";

/** A message. A notice names its destination, and the others go to their whole channel. */
export type Errand = Payload & { place?: string };

export interface OldCall extends Omit<CallVisit, "failure" | "failures" | "hold"> {
  faults?: number;
  problem?: Failure | null;
  lacked?: boolean;
  /** Whether a message's service has said how long to wait. */
  throttled?: boolean;
  errand?: Errand;
}

/** The fields that a `changed` or `resumed` fact could set. */
export type Change = Partial<
  Omit<OldCall, "kind" | "phase"> & Omit<RequestVisit, "kind" | "phase">
> & {
  phase?: Visit["phase"] | "forked";
  closing?: FanOutVisit["closing"] | null;
};

/** What a `changed` fact was about: a fan-out, a call, or a request. */
type Why =
  | "closed"
  | ("abandoned" | "released" | "resolved" | "repairing" | "faulted" | "held")
  | ("voted" | "answered" | "reminded" | "escalated" | "approved" | "rejected" | "expired");

export interface Delivery {
  place: string;
  level: number;
  ref?: Json;
  failure?: Failure;
}

export type OldFact =
  | Extract<
      Fact,
      {
        type:
          | "measured"
          | "sent"
          | "used"
          | "left"
          | "ended"
          | "stopped"
          | "signalled"
          | "took"
          | "superseded"
          | "reused"
          | "rebased"
          | "loaded"
          | "finished";
      }
    >
  /** Without a `lane`, this opened an undo flow. */
  | (Omit<FactOf<"opened">, "lane"> & { lane?: number })
  | { type: "began"; flow: number; visit: Omit<Opening, "kind"> & { kind: string } }
  | { type: "changed"; flow: number; why: Why; set: Change }
  | { type: "resumed"; flow: number; set?: Change }
  | { type: "queued"; channel: string; errand: Errand }
  | { type: "deferred" | "recalled"; flow: number }
  | ({ type: "delivered"; flow: number } & Pick<Delivery, "ref" | "failure">)
  | { type: "listed"; seq: number };

const renamedKinds: Record<string, Visit["kind"]> = { approval: "request", fork: "fanOut" };

export const kindNow = (kind: string): Visit["kind"] =>
  renamedKinds[kind] ?? (kind as Visit["kind"]);
