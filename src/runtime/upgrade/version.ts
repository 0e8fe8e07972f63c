// Format 1 does not mark a packed version, neither in a journal nor in a start.

import type { AnyVersion } from "../../graph/version.ts";

/** A document starts with a brace, and base64 has none. */
export const isPackedInFormat1 = (text: string): boolean => !text.startsWith("{");

/** While a deploy spreads, a Worker that still runs 0.1.0 may send a start, which its trigger will not repeat. */
export function upgradedStart<Start extends { version: AnyVersion }>(start: Start): Start {
  const { version } = start;
  return isPackedInFormat1(version.text)
    ? { ...start, version: { ...version, packed: true } }
    : start;
}
