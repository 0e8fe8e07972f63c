// With nothing left to happen, a thread has ended or waits for something that it names.
import type { ThreadView } from "../../src/views/thread.ts";
import { type Checker, hasEnded } from "./case.ts";

/** With fewer resets than this, no message can have been given up as a crash loop before it was tried. */
const CRASH_LOOP = 6;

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

export const rest: Checker = function* ({ view, observed, subject, deletedAt, resets, announces }) {
  if (deletedAt === undefined && hasEnded(view) && subject.retentionMs < Infinity)
    yield "It has outlived its retention.";
  if (resets >= CRASH_LOOP || observed.asked("delete").length > 0) return;
  if (announces && hasEnded(view) && !observed.told.has(view.status))
    yield `It is ${view.status}, and the webhook was never tried.`;
  for (const wait of view.waits)
    if ("to" in wait && !observed.told.has(wait.id)) yield `Nobody was told of ${wait.id}.`;
};
