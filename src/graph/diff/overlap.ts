// Whether conditions can hold together. It answers no only where it has a proof.
import { type Condition, comparisons } from "../condition.ts";
import { canonical, isObject, type Json } from "../json.ts";

/** One comparison. `$ne`, `$lt` and `$lte` are kept as the denials of `$eq`, `$gte` and `$gt`. */
interface Claim {
  path: string;
  operator: string;
  operand: Json;
  affirmed: boolean;
}
type Formula = Claim | { all: Formula[] } | { any: Formula[] };

/** Comparisons that one question may cost. Past it there is no proof. */
const EFFORT = 200_000;
const opposites: Record<string, string> = { $ne: "$eq", $lt: "$gte", $lte: "$gt" };

const every = (parts: Formula[], affirmed: boolean): Formula =>
  affirmed ? { all: parts } : { any: parts };

const isScalar = (value: Json): boolean => typeof value !== "object" || value === null;

function claimOf(path: string, [operator, operand]: [string, Json], affirmed: boolean): Formula {
  const opposite = opposites[operator];
  if (opposite) return { path, operator: opposite, operand, affirmed: !affirmed };
  if (operator === "$exists")
    return { path, operator, operand: true, affirmed: affirmed === operand };
  if (operator !== "$in" || !Array.isArray(operand) || operand.some(isObject))
    return { path, operator, operand, affirmed };
  return every(
    operand.map((item) => ({ path, operator: "$eq", operand: item, affirmed })),
    !affirmed,
  );
}

function formulaOf(condition: Condition, affirmed: boolean): Formula {
  const parts = Object.entries(condition).map(([key, test]): Formula => {
    if (key === "$not") return formulaOf(test as Condition, !affirmed);
    if (key !== "$and" && key !== "$or")
      return every(
        comparisons(test).map((comparison) => claimOf(key, comparison, affirmed)),
        affirmed,
      );
    const inner = (test as Condition[]).map((part) => formulaOf(part, affirmed));
    return every(inner, affirmed === (key === "$and"));
  });
  return every(parts, affirmed);
}

/** Whether `a` rules `b` out. */
function excludes(a: Claim, b: Claim): boolean {
  if (a.path !== b.path || !a.affirmed) return false;
  if (a.operator === b.operator && canonical(a.operand) === canonical(b.operand))
    return !b.affirmed;
  if (!isScalar(a.operand) || !isScalar(b.operand)) return false;
  if (a.operator === "$eq" && b.operator === "$eq") return b.affirmed;
  const ordered = ["$eq", "$gt", "$gte"].includes(a.operator) && /^\$gte?$/.test(b.operator);
  if (!ordered || typeof a.operand !== typeof b.operand) return false;
  const [least, bound] = [a.operand, b.operand] as [number, number];
  const beyond = b.operator === "$gte" || a.operator === "$gt" ? least >= bound : least > bound;
  return a.operator === "$eq" ? beyond !== b.affirmed : beyond && !b.affirmed;
}

/** Whether some state might satisfy the condition. `{}` always holds. */
export function mayHold(condition: Condition): boolean {
  let effort = EFFORT;

  function search(known: Claim[], pending: Formula[]): boolean {
    const claims = [...known];
    const choices: { any: Formula[] }[] = [];
    for (let formula = pending.pop(); formula; formula = pending.pop()) {
      effort -= claims.length + 1;
      if (effort < 0) return true;
      if ("all" in formula) for (const part of formula.all) pending.push(part);
      else if ("any" in formula) {
        if (formula.any.length === 1) pending.push(...formula.any);
        else choices.push(formula);
      } else {
        const claim = formula;
        if (claims.some((other) => excludes(other, claim) || excludes(claim, other))) return false;
        claims.push(claim);
      }
    }
    const choice = choices.pop();
    return !choice || choice.any.some((option) => search(claims, [...choices, option]));
  }

  return search([], [formulaOf(condition, true)]);
}

/** Whether `wide` is proved to hold wherever `narrow` does. */
export const implies = (narrow: Condition, wide: Condition): boolean =>
  !mayHold({ $and: [narrow, { $not: wide }] });
