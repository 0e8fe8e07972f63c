// The fields that a model is to write: how they are asked for, read from its reply, and corrected.
import type { JSONSchema7, LanguageModelV4Message } from "@ai-sdk/provider";
import { EdgeweaveError, orRefusal, quoted } from "../base/errors.ts";
import { isObject, type Json, type JsonObject, same } from "../base/json.ts";
import { clipped } from "../base/text.ts";
import type { Graph } from "../graph/graph.ts";
import type { LlmInput } from "../graph/model-call.ts";
import { asText } from "../graph/values.ts";
import { attemptError, type Site } from "../runtime/handler.ts";
import { silence } from "./call.ts";
import { badReply, readJson } from "./read-json.ts";

const SHOWN_BACK = 20_000;

export const userSays = (text: string): LanguageModelV4Message => ({
  role: "user",
  content: [{ type: "text", text }],
});

/** Returns the schema of an object that has some of a graph's fields. */
export function objectSchema(
  { fields, document }: Graph,
  names: string[],
  required: string[],
): JSONSchema7 {
  const properties = names.map((name) => [
    name,
    { ...(fields.schema(name) as object), default: undefined },
  ]);
  const schema = {
    type: "object",
    properties: Object.fromEntries(properties),
    required,
    additionalProperties: false,
  };
  const text = JSON.stringify(schema);
  return JSON.parse(
    text.includes('"$ref"') ? JSON.stringify({ ...schema, $defs: document.state.$defs }) : text,
  );
}

/** A reply that did not fit, or `null` for one that said nothing. */
type Repair = { reply: string; problem: string } | null;

function correctionOf(repair: Repair): LanguageModelV4Message[] {
  if (!repair) return [userSays("Those are the results of your calls. Now give your answer.")];
  return [
    { role: "assistant", content: [{ type: "text", text: repair.reply }] },
    userSays(`That does not fit: ${repair.problem} Give your answer again, corrected.`),
  ];
}

export class ReplyFormat {
  /** The schema that the reply must fit. There is none if a single field takes the reply as plain text. */
  readonly schema: JSONSchema7 | undefined;
  readonly #names: string[];
  readonly #input: LlmInput;
  readonly #site: Site;

  constructor(names: string[], input: LlmInput, site: Site) {
    const only = names.length === 1 ? site.graph.fields.schema(names[0] as string) : undefined;
    const prose =
      typeof only === "object" && only.type === "string" && !only.enum && only.const === undefined;
    this.schema = prose ? undefined : objectSchema(site.graph, names, names);
    this.#names = names;
    this.#input = input;
    this.#site = site;
  }

  /** Returns the whole prompt, with `between` after the question and before any corrections. */
  messages(between: LanguageModelV4Message[] = []): LanguageModelV4Message[] {
    const { instructions = "", prompt } = this.#input;
    const format =
      this.schema &&
      `Give your answer as one JSON object that fits this schema, and nothing else:\n${JSON.stringify(this.schema)}`;
    const content = [asText(instructions), format].filter(Boolean).join("\n\n");
    const corrections = (this.#site.repairs as Repair[]).flatMap(correctionOf);
    return [
      ...(content ? [{ role: "system", content } as const] : []),
      userSays(asText(prompt)),
      ...between,
      ...corrections,
    ];
  }

  #read(text: string): JsonObject {
    const writes = this.schema ? readJson(text, "The reply") : { [this.#names[0] as string]: text };
    if (!isObject(writes) || !same(Object.keys(writes).sort(), this.#names.toSorted()))
      throw badReply(`The reply must be an object with exactly ${quoted(this.#names)}.`);
    for (const name of this.#names)
      this.#site.graph.fields.demand(name, writes[name] as Json, "invalid_reply");
    return writes;
  }

  /**
   * Handles a model that says nothing after its tools' results. The model is asked once more, in words.
   * If it stays silent, its answer is empty text, where the field can hold that.
   */
  writesOfSilence(): JsonObject {
    const { model } = this.#input;
    if (!this.#site.repairs.includes(null))
      throw attemptError("empty_reply", `${model} replied with nothing.`, { repair: null });
    const writes = orRefusal(() => this.#read(""));
    if (writes instanceof EdgeweaveError) throw silence(model);
    return writes;
  }

  /**
   * Returns the writes in a reply. A reply that does not fit is sent back, as a call of its own, while
   * repairs are left.
   */
  writes(text: string): JsonObject {
    const writes = orRefusal(() => this.#read(text));
    if (!(writes instanceof EdgeweaveError)) return writes;
    const left = this.#site.repairs.filter(Boolean).length < this.#input.repairs;
    const repair = left
      ? { reply: clipped(text, SHOWN_BACK) || "(nothing)", problem: writes.message }
      : undefined;
    throw attemptError("invalid_reply", writes.message, { repair });
  }
}
