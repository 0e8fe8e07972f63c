// Hides values in a text, also where it has them escaped. Each encoder escapes other characters, so
// the text is unescaped a layer at a time, and what is found there is traced back to where it stood.
import { Buffer, isUtf8 } from "node:buffer";

export type Span = [from: number, to: number];

interface Layer {
  /** One escape, or one that a cut has left unfinished, which stands for nothing. */
  escape: RegExp;
  meaning(escaped: string): string;
}

const json: Layer = {
  escape: /\\(?:["\\/bfnrt]|u[\da-fA-F]{4}|(?:u[\da-fA-F]{0,3})?(?=…|$))/g,
  meaning: (escaped) => (/^\\(u.{0,3})?$/.test(escaped) ? "" : JSON.parse(`"${escaped}"`)),
};

const percent: Layer = {
  escape: /%[\da-f]{2}(?:%[89ab][\da-f]){0,3}|%[\da-f]?(?=…|$)/gi,
  meaning(escaped) {
    const bytes = Buffer.from(escaped.replaceAll("%", ""), "hex");
    return isUtf8(bytes) ? bytes.toString() : "";
  },
};

/** Either kind twice, or one inside the other. */
const LAYERS = [json, json, percent, json, percent];

/** A form writes a space as "+", so the two count as one. `find` is given text in this spelling. */
const spaced = (text: string): string => text.replaceAll("+", " ");

/** What `find` should look for. A stray "%" or "\\" before an escaped copy would swallow its start when unescaped. */
export const spellingsOf = (value: string): string[] =>
  [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())].map(spaced);

/** Gives the place in `text` of each place in its meaning, when asked in rising order. */
function placesIn(text: string, layer: Layer): (place: number) => number {
  const escapes = text.matchAll(layer.escape);
  let [next, shift] = [escapes.next().value, 0];
  return (place) => {
    for (; next && next.index - shift < place; next = escapes.next().value)
      shift += next[0].length - layer.meaning(next[0]).length;
    return place + shift;
  };
}

/** In order, and with those that overlap made one. */
function joined(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    const last = apart.at(-1);
    if (last && from < last[1]) last[1] = Math.max(last[1], to);
    else apart.push([from, to]);
  }
  return apart;
}

function spansIn(text: string, find: (text: string) => Span[], layers: Layer[]): Span[] {
  const spans = find(spaced(text));
  const depth = layers.findIndex((layer) => text.search(layer.escape) >= 0);
  const layer = layers[depth];
  if (!layer) return joined(spans);
  const inner = spansIn(text.replace(layer.escape, layer.meaning), find, layers.slice(depth + 1));
  const placeOf = placesIn(text, layer);
  return joined(spans.concat(inner.map(([from, to]) => [placeOf(from), placeOf(to)])));
}

/** `text` with `mask` in place of all that `find` finds in it, as it is or unescaped. */
export function hidden(text: string, find: (text: string) => Span[], mask: string): string {
  let [clean, end] = ["", 0];
  for (const [from, to] of spansIn(text, find, LAYERS)) {
    clean += text.slice(end, from) + mask;
    end = to;
  }
  return clean + text.slice(end);
}

function occurrences(text: string, part: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length))
    spans.push([at, at + part.length]);
  return spans;
}

/** For a few secrets of the deployment, of which none is empty. */
export function withoutSecrets(text: string, secrets: string[]): string {
  const spellings = [...new Set(secrets.flatMap(spellingsOf))];
  const find = (form: string): Span[] => spellings.flatMap((one) => occurrences(form, one));
  return secrets.length === 0 ? text : hidden(text, find, "[secret]");
}
