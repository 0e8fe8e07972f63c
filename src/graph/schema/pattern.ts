// Matches a schema's `pattern` by following every way through it at once, so that nothing backtracks.
// RegExp checks the syntax and judges single characters.

import { spend } from "../../base/effort.ts";
import { EdgeweaveError, messageOf, orRefusal } from "../../base/errors.ts";
import { limits } from "../../base/limits.ts";

/**
 * A state of the matcher. It takes one character, tests a position, or only leads on. Reaching a state
 * that leads nowhere is a match.
 */
interface Place {
  takes?: (point: number) => boolean;
  holds?: (text: string, at: number) => boolean;
  next: Place[];
  /** The last round that reached this state. */
  round: number;
}

/** Lays out a part of a pattern, to be followed by `next`. A lookbehind is laid out backwards. */
type Part = (next: Place, backwards: boolean) => Place;

const tokens =
  /\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<[^>]*>|[^:]*:))?|(?:[*+?]|\{[\d,]+\})\??|\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|x..|c.|.)|./gsu;

const isWord = (text: string, at: number): boolean => /\w/.test(text.charAt(at));
const anchors: Record<string, Place["holds"]> = {
  "^": (_, at) => at === 0,
  $: (text, at) => at === text.length,
  "\\b": (text, at) => isWord(text, at - 1) !== isWord(text, at),
  "\\B": (text, at) => isWord(text, at - 1) === isWord(text, at),
};

function boundsOf(token = ""): [least: number, most: number] | undefined {
  if (/^[*+?]/.test(token)) return [token[0] === "+" ? 1 : 0, token[0] === "?" ? 1 : Infinity];
  const [, least, most = least] = /^\{(\d+)(?:,(\d*))?/.exec(token) ?? [];
  return least === undefined ? undefined : [Number(least), most ? Number(most) : Infinity];
}

function takerOf(token: string): Place["takes"] {
  const one = new RegExp(token, "u");
  const ascii: boolean[] = new Array(128);
  return (point) => {
    if (point < 128) {
      ascii[point] ??= one.test(String.fromCharCode(point));
      return ascii[point];
    }
    spend(4);
    return one.test(String.fromCodePoint(point));
  };
}

let rounds = 0;

/** Whether the match is reached from `from`, or with `anywhere`, from some later position. */
function reaches(start: Place, text: string, from: number, way: 1 | -1, anywhere = false): boolean {
  let [open, onward]: [Place[], Place[]] = [[start], []];
  for (let at = from; open.length > 0; ) {
    const before = way < 0 && (text.codePointAt(at - 2) ?? 0) > 0xffff ? 2 : 1;
    const point = text.codePointAt(way > 0 ? at : at - before);
    const round = ++rounds;
    let units = 0;
    for (let place = open.pop(); place; place = open.pop()) {
      units++;
      if (place.round === round) continue;
      place.round = round;
      if (place.takes) {
        if (point !== undefined && place.takes(point)) onward.push(place.next[0] as Place);
      } else if (place.next.length === 0) {
        spend(units);
        return true;
      } else if (place.holds?.(text, at) ?? true) for (const next of place.next) open.push(next);
    }
    spend(units + 1);
    if (point === undefined) break;
    if (anywhere) onward.push(start);
    at += point > 0xffff ? 2 * way : way;
    [open, onward] = [onward, open];
  }
  return false;
}

const refusal = (message: string): EdgeweaveError => new EdgeweaveError("too_complex", message);

export class Pattern {
  readonly #tokens: string[];
  readonly #start: Place;
  /** The pattern's size, with each repetition written out. */
  places = 0;

  /** `source` must be a valid expression under the flag `u`. */
  constructor(source: string) {
    this.#tokens = (source.match(tokens) ?? []).reverse();
    this.#start = this.#choice(0)(this.#place([]), false);
  }

  test(text: string): boolean {
    return reaches(this.#start, text, 0, 1, this.#start.holds !== anchors["^"]);
  }

  #place(next: Place[], takes?: Place["takes"], holds?: Place["holds"]): Place {
    if (++this.places <= limits.patternPlaces) return { takes, holds, next, round: 0 };
    throw refusal(
      `with its repetitions written out, a pattern has ${limits.patternPlaces} places at most. Use maxLength for a length`,
    );
  }

  /** Parses alternatives, up to the end of the group. */
  #choice(level: number): Part {
    if (level > limits.nesting) throw refusal(`groups nest ${limits.nesting} levels at most`);
    const options: Part[][] = [[]];
    for (let token = this.#tokens.pop(); token && token !== ")"; token = this.#tokens.pop()) {
      if (token === "|") options.push([]);
      else options.at(-1)?.push(this.#repeated(this.#atom(token, level)));
    }
    return (next, backwards) => {
      const starts = options.map((parts) =>
        parts.length === 0
          ? this.#place([next])
          : (backwards ? parts : parts.toReversed()).reduce(
              (after, part) => part(after, backwards),
              next,
            ),
      );
      return starts.length === 1 ? (starts[0] as Place) : this.#place(starts);
    };
  }

  #atom(token: string, level: number): Part {
    if (/^\\[1-9k]|^\(\?[\w-]+:/.test(token))
      throw refusal("a pattern has no backreferences and no flags. Check that in a task");
    if (!token.startsWith("(")) {
      const holds = anchors[token];
      const takes = holds ? undefined : takerOf(token);
      return (next) => this.#place([next], takes, holds);
    }
    const group = this.#choice(level + 1);
    if (!/[=!]$/.test(token)) return group;
    const [behind, wanted] = [token.includes("<"), token.endsWith("=")];
    const start = group(this.#place([]), behind);
    const holds = (text: string, at: number): boolean => {
      spend(4);
      return reaches(start, text, at, behind ? -1 : 1) === wanted;
    };
    return (next) => this.#place([next], undefined, holds);
  }

  #repeated(part: Part): Part {
    const bounds = boundsOf(this.#tokens.at(-1));
    if (!bounds) return part;
    this.#tokens.pop();
    const [least, most] = bounds;
    return (next, backwards) => {
      let start = this.#place([next]);
      if (most === Infinity) start.next.push(part(start, backwards));
      else
        for (let count = least; count < most; count++)
          start = this.#place([next, part(start, backwards)]);
      for (let count = 0; count < least; count++) start = part(start, backwards);
      return start;
    };
  }
}

/** Says why RegExp would refuse `source`, if it would. */
export function syntaxProblem(source: string): string | undefined {
  if (source.length > limits.patternLength)
    return `a pattern has ${limits.patternLength} characters at most`;
  // A Unicode property is a table of hundreds of ranges.
  spend(20 * source.length + 20_000 * (source.match(/\\p/gi)?.length ?? 0));
  try {
    return void new RegExp(source, "u");
  } catch (error) {
    return messageOf(error);
  }
}

/** What is wrong with a pattern as written, if anything. */
export function patternProblem(source: string): string | undefined {
  const problem = syntaxProblem(source);
  if (problem) return problem;
  const pattern = orRefusal(() => new Pattern(source));
  const refused = pattern instanceof EdgeweaveError;
  // Each place is charged heavily, since a graph keeps its patterns in memory.
  spend(200 * (refused ? limits.patternPlaces : pattern.places));
  return refused ? pattern.message : undefined;
}
