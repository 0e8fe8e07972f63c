// A closed set, so that no deploy can change what a stored journal adds up to.
import * as z from "zod";
import { exactSum, type Sum } from "../base/decimal.ts";
import { spend } from "../base/effort.ts";
import {
  canonical,
  describe,
  freeze,
  isObject,
  type Json,
  type JsonObject,
  put,
} from "../base/json.ts";

export const reducerSchema = z.union(
  [
    z.enum(["replace", "last", "append", "add", "min", "max", "merge"]),
    z.strictObject({ kind: z.literal("append"), window: z.int().positive() }),
    z.strictObject({ kind: z.literal("upsert"), key: z.string() }),
  ],
  'a reducer is replace, last, append, add, min, max, merge, {"kind": "append", "window": 20} or {"kind": "upsert", "key": "id"}',
);
export type Reducer = z.infer<typeof reducerSchema>;

export const replaces = (reducer: Reducer): boolean => reducer === "replace" || reducer === "last";

/** The JSON type that a reducer works on, if it asks for one. */
export function typeReduced(reducer: Reducer): "array" | "number" | "object" | undefined {
  if (typeof reducer === "object" || reducer === "append") return "array";
  if (reducer === "merge") return "object";
  return replaces(reducer) ? undefined : "number";
}

/** Why `reducer` cannot take `value`, if it cannot. */
export function reducerProblem(reducer: Reducer, value: Json): string | undefined {
  const type = typeReduced(reducer);
  if (type === "number" && typeof value !== "number")
    return `takes a number, not ${describe(value)}`;
  if (type === "object" && !isObject(value)) return `takes an object, not ${describe(value)}`;
  if (type !== "array") return undefined;
  if (!Array.isArray(value)) return `takes a list, not ${describe(value)}`;
  if (typeof reducer !== "object" || reducer.kind !== "upsert") return undefined;
  const keyed = value.every((item) => isObject(item) && Object.hasOwn(item, reducer.key));
  return keyed ? undefined : `takes items that each have "${reducer.key}"`;
}

function joined([first, ...rest]: Json[]): Json[] {
  const all = [...(first as Json[])];
  for (const list of rest as Json[][]) for (const item of list) all.push(item);
  return all;
}

function merged(objects: JsonObject[]): JsonObject {
  const all: JsonObject = {};
  for (const object of objects) {
    const keys = Object.keys(object);
    spend(50 * keys.length);
    for (const key of keys) put(all, key, object[key] as Json);
  }
  return all;
}

function combine(reducer: Reducer, values: Json[], sum: Sum): Json {
  if (typeof reducer === "object") {
    const items = joined(values);
    if (reducer.kind === "append") return items.slice(-reducer.window);
    spend(20 * items.length);
    const latest = new Map<string, Json>();
    for (const item of items) latest.set(canonical((item as JsonObject)[reducer.key]), item);
    return [...latest.values()];
  }
  switch (reducer) {
    case "replace":
    case "last":
      return values.at(-1) as Json;
    case "append":
      return joined(values);
    case "add":
      return (values as number[]).reduce((a, b) => sum(a, b));
    case "min":
      return (values as number[]).reduce((a, b) => Math.min(a, b));
    case "max":
      return (values as number[]).reduce((a, b) => Math.max(a, b));
    case "merge":
      return merged(values as JsonObject[]);
  }
}

/** A field's value after `writes`, in order. Frozen, since handlers are given state uncopied. */
export function reduce(
  reducer: Reducer,
  current: Json | undefined,
  writes: Json[],
  sum: Sum = exactSum,
): Json | undefined {
  if (writes.length === 0) return current;
  const values = current === undefined ? writes : [current, ...writes];
  return Object.freeze(combine(reducer, values.map(freeze), sum)) as Json;
}
