// Users' files in JSON and YAML, with the line of each part.
import { readFileSync } from "node:fs";
import type { Document, YAMLError } from "yaml";
import { messageOf } from "../../errors.ts";
import type { JsonObject } from "../../graph/json.ts";
import { Stop } from "../exit.ts";

export const NO_FILE = "There is no such file.";

const reasons: Record<string, string> = {
  ENOENT: NO_FILE,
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

/** YAML's words for a fault, or for a JSON file, words that fit JSON. */
function faultText({ code, message }: YAMLError, isJson: boolean): string {
  if (!isJson) return message;
  if (code === "MULTILINE_IMPLICIT_KEY") return "This is not JSON, which has no comments or fences";
  return message.replace(/^Unresolved plain scalar (.*)/s, "$1 is not JSON");
}

/** YAML's `.inf` and `.nan` would be sent as `null`. */
function finite(key: unknown, value: unknown): unknown {
  if (typeof value !== "number" || Number.isFinite(value)) return value;
  throw new Error(`"${key}" is ${value}, which JSON cannot hold`);
}

/** Each document of a file. JSON goes through YAML's slow parser only when a line is needed. */
export async function readData(file: string): Promise<Data[]> {
  const { LineCounter, parseAllDocuments, parseDocument } = await import("yaml");
  const lineCounter = new LineCounter();
  const isJson = /\.json$/i.test(file);
  const schema = isJson ? "json" : "core";
  const options = { lineCounter, schema, merge: true, prettyErrors: false, stringKeys: true };
  const text = readText(file).replace(/\r\n?/g, "\n");
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const sound = isJson ? soundJson(text) : null;
  if (sound !== null) {
    let tree: Document | undefined;
    return [{ value: sound, tree: () => (tree ??= parseDocument(text, options)), lineAt }];
  }
  const data = parseAllDocuments(text, options).map((tree) => {
    const [fault] = [...tree.errors, ...tree.warnings];
    if (fault) {
      const { line, col } = lineCounter.linePos(fault.pos[0]);
      throw new Stop(`${file}:${line}:${col}: ${faultText(fault, isJson)}.`);
    }
    try {
      // YAML would let some broken JSON pass, and fold a line break in its text away.
      const value = isJson ? JSON.parse(text) : tree.toJS({ reviver: finite });
      return { value, tree: () => tree, lineAt };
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

/** The same, of an argument that gives fields of the state. The server checks them. */
export const readFields = (name: string, given: string | undefined) =>
  readValue(name, given) as Promise<JsonObject | undefined>;
