// Users' files: JSON and YAML with the line of each part, and modules.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Document } from "yaml";
import { messageOf } from "../../errors.ts";
import { Stop } from "../exit.ts";

const reasons: Record<string, string> = {
  ENOENT: "There is no such file.",
  EISDIR: "It is a folder, not a file.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "It is not in UTF-8. Save it as UTF-8.",
};

/** `-` is standard input. */
export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file === "-" ? 0 : file));
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    throw new Stop(`${file}: ${reasons[code] ?? messageOf(error)}`);
  }
}

export interface Data {
  value: unknown;
  tree(): Document;
  /** For an offset in the tree. */
  lineAt(offset: number): number;
}

const keysIn = (json: string): number =>
  json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[^":]+/g, "").length;

/** The value of JSON that has no fault, and no key twice. */
function soundJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return keysIn(text) === keysIn(JSON.stringify(value)) ? value : null;
  } catch {
    return null;
  }
}

/** Each document of a file. JSON goes through YAML's slow parser only when a line is needed. */
export async function readData(file: string): Promise<Data[]> {
  const { LineCounter, parseAllDocuments } = await import("yaml");
  const lineCounter = new LineCounter();
  const schema = /\.json$/i.test(file) ? "json" : "core";
  const options = { lineCounter, schema, merge: true, prettyErrors: false, stringKeys: true };
  const text = readText(file).replace(/\r\n?/g, "\n");
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  let trees: Document[] | undefined;
  const parsed = (): Document[] => {
    trees ??= parseAllDocuments(text, options);
    return trees;
  };
  const sound = schema === "json" ? soundJson(text) : null;
  if (sound !== null) return [{ value: sound, tree: () => parsed()[0] as Document, lineAt }];
  const data = parsed().map((tree) => {
    const [fault] = [...tree.errors, ...tree.warnings];
    if (fault) {
      const { line, col } = lineCounter.linePos(fault.pos[0]);
      const message = fault.message.replace(/^Unresolved plain scalar (.*)/s, "$1 is not JSON");
      throw new Stop(`${file}:${line}:${col}: ${message}.`);
    }
    try {
      // YAML would let some broken JSON pass, and fold a line break in its text away.
      return {
        value: schema === "json" ? JSON.parse(text) : tree.toJS(),
        tree: () => tree,
        lineAt,
      };
    } catch (error) {
      throw new Stop(`${file}: ${messageOf(error)}.`);
    }
  });
  const filled = data.filter(({ value }) => value !== null);
  if (filled.length === 0) throw new Stop(`${file}: It is empty.`);
  return filled;
}

/** The value of an argument: JSON, `@FILE` in JSON or YAML, or `-` for standard input. */
export async function readValue(name: string, given: string | undefined): Promise<unknown> {
  if (given === undefined) return undefined;
  if (given === "-" || given.startsWith("@")) {
    const [first, second] = await readData(given.replace(/^@/, ""));
    if (second) throw new Stop(`${given} has several documents, and ${name} takes one.`);
    return first?.value;
  }
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new Stop(`${name} takes JSON, @FILE or -. ${messageOf(error)}.`);
  }
}

export const isModule = (file: string): boolean => /\.[cm]?[jt]sx?$/.test(file);

let loader: Promise<unknown> | undefined;

/** A module's exports. It may be TypeScript, and its imports resolve as a bundler's would. */
export async function importModule(file: string): Promise<Record<string, unknown>> {
  if (!existsSync(file)) throw new Stop(`${file}: ${reasons.ENOENT}`);
  loader ??= import("tsx/esm/api").then(({ register }) => register());
  await loader;
  try {
    return await import(pathToFileURL(resolve(file)).href);
  } catch (error) {
    // A graph that does not build throws its findings, which the caller reports.
    if ((error as Error | undefined)?.name === "EdgeweaveError") throw error;
    const hint = messageOf(error).includes("cloudflare:")
      ? 'It imports from "cloudflare:", which Node lacks. Name a module that does not.'
      : messageOf(error).replace(/\s*\n\s*/g, " ");
    throw new Stop(`${file} could not be loaded. ${hint}`);
  }
}
