// With nothing left to happen, a thread has ended or waits for something that it names.
import type { ThreadView } from "../../src/views/thread.ts";
import { type Checker, hasEnded } from "./case.ts";

/** Why a thread with no alarm to come should not be as it is, if it should not. */
export function unrest(view: ThreadView): string | undefined {
  if (hasEnded(view)) return view.waits.length > 0 ? "It has ended, and still waits." : undefined;
  const timed = view.waits.find(
    (wait) => wait.kind === "handler" || ("deadline" in wait && wait.deadline),
  );
  if (timed) return `It waits at ${timed.node} for a time or a handler, and no alarm will come.`;
  const isNamed = view.waits.length > 0 && ["waiting", "held"].includes(view.status);
  return isNamed ? undefined : `It is ${view.status}, and no alarm will come.`;
}

export const rest: Checker = function* ({ view, subject, deletedAt }) {
  if (deletedAt === undefined && hasEnded(view) && subject.retentionMs < Infinity)
    yield "It has outlived its retention.";
};
