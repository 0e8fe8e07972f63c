// What people and logs may see of a thread. Sensitive fields are masked where they stand, and their
// values wherever else they turn up.

import type { Thread } from "../core/thread.ts";
import { SECRET_LENGTH } from "../core/upkeep/secrets.ts";
import type { Failure } from "../core/visit.ts";
import { hidden, type Span, spellingsOf } from "../graph/hiding.ts";
import { isObject, type Json } from "../graph/json.ts";
import { MASK } from "../graph/sensitive.ts";
import { limits } from "../limits.ts";

export type Scrub = <Value>(value: Value) => Value;

const unchanged: Scrub = (value) => value;
const scrubs = new WeakMap<Set<string>, { size: number; scrub: Scrub }>();

function textScrub(known: Set<string>): (text: string) => string {
  const { least, most } = SECRET_LENGTH;
  const secrets = new Set([...known].flatMap(spellingsOf).map((form) => form.slice(0, most)));
  const all = [...secrets];
  const starts = new Set(all.map((secret) => secret.slice(0, least)));
  const lengths = [...new Set(all.map(({ length }) => length))].sort((a, b) => b - a);

  /** Of the secret at `at`. A message may have cut it short, at an ellipsis or at its own limit. */
  function lengthAt(text: string, at: number, isFull: boolean): number | undefined {
    const rest = text.slice(at, at + most);
    const whole = lengths.find((some) => some <= rest.length && secrets.has(rest.slice(0, some)));
    if (whole) return whole;
    const [part = "", after] = rest.split("…");
    const isCut = after !== undefined || (rest.length < most && isFull);
    return isCut && all.some((secret) => secret.startsWith(part)) ? part.length : undefined;
  }

  function spansIn(text: string, isFull: boolean): Span[] {
    const spans: Span[] = [];
    for (let at = 0; at + least <= text.length; at++) {
      const length = starts.has(text.slice(at, at + least)) && lengthAt(text, at, isFull);
      // Where a long one ends is not known, so the rest goes too.
      if (length === most) return [...spans, [at, text.length]];
      if (length) spans.push([at, at + length]);
    }
    return spans;
  }

  return (text) => hidden(text, (form) => spansIn(form, text.length >= limits.messageLength), MASK);
}

function scrubbing({ secrets, live }: Thread): Scrub {
  const text = textScrub(secrets);
  const fields = new Set(live.graph.fields.names);

  /** Keys that are masked alike are told apart by their place. */
  function key(name: string, place: number): string {
    const shown = fields.has(name) ? name : text(name);
    return shown === name ? name : `${shown} ${place + 1}`;
  }

  function scrub(value: Json | undefined): Json | undefined {
    if (typeof value === "string") return text(value);
    if (typeof value === "number") return secrets.has(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map(scrub) as Json[];
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, part], place) => [key(name, place), scrub(part)]),
    ) as Json;
  }
  return scrub as Scrub;
}

export function scrubOf(thread: Thread): Scrub {
  const { secrets } = thread;
  if (secrets.size === 0) return unchanged;
  if (scrubs.get(secrets)?.size !== secrets.size)
    scrubs.set(secrets, { size: secrets.size, scrub: scrubbing(thread) });
  return scrubs.get(secrets)?.scrub as Scrub;
}

export const shownFailure = (scrub: Scrub, { message, cause, ...rest }: Failure): Failure => ({
  ...rest,
  message: scrub(message),
  ...(cause && { cause: shownFailure(scrub, cause) }),
});
