// What happened to a graph's release, and why. It belongs to the graph's Registry.

import { limits } from "../../base/limits.ts";
import type { ReleaseEvent } from "../../service/releases/views.ts";
import type { Page } from "../../views/page.ts";

const prefix = "history/";
const keyOf = (number: number): string => prefix + String(number).padStart(15, "0");

/** The newest first. `after` is the `next` of the page before, or 0. */
export function readHistory(kv: SyncKvStorage, after: number, limit: number): Page<ReleaseEvent> {
  const range = { prefix, reverse: true, limit: limit + 1, ...(after && { end: keyOf(after) }) };
  const found = Array.from(kv.list<ReleaseEvent>(range), ([, event]) => event);
  const items = found.slice(0, limit);
  return { items, next: found.length > limit ? String(items.at(-1)?.number) : null };
}

export function addToHistory(kv: SyncKvStorage, event: Omit<ReleaseEvent, "number" | "at">): void {
  const number = (readHistory(kv, 0, 1).items[0]?.number ?? 0) + 1;
  kv.put(keyOf(number), { number, at: new Date().toISOString(), ...event });
  if (number > limits.releaseHistory) kv.delete(keyOf(number - limits.releaseHistory));
}
