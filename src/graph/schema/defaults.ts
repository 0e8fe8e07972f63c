// Fills in the defaults inside a value. Only a required key is filled, so a value that fits its
// schema already is never changed.
import { spend } from "../../base/effort.ts";
import { isObject, type Json, type JsonObject, put } from "../../base/json.ts";
import { type Gaps, gapsOfParts, unionOf } from "../gaps.ts";
import { type Keywords, type Schema, type StateSchema, targetOf } from "./json-schema.ts";
import { misfitOf } from "./validate.ts";

export interface Filled {
  value: Json;
  /** The parts of the value that were filled in with defaults. */
  gaps?: Gaps;
}

function filledParts(state: StateSchema, schema: Keywords, value: Json): Filled {
  if (typeof value !== "object" || value === null) return { value };
  const { properties = {}, required = [], additionalProperties, prefixItems, items } = schema;
  const schemaOf = (key: string): Schema | undefined => {
    if (Array.isArray(value)) return prefixItems?.[Number(key)] ?? items;
    return Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
  };
  const parts = Object.entries(value).map(([key, part]): [string, Filled] => [
    key,
    withDefaults(state, schemaOf(key), part),
  ]);
  for (const key of isObject(value) ? required : []) {
    const fallback = (schemaOf(key) as Keywords | undefined)?.default;
    if (fallback !== undefined && !Object.hasOwn(value, key))
      parts.push([key, { value: fallback, gaps: true }]);
  }
  const gaps = gapsOfParts(parts.map(([key, part]) => [key, part.gaps]));
  if (!gaps) return { value };
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, part] of parts) put(copy as JsonObject, key, part.value);
  return { value: copy, gaps };
}

/** A union's value is filled by the first choice that it then fits, unless it fits one as it is. */
function filledChoice(state: StateSchema, choices: Schema[], value: Json): Filled {
  if (choices.some((choice) => !misfitOf(state, choice, value))) return { value };
  for (const choice of choices) {
    const filled = withDefaults(state, choice, value);
    if (filled.gaps && !misfitOf(state, choice, filled.value)) return filled;
  }
  return { value };
}

export function withDefaults(state: StateSchema, schema: Schema | undefined, value: Json): Filled {
  spend(20);
  if (typeof schema !== "object" || typeof value !== "object") return { value };
  let filled = filledParts(state, schema, value);
  const add = (more: Filled): void => {
    filled = { value: more.value, gaps: unionOf(filled.gaps, more.gaps) };
  };
  if (schema.$ref) add(withDefaults(state, targetOf(state, schema.$ref), filled.value));
  for (const part of schema.allOf ?? []) add(withDefaults(state, part, filled.value));
  for (const choices of [schema.anyOf, schema.oneOf])
    if (choices) add(filledChoice(state, choices, filled.value));
  return filled;
}
