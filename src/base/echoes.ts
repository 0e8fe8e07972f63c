// Decides whether a few words from outside could repeat a secret. No search finds every encoding, so
// the check works the other way round: it passes only plain words that have nothing in common with the
// secret.
import { fieldIn } from "./thrown.ts";

/** True if the text may be kept. */
export type Vet = (text: string) => boolean;

/** Two texts have something in common if they share this many letters or digits in a row. */
const PIECE_LENGTH = 4;

/**
 * Matches a plain word, such as `declined`, `ENOENT`, `NoSuchKey`, `E1001` or `402`. Base64 and
 * hexadecimal do not look like this.
 */
const word = /^(?:\p{Lu}*|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]*(?:\p{Lu}\p{Ll}{2,})*)\d{0,5}$/u;

const isPlain = (text: string): boolean =>
  !/[&#%\\]/.test(text) &&
  text.split(/[\s\p{P}\p{Sc}]+/u).every((part) => part.length <= 40 && word.test(part));

/** Strips case, accents, spaces and punctuation, which a receiver may have changed. */
const folded = (text: string): string =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

function* piecesOf(text: string, length: number): Generator<string> {
  for (let at = 0; at + length <= text.length; at++) yield text.slice(at, at + length);
}

/** Returns a check against these secrets. A secret shorter than `PIECE_LENGTH` is looked for whole. */
export function vetAgainst(secrets: Iterable<string>): Vet {
  const [known, lengths] = [new Set<string>(), new Set<number>()];
  for (const secret of secrets) {
    const letters = folded(secret) || secret;
    const length = Math.min(letters.length, PIECE_LENGTH);
    lengths.add(length);
    for (const piece of piecesOf(letters, length)) known.add(piece);
  }
  const shares = (text: string): boolean =>
    [...lengths].some((length) => [...piecesOf(text, length)].some((piece) => known.has(piece)));
  return (text) => isPlain(text) && !shares(folded(text)) && !shares(text);
}

/** Where services put the code of an error, the most exact first. */
const codePaths = [
  "error.code",
  "errors.0.code",
  "code",
  "error_code",
  "errorCode",
  "error",
  "error.type",
  "type",
].map((path) => path.split("."));

/** Returns the short code in an error or a JSON reply, as ` (card_declined)`, or else empty text. */
export function codeIn(error: unknown, vet: Vet): string {
  const code = codePaths
    .map((keys) => keys.reduce(fieldIn, error))
    .filter((found) => typeof found === "string" || Number.isInteger(found))
    .map(String)
    .find((found) => /^\w[\w.-]{0,47}$/.test(found) && vet(found));
  return code ? ` (${code})` : "";
}
