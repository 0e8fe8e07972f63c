// Conditions as a person would read them.

import { isObject, type Json } from "../base/json.ts";
import { type Condition, comparisons } from "./condition.ts";

const signs: Record<string, string> = {
  $eq: "=",
  $ne: "≠",
  $gt: ">",
  $gte: "≥",
  $lt: "<",
  $lte: "≤",
  $in: "in",
  $contains: "contains",
  $glob: "like",
};

function comparisonInWords(path: string, [operator, operand]: [string, Json]): string {
  if (operator === "$exists") return `${path} ${operand ? "exists" : "is absent"}`;
  const other =
    isObject(operand) && typeof operand.$state === "string"
      ? operand.$state
      : JSON.stringify(operand);
  return `${path} ${signs[operator]} ${other}`;
}

/** Puts a condition into words, such as `amount > 200 and (intent = "refund" or urgent = true)`. */
export function conditionInWords(condition: Condition): string {
  const parts = Object.entries(condition).flatMap(([key, test]) => {
    if (key === "$not") return `not (${conditionInWords(test as Condition)})`;
    if (key === "$and") return (test as Condition[]).map(conditionInWords);
    if (key === "$or") return `(${(test as Condition[]).map(conditionInWords).join(" or ")})`;
    return comparisons(test).map((comparison) => comparisonInWords(key, comparison));
  });
  return parts.join(" and ");
}
