// What a checker is given. Checkers of a case take only types from the product.

import type { Replayed } from "../../src/history/replay/replay.ts";
import type { Step } from "../../src/history/steps.ts";
import type { ThreadView } from "../../src/views/thread.ts";
import type { Subject } from "../subject.ts";
import type { Dossier } from "../witness.ts";

/** A thread at the end of a seed, or just before it was deleted. */
export interface Case {
  subject: Subject;
  dossier: Dossier;
  view: ThreadView;
  steps: Step[];
  replayed: Replayed;
  deletedAt?: number;
  /** Of a fork. */
  parent?: Case;
  /** How far its clock may have been behind. */
  lagMs: number;
  /** Its crashes and failed writes. */
  resets: number;
  announces: boolean;
}

/** Gives each breach in words. */
export type Checker = (thread: Case) => Iterable<string>;

export const nameOf = ({ node }: { node: string }): string => node.slice(node.lastIndexOf("/") + 1);

export const hasEnded = ({ status }: ThreadView): boolean =>
  ["completed", "failed", "cancelled"].includes(status);
