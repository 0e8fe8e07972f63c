// The deployment's models, by the names that graphs use.
import type { LanguageModelV4 } from "@ai-sdk/provider";
import { wrapLanguageModel } from "ai";
import { quoted } from "../errors.ts";
import type { Graph } from "../graph/graph.ts";
import { isObject } from "../graph/json.ts";
import type { Call } from "../graph/kinds/task.ts";

type AnyModel = Parameters<typeof wrapLanguageModel>[0]["model"];
/** Any AI SDK model, or a way to make it from the Worker's bindings and secrets. */
export type ModelSource = AnyModel | ((env: Cloudflare.Env) => AnyModel);

/** In dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
}

export type ModelEntry = ModelSource | { model: ModelSource; price: Price };

export class Catalogue {
  readonly #entries: Map<string, { model: ModelSource; price?: Price }>;

  constructor(entries: Record<string, ModelEntry>) {
    this.#entries = new Map(
      Object.entries(entries).map(([name, entry]) => [
        name,
        "price" in entry ? entry : { model: entry },
      ]),
    );
    for (const [name, { price }] of this.#entries) {
      if (
        !price ||
        [price.input, price.output].every((dollars) => Number.isFinite(dollars) && dollars >= 0)
      )
        continue;
      throw new Error(
        `The price of the model "${name}" is { input, output }, each in dollars for a million tokens.`,
      );
    }
  }

  lacks(call: Call, graph: Graph): string | undefined {
    const name = isObject(call.with) ? call.with.model : undefined;
    if (typeof name !== "string") return undefined;
    const entry = this.#entries.get(name);
    if (!entry)
      return `No model is named "${name}". This deployment has ${quoted(this.#entries.keys()) || "none"}.`;
    if (entry.price || !graph.countsDollars()) return undefined;
    return `The graph has a budget in dollars, but the model "${name}" has no price. Give it { model, price }.`;
  }

  open(name: string, env: Cloudflare.Env): { model: LanguageModelV4; price?: Price } {
    const { model, price } = this.#entries.get(name) as { model: ModelSource; price?: Price };
    // With no middleware, this only brings a model of an older specification up to the current one.
    return {
      model: wrapLanguageModel({
        model: typeof model === "function" ? model(env) : model,
        middleware: [],
      }),
      price,
    };
  }
}
