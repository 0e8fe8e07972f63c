import { clipped } from "../base/text.ts";

/** Matches control characters other than the tab and the line feed, and the marks that reorder a line. */
const UNSAFE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Escapes unsafe characters, as in `\u001b`. Inside JSON the escape still means the same character. */
export const plain = (text: string): string =>
  text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Formats a value on one line. A line feed would let part of it pass for a line of our own output. */
export function inline(value: unknown): string {
  if (value === undefined || value === null) return "";
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return plain(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}

/** Quotes a value for a shell, for a hint that offers a command to paste. */
export const word = (text: string): string =>
  /^\w[\w.:@/~-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** Each string is one line, whatever it holds. A long list is passed whole, since a spread has a limit. */
export type Lines = (string | string[])[];

const joined = (lines: Lines): string =>
  lines
    .flat()
    .map((line) => `${inline(line)}\n`)
    .join("");

/** Prints the answer on standard output. */
export function say(...lines: Lines): void {
  progress("");
  process.stdout.write(joined(lines));
}

/** Prints an answer that has lines of its own, such as JSON, CSV or a drawing. */
export function sayText(text: string): void {
  progress("");
  process.stdout.write(plain(text.endsWith("\n") ? text : `${text}\n`));
}

export const sayJson = (value: unknown): void => sayText(JSON.stringify(value, null, 2));

/** Prints what is not the answer, such as a hint or an error. */
export function note(...lines: Lines): void {
  progress("");
  process.stderr.write(joined(lines));
}

/** Shows one line that is redrawn as work goes on, in a terminal only. Empty text clears it. */
export function progress(text: string): void {
  if (process.stderr.isTTY)
    process.stderr.write(`\r\x1b[K${clipped(inline(text), (process.stderr.columns || 80) - 1)}`);
}
