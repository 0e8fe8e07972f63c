// Whether an approval's `autoApprove` says yes. Whatever it cannot be sure of goes to people.

import { EdgeweaveError, orRefusal, quoted } from "../errors.ts";
import { holds, pathsTested } from "../graph/condition.ts";
import type { NodeOf } from "../graph/document.ts";
import type { Flow } from "./flow.ts";
import { viewOf } from "./state.ts";
import { gapsOfPath } from "./supplied.ts";
import type { Thread } from "./thread.ts";
import { hasUsedRule } from "./tool-calls.ts";

/** `whyAsked` is for the people who are asked, unless the rule's condition is simply false. */
type Ruling = { approves: boolean; whyAsked?: string };

export function rulingOf(
  { formerRules }: Thread,
  flow: Flow,
  { autoApprove, maxAutoApprovals = 1 }: NodeOf<"approval">,
): Ruling {
  if (!autoApprove || flow.mustAsk) return { approves: false };
  if (formerRules) return { approves: holds(autoApprove, viewOf(flow)) };
  const asked = (whyAsked: string): Ruling => ({ approves: false, whyAsked });
  const unsupplied = new Set(pathsTested(autoApprove).filter((path) => gapsOfPath(flow, path)));
  if (unsupplied.size > 0)
    return asked(
      `Nothing supplied ${quoted(unsupplied)}. It may hold a default, an earlier value or part of a total.`,
    );
  const result = orRefusal(() => holds(autoApprove, viewOf(flow)));
  if (result instanceof EdgeweaveError)
    return asked("The rule could not be worked out, as a value is absent or of another type.");
  if (!result || !hasUsedRule(flow, maxAutoApprovals)) return { approves: result };
  const calls = maxAutoApprovals === 1 ? "one call" : `${maxAutoApprovals} calls`;
  return asked(`The rule may approve ${calls} of this tool, and already has.`);
}
