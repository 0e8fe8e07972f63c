// What a person may change in an approval before they say yes.

import { EdgeweaveError, orRefusal, quoted } from "../../base/errors.ts";
import { type Json, type JsonObject, same } from "../../base/json.ts";
import { comparisons, passes } from "../../graph/condition.ts";
import type { NodeOf } from "../../graph/document.ts";
import { overlay } from "../../graph/path.ts";
import { resolve } from "../../graph/values.ts";
import type { Lane } from "../flow.ts";
import { shownOf, viewOf } from "../state.ts";

type Approval = NodeOf<"approval">;

/** The edits, with the defaults inside their values filled in. */
export const withDefaults = ({ live: { graph } }: Lane, edits: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(edits).map(([field, value]) => [field, graph.fields.filled(field, value).value]),
  );

/** Throws unless a person may give the field this value. */
export function checkEdit(lane: Lane, node: Approval, field: string, value: Json): void {
  const refuse = (message: string): EdgeweaveError =>
    new EdgeweaveError("invalid_edit", message, { field });
  if (!Object.hasOwn(node.editable, field)) {
    throw refuse(
      `"${field}" cannot be edited. The editable fields are: ${quoted(Object.keys(node.editable)) || "none"}.`,
    );
  }
  lane.live.graph.fields.demand(field, value, "invalid_edit");
  const [test, view] = [node.editable[field] as Json, viewOf(lane)];
  if (same(test, {}) || same(value, view.get(field))) return;
  if (orRefusal(() => passes(field, test, overlay(view, { [field]: value }), view)) !== true) {
    throw refuse(`"${field}" must be ${bounds(lane, node, field)}.`);
  }
}

const operatorWords: Record<string, string> = {
  $eq: "equal to",
  $ne: "other than",
  $gt: "more than",
  $gte: "at least",
  $lt: "less than",
  $lte: "at most",
  $in: "one of",
  $contains: "something that contains",
  $glob: "text like",
};

/** What an edit must keep to, in words: "more than 0 and at most 500". */
export function bounds(lane: Lane, node: Approval, field: string): string {
  const test = node.editable[field] as Json;
  const worded = same(test, {})
    ? []
    : comparisons(test).filter(([operator]) => operator in operatorWords);
  return worded
    .map(
      ([operator, operand]) =>
        `${operatorWords[operator]} ${JSON.stringify(resolve(operand, shownOf(lane)) ?? null)}`,
    )
    .join(" and ");
}
