// What a model says in one call, gathered from its stream.
import type { LanguageModelV4StreamPart, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import { limits, mebibytes } from "../limits.ts";
import { fault } from "../runtime/handler.ts";

/** A provider's metadata goes back to it with the part: some sign their reasoning and their calls. */
export type Said = { providerOptions?: SharedV4ProviderMetadata } & (
  | Words
  | Pick<Part<"custom">, "type" | "kind">
);
type Words = { type: "text" | "reasoning"; text: string };
type Part<Type> = Extract<LanguageModelV4StreamPart, { type: Type }>;

export class Completion {
  readonly calls: Part<"tool-call">[] = [];
  finish: Part<"finish"> | undefined;
  length = 0;
  /** The calls whose arguments came in pieces, and were counted as they came. */
  readonly #pieced = new Set<string>();
  readonly #parts: Said[] = [];
  /** By id, which a provider may use again once a part has ended. */
  readonly #open = new Map<string, Said & Words>();

  get said(): Said[] {
    return this.#parts.filter(
      (part) => part.type === "custom" || part.text || part.providerOptions,
    );
  }

  get text(): string {
    return this.said.map((part) => (part.type === "text" ? part.text : "")).join("");
  }

  add(part: LanguageModelV4StreamPart): void {
    if (part.type === "error") throw part.error;
    if (part.type === "finish") this.finish = part;
    else if (part.type === "tool-call" && !part.providerExecuted) {
      this.calls.push(part);
      if (!this.#pieced.has(part.toolCallId)) this.length += part.input.length;
    } else if (part.type === "tool-input-delta") {
      this.#pieced.add(part.id);
      this.length += part.delta.length;
    } else if (part.type === "custom") {
      this.#parts.push({ type: "custom", kind: part.kind, providerOptions: part.providerMetadata });
    } else if (/^(text|reasoning)-(start|delta|end)$/.test(part.type)) {
      const { id, delta = "", providerMetadata } = part as Part<"text-delta">;
      const type = part.type.startsWith("text") ? "text" : "reasoning";
      const said = this.#open.get(type + id) ?? { type, text: "" };
      if (!this.#open.has(type + id)) this.#parts.push(said);
      said.text += delta;
      said.providerOptions = providerMetadata ?? said.providerOptions;
      if (part.type.endsWith("end")) this.#open.delete(type + id);
      else this.#open.set(type + id, said);
      this.length += delta.length;
    }
    if (this.length > limits.resultBytes)
      throw fault("too_large", `The reply is over ${mebibytes(limits.resultBytes)}.`);
  }
}
