// A sum of decimals is exact. Each task adds to `total`, and notes the same in `log` as whole cents.
import type { Entry } from "../witness.ts";
import type { Checker } from "./case.ts";

export const sums: Checker = function* ({ observed, view }) {
  const seen = observed.calls.flatMap(({ kind, input }) => (kind === "task" ? [input] : []));
  for (const { log, total } of [...seen, view.state]) {
    const cents = (log as Entry[]).reduce((sum, entry) => sum + (entry.cents ?? 0), 0);
    if (total !== cents / 100) return yield `The total is ${total}, and not ${cents / 100}.`;
  }
};
