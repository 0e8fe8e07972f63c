// Checks whether a value fits a schema, and counts the work. It stops at the first misfit.

import { effortSpent, spend } from "../../base/effort.ts";
import { isObject, type Json, type JsonObject, keysOf } from "../../base/json.ts";
import { memoizeWeakly } from "../../base/memoize.ts";
import { type Reason, wrongCount, wrongOfType, wrongType, wrongValue } from "./assertions.ts";
import { type Keywords, type Schema, type StateSchema, targetOf } from "./json-schema.ts";
import { Pattern } from "./pattern.ts";

export interface Misfit {
  path: Key[];
  reason: Reason;
  /** How near the value came: 0 with the wrong type, 1 with the wrong constant, and otherwise 2. */
  nearness: number;
  /** True if other branches of a union came as near. */
  oneOfSeveral?: true;
}
type Key = string | number;
/** The keys that some keyword has judged. They are kept only where an `unevaluated…` keyword will ask. */
type Judged = Set<Key> | undefined;
type Verdict = Misfit | undefined;

/** The verdict on a `$ref` is cached only if it cost at least this much work. */
const MEMORABLE = 2000;

const misfit = (reason: Reason | undefined, nearness = 2): Verdict =>
  reason && { path: [], reason, nearness };

const patternsOf = memoizeWeakly((schemas: Record<string, Schema>) =>
  Object.entries(schemas).map(([source, schema]) => [new Pattern(source), schema] as const),
);

/** Returns the misfit of the union's branch that was most likely meant. */
const nearest = (misfits: Misfit[]): Misfit =>
  misfits.reduce((best, other) => (rank(other) > rank(best) ? other : best));
const rank = ({ path, nearness }: Misfit): number =>
  nearness === 1 ? 1 + path.length / 100 : 3 * path.length + nearness;

class Validation {
  readonly #state: StateSchema;
  /** Verdicts are cached so that branches which meet again in one definition do not multiply the work. */
  #verdicts: Map<string, Map<Json, Verdict>> | undefined;

  constructor(state: StateSchema) {
    this.#state = state;
  }

  check(schema: Schema | undefined, value: Json, outer?: Judged): Verdict {
    spend(10);
    if (typeof schema !== "object")
      return schema === false ? misfit(() => "It is not allowed.", 0) : undefined;
    const rest = Array.isArray(value) ? schema.unevaluatedItems : schema.unevaluatedProperties;
    const judged = outer || rest !== undefined ? new Set<Key>() : undefined;
    const found =
      misfit(wrongType(schema, value), 0) ??
      misfit(wrongValue(schema, value), 1) ??
      misfit(wrongOfType(schema, value)) ??
      (Array.isArray(value) ? this.#items(schema, value, judged) : undefined) ??
      (isObject(value) ? this.#properties(schema, value, judged) : undefined) ??
      (schema.$ref === undefined ? undefined : this.#ref(schema.$ref, value, judged)) ??
      this.#beside(schema, value, judged) ??
      (rest === undefined ? undefined : this.#unjudged(rest, value, judged));
    if (found || !outer || !judged) return found;
    spend(10 * judged.size);
    for (const key of judged) outer.add(key);
    return undefined;
  }

  #part(schema: Schema | undefined, key: Key, part: Json | undefined, judged: Judged): Verdict {
    if (schema === undefined) return undefined;
    const found = this.check(schema, part as Json);
    if (found) return { ...found, path: [key, ...found.path] };
    judged?.add(key);
    return undefined;
  }

  #ref(ref: string, value: Json, judged: Judged): Verdict {
    const known = this.#verdicts?.get(ref);
    if (!judged && known?.has(value)) return known.get(value);
    const before = effortSpent();
    const verdict = this.check(targetOf(this.#state, ref), value, judged);
    if (effortSpent() - before > MEMORABLE) {
      this.#verdicts ??= new Map();
      this.#verdicts.set(ref, (this.#verdicts.get(ref) ?? new Map()).set(value, verdict));
    }
    return verdict;
  }

  #beside(schema: Keywords, value: Json, judged: Judged): Verdict {
    let found: Verdict;
    for (const part of schema.allOf ?? []) found ??= this.check(part, value, judged);
    if (schema.anyOf) found ??= this.#union(schema.anyOf, value, judged, false);
    if (schema.oneOf) found ??= this.#union(schema.oneOf, value, judged, true);
    if (!found && schema.not !== undefined && !this.check(schema.not, value))
      return misfit(() => 'It must not fit the schema under "not".');
    if (found || schema.if === undefined) return found;
    const branch = this.check(schema.if, value, judged) ? schema.else : schema.then;
    return this.check(branch, value, judged);
  }

  #union(branches: Schema[], value: Json, judged: Judged, onlyOne: boolean): Verdict {
    const misfits: Misfit[] = [];
    for (const branch of branches) {
      const found = this.check(branch, value, judged);
      if (found) misfits.push(found);
      else if (!onlyOne && !judged) return undefined;
    }
    const fits = branches.length - misfits.length;
    if (fits > 1 && onlyOne) return misfit(() => `It must fit one of its choices, not ${fits}.`);
    if (fits > 0) return undefined;
    const best = nearest(misfits);
    const tied = misfits.some((other) => other !== best && rank(other) === rank(best));
    return tied && best.nearness < 2 && best.path.length === 0
      ? { ...best, oneOfSeveral: true }
      : best;
  }

  #items(schema: Keywords, list: Json[], judged: Judged): Verdict {
    const { prefixItems = [], items, contains, minContains = 1, maxContains } = schema;
    const length = items === undefined ? Math.min(prefixItems.length, list.length) : list.length;
    for (let index = 0; index < length; index++) {
      const found = this.#part(prefixItems[index] ?? items, index, list[index], judged);
      if (found) return found;
    }
    if (contains === undefined) return undefined;
    const fitting = list.filter((item, index) => !this.#part(contains, index, item, judged));
    return misfit(wrongCount(fitting.length, minContains, maxContains, "matching item"));
  }

  #properties(schema: Keywords, object: JsonObject, judged: Judged): Verdict {
    const { properties, patternProperties, propertyNames, dependentSchemas } = schema;
    const keys = keysOf(object);
    let found = misfit(wrongCount(keys.length, schema.minProperties, schema.maxProperties, "key"));
    for (const key of keys) {
      let named = properties !== undefined && Object.hasOwn(properties, key);
      if (named) found ??= this.#part(properties?.[key], key, object[key], judged);
      for (const [pattern, part] of patternProperties ? patternsOf(patternProperties) : []) {
        if (!pattern.test(key)) continue;
        named = true;
        found ??= this.#part(part, key, object[key], judged);
      }
      if (!named) found ??= this.#part(schema.additionalProperties, key, object[key], judged);
      found ??= this.#part(propertyNames, key, key, undefined);
      if (dependentSchemas && Object.hasOwn(dependentSchemas, key))
        found ??= this.check(dependentSchemas[key], object, judged);
      if (found) break;
    }
    return found;
  }

  #unjudged(schema: Schema, value: Json, judged: Judged): Verdict {
    if (typeof value !== "object" || value === null) return undefined;
    for (const [key, part] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const found = !judged?.has(key) && this.#part(schema, key, part, judged);
      if (found) return found;
    }
    return undefined;
  }
}

/**
 * Returns where a value fails to fit a schema, if it does. The `$ref`s of `state` must have been
 * checked already.
 */
export const misfitOf = (state: StateSchema, schema: Schema | undefined, value: Json): Verdict =>
  new Validation(state).check(schema, value);
