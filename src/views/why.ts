// Why a flow went the way that it did: each condition, with the values that it compared.

import type * as z from "zod";
import { orRefusal } from "../base/errors.ts";
import { describe, type Json } from "../base/json.ts";
import { clipped } from "../base/text.ts";
import type { Left } from "../core/facts.ts";
import type { Lane } from "../core/flow.ts";
import { batchOf, viewOf } from "../core/state.ts";
import { type Condition, comparisonsIn, holds, pathsTested } from "../graph/condition.ts";
import type { Node } from "../graph/document.ts";
import { lookUp, type View } from "../graph/path.ts";
import { MASK, masked } from "../graph/sensitive.ts";
import { conditionInWords } from "../graph/words.ts";
import type { OwnFields } from "./mask.ts";
import type * as shapes from "./shapes.ts";

export type Check = z.output<typeof shapes.check>;

/** An edge that was tried. One with no condition has no check. */
export type Tried = z.output<typeof shapes.tried>;

const LONGEST = 200;
const MOST_PARTS = 20;

/** The keys of `values` are paths from the document. */
export const ownOfCheck: OwnFields<Check> = { values: {} };

/** Shortens the long texts that a check has read. The check must have been scrubbed. */
export function clipTexts({ values }: Partial<Check>): void {
  for (const path in values) {
    const value = values[path];
    if (typeof value === "string") values[path] = clipped(value, LONGEST + 1);
  }
}

/** A large list or object is only described. */
function brief(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  const parts = Object.keys(value).length;
  return parts > MOST_PARTS || JSON.stringify(value).length > 5 * LONGEST
    ? `(${describe(value)} of ${parts})`
    : value;
}

const singles = (condition: Condition): Condition[] =>
  comparisonsIn(condition).map(([path, operator, operand]) => ({
    [path]: { [operator]: operand },
  }));

function check(condition: Condition, flow: Lane, view: View): Check {
  const judged = (part: Condition): Pick<Check, "when" | "holds"> => {
    const result = orRefusal(() => holds(part, view));
    return {
      when: conditionInWords(part),
      holds: typeof result === "boolean" ? result : null,
    };
  };
  const shown = masked(view, flow.live.graph.sensitive());
  const values = pathsTested(condition).flatMap((path) => {
    const [value, visible = MASK] = [lookUp(view, path), lookUp(shown, path)];
    // The length of a masked text is the mask's own.
    const isMask =
      path.endsWith(".length") && lookUp(shown, path.slice(0, -".length".length)) === MASK;
    return value === undefined ? [] : [[path, isMask ? MASK : brief(visible)]];
  });
  return {
    ...judged(condition),
    values: Object.fromEntries(values),
    tests: singles(condition).map(judged),
  };
}

/** The node's own conditions, as the visit ends: its `autoApprove`, or the `when` of its lanes. */
export function ownChecks(
  flow: Lane,
  node: Node,
): { rule?: Check; lanes?: (Check & { lane: string })[] } {
  if (node.kind === "approval" && node.autoApprove && flow.visit?.kind === "request")
    return { rule: check(node.autoApprove, flow, viewOf(flow)) };
  if (node.kind !== "parallel" || !flow.live.fanOut) return {};
  const lanes = node.lanes.flatMap(({ start, when }, lane) => {
    if (!when || !flow.live.fanOut?.lanes[lane]) return [];
    const view = viewOf(flow, batchOf(flow, {}, flow.live.graph.lanesBefore(node)[lane]));
    return { lane: start, ...check(when, flow, view) };
  });
  return lanes.length > 0 ? { lanes } : {};
}

/** The edges that were tried, once the step's writes are in the flow's state. */
export function edgesTried(flow: Lane, name: string, { exit, edge }: Left): Tried[] {
  const tried: Tried[] = [];
  for (const { index, to, when } of flow.live.graph.edgesFrom(name, exit)) {
    const checked = when && check(when, flow, viewOf(flow));
    tried.push({ edge: index, to, taken: index === edge, ...checked });
    if (checked?.holds !== false) break;
  }
  return tried;
}
