import { metered, spend } from "../base/effort.ts";
import { EdgeweaveError, orRefusal } from "../base/errors.ts";
import { describe, isObject, type Json, type JsonObject, same } from "../base/json.ts";
import { demand, lookUp, type View } from "./path.ts";
import { pathsIn, resolve, valueProblem } from "./values.ts";

/** Paths mapped to a literal or to operators, and `$and`, `$or` and `$not`. */
export type Condition = JsonObject;

const widthAt = (text: string, at: number): number =>
  (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;

/** `*` stands for any run of characters and `?` for one. It never backs up further than one `*`. */
function matchesGlob(text: string, glob: string): boolean {
  let [t, g, star, resume] = [0, 0, -1, 0];
  while (t < text.length) {
    spend(2);
    if (glob[g] === "*") {
      star = g++;
      resume = t;
    } else if (glob[g] === "?" || glob.codePointAt(g) === text.codePointAt(t)) {
      g += widthAt(glob, g);
      t += widthAt(text, t);
    } else if (star >= 0) {
      t = resume += widthAt(text, resume);
      g = star + 1;
    } else return false;
  }
  return !/[^*]/.test(glob.slice(g));
}

/** V8's own search is only linear for a part of up to about this length. */
const SEARCHED = 200;

function hasText(text: string, part: string): boolean {
  spend(text.length / 4);
  const start = part.slice(0, SEARCHED);
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
    spend(part.length);
    if (text.startsWith(part, at)) return true;
  }
  return false;
}

/** Gives `undefined` when the two values are not of types that it compares. */
type Operator = (value: Json, operand: Json) => boolean | undefined;

const ordering =
  (holds: (value: number | string, operand: number | string) => boolean): Operator =>
  (value, operand) =>
    (typeof value === "number" || typeof value === "string") && typeof operand === typeof value
      ? holds(value, operand as typeof value)
      : undefined;

const operators: Record<string, Operator> = {
  $eq: same,
  $ne: (value, operand) => !same(value, operand),
  $gt: ordering((value, operand) => value > operand),
  $gte: ordering((value, operand) => value >= operand),
  $lt: ordering((value, operand) => value < operand),
  $lte: ordering((value, operand) => value <= operand),
  $in: (value, list) => (Array.isArray(list) ? list.some((item) => same(item, value)) : undefined),
  $contains(value, part) {
    if (Array.isArray(value)) return value.some((item) => same(item, part));
    return typeof value === "string" && typeof part === "string" ? hasText(value, part) : undefined;
  },
  $glob: (value, glob) =>
    typeof value === "string" && typeof glob === "string" ? matchesGlob(value, glob) : undefined,
};

const isOperator = (key: string): boolean => key === "$exists" || Object.hasOwn(operators, key);

/** A test as pairs of operator and operand. A literal is `$eq`. */
export const comparisons = (test: Json): [string, Json][] =>
  isObject(test) && Object.keys(test).some(isOperator) ? Object.entries(test) : [["$eq", test]];

/**
 * An object's entries have no order, so one that cannot be judged only counts when no other
 * is false: `{"a": {"$exists": true}, "a.b": 1}` means the same either way round.
 */
const everyHolds = <T>(entries: T[], judge: (entry: T) => boolean): boolean =>
  metered(() => {
    let doubt: EdgeweaveError | undefined;
    for (const entry of entries) {
      const result = orRefusal(() => judge(entry));
      // An error is dear to make. One for too much work is thrown again here.
      spend(typeof result === "boolean" ? 50 : 2000);
      if (result === false) return false;
      if (result !== true) doubt ??= result;
    }
    if (doubt) throw doubt;
    return true;
  });

/** A message gives a value's type alone, since the value may be sensitive. */
export function typeInWords(value: Json | undefined): string {
  if (typeof value === "string") return "text";
  return typeof value === "number" || typeof value === "boolean"
    ? `a ${typeof value}`
    : describe(value);
}

/** Whether the value at `path` in `view` passes `test`, whose operands are read from `context`. */
export function passes(path: string, test: Json, view: View, context: View = view): boolean {
  return everyHolds(comparisons(test), ([operator, written]) => {
    if (operator === "$exists") return (lookUp(view, path) !== undefined) === written;
    const value = demand(view, path);
    for (const needed of pathsIn(written)) demand(context, needed);
    const operand = resolve(written, context) ?? null;
    const result = operators[operator]?.(value, operand);
    if (result !== undefined) return result;
    const message = `"${path}" is ${typeInWords(value)}, which ${operator} cannot compare with ${typeInWords(operand)}.`;
    throw new EdgeweaveError("wrong_type", message);
  });
}

export function holds(condition: Condition, view: View): boolean {
  return everyHolds(Object.entries(condition), ([key, test]) => {
    if (key === "$and") return (test as Condition[]).every((part) => holds(part, view));
    if (key === "$or") return (test as Condition[]).some((part) => holds(part, view));
    if (key === "$not") return !holds(test as Condition, view);
    return passes(key, test, view);
  });
}

export const isCombinator = (key: string): boolean => ["$and", "$or", "$not"].includes(key);

export function pathsTested(condition: Condition | undefined): string[] {
  return Object.entries(condition ?? {}).flatMap(([key, test]) =>
    isCombinator(key)
      ? ([test].flat() as Condition[]).flatMap(pathsTested)
      : [key, ...pathsIn(test)],
  );
}

/** Each single comparison in a condition. */
export const comparisonsIn = (
  condition: Condition | undefined,
): [path: string, operator: string, operand: Json][] =>
  Object.entries(condition ?? {}).flatMap(([key, test]) =>
    isCombinator(key)
      ? ([test].flat() as Condition[]).flatMap(comparisonsIn)
      : comparisons(test).map(([operator, operand]): [string, string, Json] => [
          key,
          operator,
          operand,
        ]),
  );

/** The paths whose values decide a condition, on either side of a comparison. `$exists` compares nothing. */
export const pathsCompared = (condition: Condition | undefined): string[] =>
  comparisonsIn(condition).flatMap(([path, operator, operand]) =>
    operator === "$exists" ? [] : [path, ...pathsIn(operand)],
  );

function comparisonProblem([operator, operand]: [string, Json]): string | undefined {
  if (!isOperator(operator)) return `unknown operator "${operator}"`;
  if (operator === "$exists") {
    return typeof operand === "boolean" ? undefined : "$exists takes true or false";
  }
  const example = operator === "$contains" ? [] : operator === "$in" ? null : operand;
  const comparable =
    (isObject(operand) && Object.keys(operand).some((key) => key.startsWith("$"))) ||
    operators[operator]?.(example, operand) !== undefined;
  return comparable ? valueProblem(operand) : `${operator} does not take ${describe(operand)}`;
}

export const testProblem = (test: Json): string | undefined =>
  comparisons(test).map(comparisonProblem).find(Boolean);

/** What is wrong with a condition as written, if anything. */
export function conditionProblem(condition: Json): string | undefined {
  if (!isObject(condition) || Object.keys(condition).length === 0) {
    return 'a condition is an object with at least one entry, such as {"amount": {"$gt": 200}}';
  }
  const problems = Object.entries(condition).map(([key, test]) => {
    if (key === "$not") return conditionProblem(test);
    if (!isCombinator(key)) return key.startsWith("$") ? `unknown key "${key}"` : testProblem(test);
    if (!Array.isArray(test) || test.length === 0) return `${key} takes a list of conditions`;
    return test.map(conditionProblem).find(Boolean);
  });
  return problems.find(Boolean);
}
