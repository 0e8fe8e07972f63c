// One flow's stay at one node. There are four kinds: a call, a request to people, a fork and a pause.
import type { Json, JsonObject } from "../graph/json.ts";
import type { Usage } from "./bounds/usage.ts";
import type { ThreadEnd } from "./thread.ts";

export type Problem = { code: string; message: string };

export interface Failure extends Problem {
  node?: string;
  /** The failure inside a lane or a subgraph that led to this one. */
  cause?: Failure;
}

/**
 * `ready`, `running` and `backoff` are a handler's. `held` needs an operator or a deploy, `waiting`
 * a person, an event or a timer, and `forked` its lanes. `over` is kept only for a retry.
 */
export type Phase = "ready" | "running" | "backoff" | "held" | "waiting" | "forked" | "over";

export interface VisitBase {
  /** Unique in the thread. */
  id: number;
  node: string;
  since: number;
  phase: Phase;
  wakeAt?: number | null;
  /** By it and its lanes. */
  used?: Usage;
}

/** The right to run one node, once, on the payload with this hash. `step` is the approval's. */
export interface Grant {
  hash: string;
  step: number;
}

/** What it takes to compensate a finished effect. */
export interface Undo {
  step: number;
  label: string;
  address: string;
  input: Json;
}

export interface CallVisit extends VisitBase {
  kind: "call";
  /** An effect's input. A task's is derived from state. */
  input?: Json;
  grant?: Grant;
  undo?: Undo;
  errand?: Errand;
  /** The errand's service said how long to wait, which goes for the whole channel. */
  throttled?: boolean;
  /** It has been held for want of a handler, and that has been announced. */
  lacked?: boolean;
  /** It is held because its attempts ran out in an outage, and failing would undo something. */
  outage?: boolean;
  /** How often the handler was started, how often it failed, and how often a crash cut it off. */
  sends?: number;
  faults?: number;
  cutoffs?: number;
  /** The thread's count of steps at the last cut-off. */
  cutAt?: number;
  /** An attempt of this effect may have happened. Only a success or an operator settles that. */
  unsure?: boolean;
  problem?: Failure | null;
  /** What the handler asked to be reminded of, each time that it asked to correct itself. */
  repairs?: Json[];
  model?: string;
  /** In a fork: it took its parent's receipt. */
  reused?: boolean;
}

export type Errand =
  | { kind: "ask" | "remind"; wait: number; flow: number; level: number; place: string }
  | { kind: "update"; wait: number }
  | ({ kind: "news"; at: number; status: ThreadEnd["status"] | "held" } & Omit<
      ThreadEnd,
      "status"
    >);

/** Who decided, when, through which channel, and on which payload. */
export interface Vote {
  by: string;
  at: number;
  via: string;
  hash: string;
  approved?: boolean;
  edits?: JsonObject;
  comment?: string;
}

/** Of an approval, or of a question. */
export interface ApprovalVisit extends VisitBase {
  kind: "approval";
  title: string;
  payload: Json;
  /** The payload with its sensitive parts masked, if the graph has any. */
  shown?: Json;
  context?: Json;
  /** Why the rule left this to people, where it was not that its condition was false. */
  whyAsked?: string;
  hash: string;
  /** The editable fields as they stand, and those of them that differ from the state. */
  values: JsonObject;
  edits: JsonObject;
  /** Who may decide at each step of the escalation chain, and the step that it is at. */
  people: string[][];
  level: number;
  deadline: number | null;
  /** The yeses that stand, and every vote that was cast. */
  yes: string[];
  votes: Vote[];
  /** The last edit: who made it, and the hash that they had before them. */
  edited?: { by: string; hash: string };
  outcome?: "approved" | "rejected" | "answered" | "expired";
  comment?: string;
}

/** How a fork ends. It is fixed at once, and acted on when its lanes have come to rest. */
export interface Closing {
  exit: string;
  detail?: Json;
  failure?: Failure;
  /** The lanes whose writes are applied, and those whose effects are undone. */
  merge: number[];
  undo: number[];
}

export interface ForkVisit extends VisitBase {
  kind: "fork";
  size: number;
  grant?: Grant;
  closing?: Closing | null;
}

export interface PauseVisit extends VisitBase {
  kind: "pause";
}

export type Visit = CallVisit | ApprovalVisit | ForkVisit | PauseVisit;
