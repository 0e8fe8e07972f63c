// What the journal holds. A fact is a decision already made, so replaying one needs no rule.

import type { Json, JsonObject } from "../graph/json.ts";
import type { Usage } from "./bounds/usage.ts";
import type { Ending, Progress } from "./flow.ts";
import type { NoticeSent, ThreadEnd } from "./thread.ts";
import type { Errand, Failure, Grant, Visit, VisitBase } from "./visit.ts";

type Each<T, Keys extends PropertyKey> = T extends unknown ? Omit<T, Keys> : never;

/** What a kind of node puts into a new visit. */
export type Opening = Each<Visit, keyof VisitBase> & Pick<VisitBase, "wakeAt">;
export type VisitChange = Partial<Each<Visit, "id" | "node" | "since" | "kind">>;

/** A visit is over: this is a step. Without `to`, the flow goes no further. */
export interface Left {
  type: "left";
  flow: number;
  exit: string;
  detail?: Json;
  writes?: JsonObject;
  /** The fields that become absent. */
  cleared?: string[];
  /** The lanes whose writes come before `writes`. */
  merge?: number[];
  /** The edge's place in the document. */
  edge?: number;
  to?: string;
  receipt?: Json;
  /** The input of the effect's undo. */
  undo?: Json;
  /** A grant given, or with `null` taken back. */
  grants?: Record<string, Grant | null>;
  undoFailure?: Failure;
}

export type Fact =
  /** A new flow under `flow`: a lane that starts at `start`, or with no `lane`, their undoing. */
  | {
      type: "opened";
      flow: number;
      lane?: number;
      start?: string;
      input?: JsonObject;
      grants?: Record<string, Grant>;
    }
  | { type: "measured"; flow: number; progress: Progress }
  | { type: "began"; flow: number; visit: Opening }
  /** The handler is started, and has until `until`. */
  | { type: "sent"; flow: number; until: number }
  /** An estimate before a model is called, or the correction of it afterwards. */
  | { type: "used"; flow: number; model: string; usage: Usage }
  | { type: "changed"; flow: number; why: string; set: VisitChange }
  | Left
  | { type: "ended"; flow: number; end: Ending }
  /** A join or a cancel cut the flow short. If it `lingers`, its effect is still seen through. */
  | { type: "stopped"; flow: number; lingers?: true }
  /** A retry takes the flow up again: with `set` in the same visit, and otherwise by a new arrival. */
  | { type: "resumed"; flow: number; set?: VisitChange }
  /** The effects that the flow has finished are final. */
  | { type: "committed"; flow: number }
  | { type: "signalled"; name: string; data: Json; id?: string }
  | { type: "took"; event: number }
  | { type: "queued"; channel: string; errand: Errand }
  /** A courier puts its errand aside, or takes up the first of those that it has. */
  | { type: "deferred" | "recalled"; flow: number }
  /** A courier's errand is over, done or not. */
  | ({ type: "delivered"; flow: number } & Pick<NoticeSent, "ref" | "failure">)
  | { type: "superseded"; by: string }
  /** The effect that `flow` is at takes this one of the thread's reusable receipts. */
  | { type: "reused"; flow: number; receipt: number }
  /** The thread goes on from this snapshot: it is a new fork, or has been migrated. */
  | { type: "rebased"; snapshot: string }
  | { type: "listed"; seq: number }
  /** Ends the row of a load, which applies no deadlines. It changes nothing, and is for a replay. */
  | { type: "loaded" }
  /** The facts before this one were decided by the rules of format 1. */
  | { type: "upgraded" }
  | { type: "finished"; end: ThreadEnd };
