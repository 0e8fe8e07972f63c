// One call of a model: charged before it is made, streamed, and charged again for what it really used.
import type {
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
  SharedV4ProviderMetadata,
} from "@ai-sdk/provider";
import { noUsage, sum, type Usage } from "../core/bounds/usage.ts";
import type { LlmInput } from "../graph/model-call.ts";
import { limits, mebibytes } from "../limits.ts";
import { type Context, fault, type Site } from "../runtime/handler.ts";
import type { Catalogue, Price } from "./catalogue.ts";
import { faultOf, wasTurnedAway } from "./faults.ts";

/** Rough, and only used until or unless the provider gives the count. */
const CHARACTERS_A_TOKEN = 4;

export type Question = Pick<LanguageModelV4CallOptions, "prompt" | "tools" | "responseFormat">;

/** A provider's metadata goes back to it with the part: some sign their reasoning and their calls. */
export type Said = { providerOptions?: SharedV4ProviderMetadata } & (
  | Words
  | Pick<Part<"custom">, "type" | "kind">
);
type Words = { type: "text" | "reasoning"; text: string };
type Part<Type> = Extract<LanguageModelV4StreamPart, { type: Type }>;

/** A reply as it comes in. */
export class Reply {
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

/** An agent sends the same messages turn after turn, so each is measured once. */
const lengths = new WeakMap<object, number>();

function lengthOf({ prompt, tools = [], responseFormat }: Question): number {
  let total = 0;
  for (const part of [...prompt, ...tools, responseFormat ?? {}]) {
    if (!lengths.has(part)) lengths.set(part, JSON.stringify(part).length);
    total += lengths.get(part) as number;
  }
  return total;
}

/** With a key of your own at the provider, OpenRouter's `cost` is only its fee. */
function billedFor(finish: Part<"finish"> | undefined): number | undefined {
  const { cost, costDetails } = (finish?.providerMetadata?.openrouter?.usage ?? {}) as {
    cost?: number;
    costDetails?: { upstreamInferenceCost: number };
  };
  if (cost === undefined || finish?.usage.raw?.is_byok !== true) return cost;
  return costDetails && cost + costDetails.upstreamInferenceCost;
}

function usageOf(askedLength: number, { finish, length }: Reply, price: Price | undefined): Usage {
  // A count of 0 beside a prompt or a reply is a provider's way of not saying.
  const [input, output] = [finish?.usage.inputTokens.total, finish?.usage.outputTokens.total];
  const inputTokens = input || Math.ceil(askedLength / CHARACTERS_A_TOKEN);
  const outputTokens = output || Math.ceil(length / CHARACTERS_A_TOKEN);
  const costUsd =
    billedFor(finish) ?? (price && (inputTokens * price.input + outputTokens * price.output) / 1e6);
  const estimated = Number(!input || (!output && length > 0));
  return {
    inputTokens,
    outputTokens,
    costUsd: costUsd ?? 0,
    estimated,
    unpriced: Number(costUsd === undefined),
  };
}

/** Why the reply ended, where a provider's package reports an ordinary end that was not one. */
function endingOf({ finish }: Reply, provider: string, most = Infinity): string {
  if (!finish) return "error";
  const { unified, raw } = finish.finishReason;
  if (raw === "content_filter") return "content-filter";
  // OpenRouter's package passes a call that broke off as a whole one with no arguments.
  const unexplained = raw === undefined && (unified === "other" || provider === "openrouter");
  if (unexplained || raw === "error" || unified === "interrupted") return "error";
  // Workers AI's own format gives no reason, so only the count tells.
  const full = provider.startsWith("workersai") && (finish.usage.outputTokens.total ?? 0) >= most;
  return full ? "length" : unified;
}

/** Throws unless the model came to the end of what it had to say, and said something. */
function checkFinish(reply: Reply, ending: string, model: string): void {
  if (ending === "content-filter")
    throw fault("model_refused", `${model} refused${reply.text ? `: ${reply.text}` : "."}`);
  if (ending === "length")
    throw fault(
      "reply_cut_off",
      `${model} reached its limit of output tokens before the end of its reply.`,
    );
  if (ending === "error")
    throw fault("model_error", `The reply of ${model} broke off.`, { retry: true });
  if (reply.text.trim() === "" && reply.calls.length === 0)
    throw fault("empty_reply", `${model} replied with nothing.`, { retry: true });
}

export async function ask(
  catalogue: Catalogue,
  input: LlmInput,
  question: Question,
  context: Context,
  site: Site,
): Promise<Reply> {
  const { model, price } = catalogue.open(input.model, context.env);
  const [reply, askedLength] = [new Reply(), lengthOf(question)];
  // The estimate is stored before the request leaves, so a timeout or a crash cannot make a call free.
  const estimate = usageOf(askedLength, reply, price);
  site.charge({ model: model.modelId, usage: estimate, opening: true });
  context.signal.throwIfAborted();
  let free = false;
  try {
    const { stream } = await model.doStream({
      ...input.settings,
      ...question,
      abortSignal: context.signal,
    });
    for await (const part of stream) {
      context.signal.throwIfAborted();
      reply.add(part);
      if (part.type === "text-delta") context.stream(part.delta);
    }
  } catch (error) {
    free = reply.length === 0 && wasTurnedAway(error);
    throw faultOf(error, model.modelId);
  } finally {
    site.charge({
      model: model.modelId,
      usage: sum(free ? noUsage : usageOf(askedLength, reply, price), estimate, -1),
    });
  }
  checkFinish(
    reply,
    endingOf(reply, model.provider, input.settings.maxOutputTokens),
    model.modelId,
  );
  return reply;
}
