// One call of a model: charged before it is made, streamed, and charged again for what it really used.
import type { LanguageModelV4CallOptions } from "@ai-sdk/provider";
import { memoizeWeakly } from "../base/memoize.ts";
import { noUsage, sum, type Usage } from "../core/bounds/usage.ts";
import type { LlmInput } from "../graph/model-call.ts";
import { type AttemptError, attemptError, type Context, type Site } from "../runtime/handler.ts";
import { Completion } from "./completion.ts";
import { modelError, wasTurnedAway } from "./errors.ts";
import type { ModelTable, Price } from "./model-table.ts";

/** A rough ratio for estimating tokens, used only while the provider has given no count. */
const CHARACTERS_A_TOKEN = 4;

type ModelRequest = Pick<LanguageModelV4CallOptions, "prompt" | "tools" | "responseFormat">;

/** An agent sends the same messages turn after turn, so each is measured once. */
const measured = memoizeWeakly((part: object): number => JSON.stringify(part).length);

function lengthOf({ prompt, tools = [], responseFormat }: ModelRequest): number {
  let total = 0;
  for (const part of [...prompt, ...tools, responseFormat ?? {}]) total += measured(part);
  return total;
}

/**
 * Returns the cost that the provider reports. With your own key at the upstream provider, OpenRouter's
 * `cost` is only its fee.
 */
function billedFor(finish: Completion["finish"]): number | undefined {
  const { cost, costDetails } = (finish?.providerMetadata?.openrouter?.usage ?? {}) as {
    cost?: number;
    costDetails?: { upstreamInferenceCost: number };
  };
  if (cost === undefined || finish?.usage.raw?.is_byok !== true) return cost;
  return costDetails && cost + costDetails.upstreamInferenceCost;
}

function usageOf(
  requestLength: number,
  { finish, length }: Completion,
  price: Price | undefined,
): Usage {
  // A provider that does not count tokens reports 0, although there was a prompt or a reply.
  const [input, output] = [finish?.usage.inputTokens.total, finish?.usage.outputTokens.total];
  const inputTokens = input || Math.ceil(requestLength / CHARACTERS_A_TOKEN);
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

/**
 * Returns why the reply ended. Some providers' packages report an ordinary end for a reply that was cut
 * short, and this corrects them.
 */
function endingOf({ finish, calls }: Completion, provider: string, most = Infinity): string {
  if (!finish) return "error";
  const { unified, raw } = finish.finishReason;
  if (raw === "content_filter") return "content-filter";
  // OpenRouter's package passes a call that broke off as a whole one with no arguments.
  const unexplained = raw === undefined && (unified === "other" || provider === "openrouter");
  if (unexplained || raw === "error" || unified === "interrupted") return "error";
  // A reason that the package does not know may mean that a call's arguments never came.
  if (unified === "other" && calls.some(({ input }) => input === "" || input === "{}"))
    return "error";
  // Workers AI's own format gives no finish reason, so only the count of tokens shows that the limit
  // was reached.
  const full = provider.startsWith("workersai") && (finish.usage.outputTokens.total ?? 0) >= most;
  return full ? "length" : unified;
}

/** Throws unless the model came to the end of what it had to say. */
function checkFinish(reply: Completion, ending: string, model: string): void {
  if (ending === "content-filter")
    throw attemptError("model_refused", `${model} refused${reply.text ? `: ${reply.text}` : "."}`);
  if (ending === "length")
    throw attemptError(
      "reply_cut_off",
      `${model} reached its limit of output tokens before the end of its reply.`,
    );
  if (ending === "error")
    throw attemptError("model_error", `The reply of ${model} broke off.`, { retry: true });
}

export const silence = (model: string): AttemptError =>
  attemptError("empty_reply", `${model} replied with nothing.`, { retry: true });

export async function callModel(
  table: ModelTable,
  input: LlmInput,
  request: ModelRequest,
  context: Context,
  site: Site,
  mayBeSilent = false,
): Promise<Completion> {
  const { model, price } = table.open(input.model, context.env);
  const [reply, requestLength] = [new Completion(), lengthOf(request)];
  // The estimate is stored before the request leaves, so a timeout or a crash cannot make a call free.
  const estimate = usageOf(requestLength, reply, price);
  site.charge({ model: model.modelId, usage: estimate, opening: true });
  context.signal.throwIfAborted();
  let free = false;
  try {
    const { stream } = await model.doStream({
      ...input.settings,
      ...request,
      abortSignal: context.signal,
      includeRawChunks: model.provider === "openrouter" && request.tools !== undefined,
    });
    for await (const part of stream) {
      context.signal.throwIfAborted();
      reply.add(part);
      if (part.type === "text-delta") context.stream(part.delta);
    }
  } catch (error) {
    free = reply.length === 0 && wasTurnedAway(error);
    throw modelError(error, model.modelId);
  } finally {
    site.charge({
      model: model.modelId,
      usage: sum(free ? noUsage : usageOf(requestLength, reply, price), estimate, -1),
    });
  }
  checkFinish(
    reply,
    endingOf(reply, model.provider, input.settings.maxOutputTokens),
    model.modelId,
  );
  if (reply.isSilent && !mayBeSilent) throw silence(model.modelId);
  return reply;
}
