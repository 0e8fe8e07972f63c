import { ucs2length } from "@cfworker/json-schema";
import { spend } from "../base/effort.ts";
import { EdgeweaveError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";

/** State as one flow sees it. */
export interface View {
  readonly fields: readonly string[];
  get(field: string): Json | undefined;
}

/** The path of the whole state. */
export const WHOLE = "*";

export function fieldOf(path: string): string {
  const dot = path.indexOf(".");
  return dot < 0 ? path : path.slice(0, dot);
}

export function wholeOf(view: View): JsonObject {
  const state: JsonObject = {};
  for (const field of view.fields) {
    const value = view.get(field);
    if (value !== undefined) state[field] = value;
  }
  return state;
}

/** Returns a view like `view`, in which some fields have other values. */
export const overlay = (view: View, values: JsonObject): View => ({
  fields: view.fields,
  get: (field) => (Object.hasOwn(values, field) ? values[field] : view.get(field)),
});

export const isIndex = (key: string): boolean => /^(0|[1-9]\d*)$/.test(key);

function partOf(value: Json | undefined, key: string): Json | undefined {
  if (isObject(value)) return Object.hasOwn(value, key) ? value[key] : undefined;
  if (typeof value === "string" && key === "length") {
    spend(value.length / 2);
    return ucs2length(value);
  }
  if (!Array.isArray(value)) return undefined;
  if (key === "length") return value.length;
  return isIndex(key) ? value[Number(key)] : undefined;
}

export function lookUp(view: View, path: string): Json | undefined {
  if (path === WHOLE) return wholeOf(view);
  if (!path.includes(".")) return view.get(path);
  const [field, ...keys] = path.split(".");
  return keys.reduce(partOf, view.get(field as string));
}

export function demand(view: View, path: string): Json {
  const value = lookUp(view, path);
  if (value !== undefined) return value;
  const message = `"${path}" has no value. Give it a default, or test it with $exists first.`;
  throw new EdgeweaveError("missing_value", message);
}
