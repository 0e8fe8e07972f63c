// Under a key, a later start takes the place of all that came before it, and a refused one of nothing.
import type { Witness } from "../witness.ts";
import type { Case } from "./case.ts";

const isLive = ({ view, deletedAt }: Case): boolean => view.status === "waiting" && !deletedAt;

/** A fork that only reuses receipts does nothing to the world, so it has no part in its key. */
const acts = ({ view }: Case): boolean => view.parent?.effects !== "reuse";

/** The starts that were acknowledged, and were sent after this thread was known to exist. */
function startsAfter(thread: Case, rivals: Case[]) {
  const { observed } = thread;
  const beginnings = [...observed.asked("start"), ...observed.asked("fork")];
  const known = Math.min(...beginnings.map(({ acknowledged }) => acknowledged ?? Infinity));
  return rivals
    .flatMap((rival) => (rival === thread ? [] : rival.observed.asked("start")))
    .filter(({ sent, acknowledged }) => sent > known && acknowledged !== undefined);
}

function* stale(thread: Case, rivals: Case[]): Iterable<string> {
  const { view, observed } = thread;
  for (const { acknowledged = Infinity } of startsAfter(thread, rivals)) {
    if (isLive(thread)) yield `${view.id} is live after a later start took its key.`;
    const late = observed.calls.find(
      ({ kind, order, attempt }) => kind === "effect" && attempt === 1 && order > acknowledged,
    );
    if (late) yield `${view.id} began ${late.visit} after a later start took its key.`;
  }
}

export function* keyed(cases: Case[], witness: Witness): Iterable<string> {
  if (!cases[0]?.subject.document.key) return;
  for (const [tenant, rivals] of Map.groupBy(cases.filter(acts), ({ view }) => view.state.tenant)) {
    if (rivals.filter(isLive).length > 1) yield "Two threads are live under one key.";
    for (const thread of rivals) {
      yield* stale(thread, rivals);
      const { id, successor } = thread.view;
      const starts = successor ? witness.of(successor).asked("start") : [];
      const claims = starts.filter(({ input }) => input.tenant === tenant);
      if (starts.length > 0 && claims.every(({ refused }) => refused))
        yield `${id} gave way to a start of ${successor} that was refused.`;
    }
  }
}
