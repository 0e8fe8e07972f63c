// Which parts of a value nothing supplied: they are defaults, or are left from an earlier pass.
import { isObject, type JsonObject, put } from "../base/json.ts";

/**
 * `true` stands for the whole value, and `"partial"` for a total that lacks one of its parts, which
 * no later write makes whole. An object has the gaps of the value's parts, by key or by index.
 */
export type Gaps = true | "partial" | GapsByKey;
export type GapsByKey = { [key: string]: Gaps };

/** The gaps in the part of a value that `keys` lead to. */
export function gapsAt(gaps: Gaps | undefined, keys: string[]): Gaps | undefined {
  let found = gaps;
  for (const key of keys)
    if (isObject(found)) found = Object.hasOwn(found, key) ? found[key] : undefined;
  return found;
}

/** The gaps of an object or a list, from those of its parts. */
export function gapsOfParts(parts: [key: string, Gaps | undefined][]): GapsByKey | undefined {
  let gaps: JsonObject | undefined;
  for (const [key, part] of parts) {
    if (!part) continue;
    gaps ??= {};
    put(gaps, key, part);
  }
  return gaps as GapsByKey | undefined;
}

export function unionOf(a: Gaps | undefined, b: Gaps | undefined): Gaps | undefined {
  if (!a || !b) return a ?? b;
  if (a === "partial" || b === "partial") return "partial";
  if (a === true || b === true) return true;
  const keys = Object.keys({ ...a, ...b });
  return gapsOfParts(keys.map((key) => [key, unionOf(gapsAt(a, [key]), gapsAt(b, [key]))]));
}
