// What was typed into a form, as values. Nothing that can be read in two ways is guessed at.
import { EdgeweaveError } from "../base/errors.ts";
import { fromText, isObject, type Json, type JsonObject } from "../base/json.ts";
import { capitalised, withPlainDigits } from "../base/text.ts";
import { type Control, controlsOf, isGroup, type Part, type Scalar, withNewlines } from "./form.ts";

/** A double holds every number of this many digits exactly as it was typed. */
const EXACT_DIGITS = 15;

/** The number, or what is wrong with it. */
function numberOf(typed: string): number | string {
  const text = withPlainDigits(typed);
  if (text.includes(","))
    return `"${text}" can be read in two ways. Write it with no comma, as in 1500 or 1.50.`;
  if (/^[-+]?[1-9]\d{0,2}\.\d{3}$/.test(text)) {
    return `"${text}" can be read in two ways. Write ${text.replace(".", "")}, or ${text}0 for the fraction.`;
  }
  if (!/^[-+]?(\d+(\.\d*)?|\.\d+)$/.test(text)) return "Write a plain number, as in 1500 or 1.50.";
  if (text.replace(/\D/g, "").replace(/^0+/, "").length > EXACT_DIGITS)
    return `Write at most ${EXACT_DIGITS} digits.`;
  return Number(text);
}

function scalarValue(
  kind: Scalar | "choice",
  typed: string,
  refuse: (message: string) => never,
): Json {
  switch (kind) {
    case "text":
    case "long":
      return typed;
    case "date":
      return /^\d{4}-\d\d-\d\d$/.test(typed)
        ? typed
        : refuse("Write the date as year, month and day: 2030-01-31.");
    case "number":
    case "integer": {
      const number = numberOf(typed);
      if (typeof number === "string") return refuse(number);
      return kind === "integer" && !Number.isInteger(number)
        ? refuse("Write a whole number.")
        : number;
    }
    case "choice":
    case "json":
      try {
        return fromText(typed, "It") as Json;
      } catch (error) {
        if (error instanceof EdgeweaveError) return refuse(error.message);
        return refuse(kind === "choice" ? "Choose one of the options." : "Write it as JSON.");
      }
  }
}

export class FilledForm {
  readonly #parts: Part[];
  readonly #sent: (name: string) => string | null;
  /** Which part each path of the values came from. They differ where a row was left empty. */
  readonly #origins = new Map<string, Part>();

  /** `sent` gives `null` for a control that was not sent, which then keeps its value. */
  constructor(parts: Part[], sent: (name: string) => string | null) {
    this.#parts = parts;
    this.#sent = sent;
  }

  /** By field. Throws `invalid_edit` for what cannot be read. */
  values(): JsonObject {
    return this.#entries(this.#parts, "", {});
  }

  /** The control that a refusal is about, and the cause as it reads beside that. */
  blame({
    body: { field, message },
  }: EdgeweaveError): { name: string; message: string } | undefined {
    const keys = field?.split(".") ?? [];
    const paths = keys.map((_, index) => keys.slice(0, keys.length - index).join("."));
    const depth = paths.findIndex((path) => this.#origins.has(path));
    const part = this.#origins.get(paths[depth] ?? "");
    const [control] = part ? controlsOf([part]) : [];
    const item = part?.kind === "lines" && depth === 1 ? `Item ${Number(keys.at(-1)) + 1}: ` : "";
    const cause = message.replace(/^"[^"]*" (does not fit its schema: |(?=must|takes))/, "");
    return control && { name: control.name, message: item + capitalised(cause) };
  }

  /** White space at the ends is no part of it: it cannot be seen, and Enter in a text box adds some. */
  #typed({ name, shown }: Control): string {
    return withNewlines(this.#sent(name) ?? shown).trim();
  }

  #entries(parts: Part[], base: string, before: JsonObject): JsonObject {
    const entries = new Map(Object.entries(before));
    for (const part of parts) {
      const value = this.#read(part, base + part.key);
      if (value === undefined) entries.delete(part.key);
      else entries.set(part.key, value);
    }
    return Object.fromEntries(entries);
  }

  #read(part: Part, path: string): Json | undefined {
    const controls = controlsOf([part]);
    this.#origins.set(path, part);
    // What was left as it was shown keeps its exact value.
    if (
      part.value !== undefined &&
      controls.every((control) => this.#typed(control) === control.shown.trim())
    )
      return part.value;
    if (controls.every((control) => this.#typed(control) === "")) {
      if (!part.required) return undefined;
      if (part.nullable) return null;
    }
    if (isGroup(part) && part.kind === "object")
      return this.#entries(part.parts, `${path}.`, isObject(part.value) ? part.value : {});
    if (isGroup(part)) {
      const rows: Json[] = [];
      for (const row of part.parts) {
        const value = this.#read(row, `${path}.${rows.length}`);
        if (value !== undefined) rows.push(value);
      }
      return rows;
    }
    const refuse = (message: string): never => {
      throw new EdgeweaveError("invalid_edit", message, { field: path });
    };
    if (part.kind !== "lines") return scalarValue(part.kind, this.#typed(part), refuse);
    const lines = this.#typed(part)
      .split("\n")
      .map((line) => line.trim());
    return lines.flatMap((line, index) =>
      line
        ? [scalarValue(part.each, line, (message) => refuse(`Line ${index + 1}: ${message}`))]
        : [],
    );
  }
}
