// Turns a provider's error into a failure for the node's retry policy. Nothing else retries a model's call.
import {
  AISDKError,
  APICallError,
  InvalidArgumentError,
  InvalidPromptError,
  LoadAPIKeyError,
  LoadSettingError,
  NoSuchModelError,
  UnsupportedFunctionalityError,
} from "@ai-sdk/provider";
import { messageOf } from "../base/errors.ts";
import { AttemptError, attemptError, QuotingError } from "../runtime/handler.ts";
import { jsonIn } from "../runtime/handlers/reply.ts";
import { isTransient, statedDelayMs } from "../runtime/stated-delay.ts";

/**
 * Providers share no error code for a prompt that is too long or is flagged, so these patterns match
 * their wording.
 */
const overlong =
  /context[ _-](length|window|size)|(?<!took |taking )too (long|many tokens)|maximum (number of )?(input )?tokens/i;
const moderated = /moderation|flagged/i;

/** The properties that errors from a call, a gateway and a stream have in common. They share no class. */
type Reported = Partial<
  Record<"message" | "statusCode" | "status" | "code" | "isRetryable" | "cause", unknown>
>;

const misuses = [
  InvalidArgumentError,
  InvalidPromptError,
  LoadSettingError,
  NoSuchModelError,
  UnsupportedFunctionalityError,
];

function statusOf(error: unknown): number | undefined {
  const { statusCode, status, code } = (error ?? {}) as Reported;
  return [statusCode, status, code].map(Number).find((given) => given >= 400 && given < 600);
}

/**
 * Returns what the provider said. The SDK's other errors may quote the model, whose words must decide
 * nothing.
 */
function wordsOf(error: unknown): string {
  if (APICallError.isInstance(error)) return `${error.message} ${error.responseBody}`;
  if (AISDKError.isInstance(error)) return "";
  const { message = messageOf(error), code } = (error ?? {}) as Reported;
  return `${message} ${code}`;
}

/** Whether the provider turned the request away, so that it used no tokens. */
export function wasTurnedAway(error: unknown): boolean {
  const status = statusOf(error) ?? 500;
  return LoadAPIKeyError.isInstance(error) || (status < 500 && status !== 408);
}

export function modelError(error: unknown, model: string): AttemptError {
  if (error instanceof AttemptError) return error;
  const status = statusOf(error);
  const { isRetryable, cause } = (error ?? {}) as Reported;
  const call = [error, cause].find(APICallError.isInstance);
  // An error inside a stream has no reply of its own, and is itself the body.
  const data = jsonIn(call?.responseBody ?? "") ?? error;
  const reply = { status: status ?? 0, headers: new Headers(call?.responseHeaders), data };
  const isRateLimit = status === 403 && isTransient(reply);
  if (status === 403 && moderated.test(wordsOf(error)))
    return attemptError(
      "model_refused",
      `The provider of ${model} flagged the prompt, and refused it.`,
    );
  // A provider's message about a key may quote the key, so it is left out. A binding has no key.
  const denied = (status === 401 || status === 403) && !call?.url.startsWith("workers-ai:binding");
  if ((denied && !isRateLimit) || LoadAPIKeyError.isInstance(error)) {
    return attemptError(
      "model_auth",
      `${model} has no API key, or its provider refused it${status ? ` (${status})` : ""}.`,
    );
  }
  const summary = `${model} ${status ? `gave ${status}` : "failed"}`;
  const transient =
    isRateLimit || (status !== undefined && (isRetryable ?? isTransient(reply)) === true);
  const misused = misuses.some((kind) => kind.isInstance(error));
  const verdict =
    status === 413 || (!transient && overlong.test(wordsOf(error)))
      ? { code: "prompt_too_long", retry: false }
      : {
          code: "model_error",
          retry: transient || (status === undefined && !misused),
          retryAfterMs: statedDelayMs(reply),
        };
  const message = `${summary}: ${messageOf(error)}`;
  return new QuotingError({ ...verdict, message, unknown: false }, summary, data);
}
