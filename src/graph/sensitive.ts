// The parts of a state that a document marks as sensitive. In a path, `*` stands for each item of a list.

import { isObject, type Json } from "../base/json.ts";
import type { Document } from "./document.ts";
import { type View, WHOLE } from "./path.ts";
import { pathsIn } from "./values.ts";

export const MASK = "[masked]";

/** For each field, the keys that lead to its sensitive parts. */
export type Sensitive = ReadonlyMap<string, string[][]>;

export const overlaps = (a: string[], b: string[]): boolean =>
  a.every((key, index) => index >= b.length || key === b[index] || key === "*" || b[index] === "*");

/** Whether the value at a path is sensitive, lies inside a sensitive one, or holds one. */
export function isSensitive(sensitive: Sensitive, path: string): boolean {
  const [field = "", ...keys] = path.split(".");
  return (sensitive.get(field) ?? []).some((marked) => overlaps(marked, keys));
}

const under = (key: string, paths: string[][]): string[][] => paths.map((path) => [key, ...path]);

/** Finds a document's sensitive parts. A map's item is as sensitive as it was in its list. */
export function sensitiveOf({ sensitive = [], nodes }: Document): Sensitive {
  const paths = sensitive.map((path) => path.split("."));
  const maps = new Set(Object.values(nodes).filter((node) => node.kind === "map"));
  const known = new Set(sensitive);
  for (const path of paths) {
    for (const { over, as } of maps) {
      const list = over.split(".");
      const item = [as, ...path.slice(list.length + 1)];
      if (!overlaps(path, list) || known.has(item.join("."))) continue;
      known.add(item.join("."));
      paths.push(item);
    }
  }
  const fields = Map.groupBy(paths, ([field]) => field as string);
  return new Map([...fields].map(([field, found]) => [field, found.map((path) => path.slice(1))]));
}

/** The paths at which `value`, a value of the document, holds a copy of something sensitive. */
export function copiesIn(value: Json | undefined, sensitive: Sensitive): string[][] {
  if (typeof value !== "object" || value === null) return [];
  if (!isObject(value)) return value.flatMap((item) => under("*", copiesIn(item, sensitive)));
  if ("$literal" in value) return [];
  if ("$text" in value)
    return pathsIn(value).some(($state) => copiesIn({ $state }, sensitive).length > 0) ? [[]] : [];
  if (typeof value.$state !== "string")
    return Object.entries(value).flatMap(([key, part]) => under(key, copiesIn(part, sensitive)));
  const read = value.$state === WHOLE ? [] : value.$state.split(".");
  const paths = [...sensitive].flatMap(([field, found]) => under(field, found));
  return paths.filter((path) => overlaps(path, read)).map((path) => path.slice(read.length));
}

/** Paths that are sensitive, by the prefix of the subgraph whose state they are in. */
export type SensitivePaths = Record<string, string[]>;

/** Returns a copy of the document that also marks `paths` as sensitive. */
export function alsoMarking(document: Document, paths: SensitivePaths, prefix = ""): Document {
  const nodes = Object.entries(document.nodes).map(([name, node]) => [
    name,
    node.kind === "subgraph"
      ? { ...node, graph: alsoMarking(node.graph, paths, `${prefix}${name}/`) }
      : node,
  ]);
  const sensitive = [...new Set([...(document.sensitive ?? []), ...(paths[prefix] ?? [])])];
  return { ...document, sensitive, nodes: Object.fromEntries(nodes) };
}

/**
 * Applies `change` to each leaf of `value` at or under `keys`. The shape stays, so paths into the
 * result still resolve.
 */
export function mapLeaves(value: Json, keys: string[], change: (leaf: Json) => Json): Json {
  const [key = "*", ...rest] = keys;
  const part = (name: string, inner: Json): Json =>
    key === "*" || key === name ? mapLeaves(inner, rest, change) : inner;
  if (Array.isArray(value)) return value.map((item, index) => part(String(index), item));
  if (!isObject(value)) return keys.length === 0 ? change(value) : value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, part(name, inner)]),
  );
}

export const maskField = (sensitive: Sensitive, field: string, value: Json): Json =>
  (sensitive.get(field) ?? []).reduce((masked, keys) => mapLeaves(masked, keys, () => MASK), value);

export function masked(view: View, sensitive: Sensitive): View {
  if (sensitive.size === 0) return view;
  return {
    fields: view.fields,
    get(field) {
      const value = view.get(field);
      return value === undefined ? value : maskField(sensitive, field, value);
    },
  };
}
