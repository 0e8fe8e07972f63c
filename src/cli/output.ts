// Prints an answer in the form that was asked for: for people, as JSON or as CSV.

import { Stop } from "./exit.ts";
import { inline, type Lines, note, progress, say, sayJson, sayText } from "./terminal.ts";

export interface Format {
  json?: boolean;
  csv?: boolean;
}

export function answer(format: Format, value: unknown, ...lines: Lines): void {
  if (format.json) sayJson(value);
  else say(...lines);
}

export const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function aligned(rows: unknown[][]): string[] {
  const cells = rows.map((row) => row.map(inline));
  const widths: number[] = [];
  for (const row of cells)
    for (const [index, cell] of row.entries())
      widths[index] = Math.max(widths[index] ?? 0, cell.length);
  return cells.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export type Columns<Item> = Record<string, (item: Item) => unknown>;

const rowsOf = <Item>(items: Item[], columns: Columns<Item>): unknown[][] =>
  items.map((item) => Object.values(columns).map((cell) => cell(item)));

export const table = <Item>(items: Item[], columns: Columns<Item>): string[] =>
  aligned([Object.keys(columns).map((name) => name.toUpperCase()), ...rowsOf(items, columns)]);

/** Formats labelled values, and leaves out those that are absent. */
export const facts = (values: Record<string, unknown>): string[] =>
  aligned(Object.entries(values).filter(([, value]) => inline(value) !== ""));

/** Prints the first `limit` items, and says so if there are more. */
export async function list<Item>(
  options: Format & { limit?: number; all?: boolean },
  source: AsyncIterable<Item> | Iterable<Item>,
  columns: Columns<Item>,
  whenEmpty: string,
): Promise<void> {
  const items: Item[] = [];
  for await (const item of source) {
    if (!options.all && items.length === options.limit) {
      note(`These are the first ${items.length}. --all lists the rest too.`);
      break;
    }
    if (items.push(item) % 100 === 0) progress(`${items.length} so far`);
  }
  if (options.csv) {
    const { stringify } = await import("csv-stringify/sync");
    const rows = [Object.keys(columns), ...rowsOf(items, columns)].map((row) =>
      row.map((cell) => (typeof cell === "number" ? cell : inline(cell).trim())),
    );
    return sayText(stringify(rows, { escape_formulas: true }));
  }
  if (items.length === 0 && !options.json) return note(whenEmpty);
  answer(options, items, table(items, columns));
}

/** Whether the person at the terminal says yes. */
export async function agrees(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await reader.question(`${inline(question)} [y/N] `).catch(() => "");
  reader.close();
  return /^y(es)?$/i.test(reply.trim());
}

/** Goes on only with a yes: from `--yes`, or from the person at the terminal. */
export async function confirm(options: { yes?: boolean }, question: string): Promise<void> {
  if (options.yes) return;
  if (!process.stdin.isTTY)
    throw new Stop(`${question} There is no terminal to ask in, so add --yes.`);
  if (!(await agrees(question))) throw new Stop("Nothing was done.", "no");
}
