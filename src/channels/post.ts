import { messageOf } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { type AttemptError, attemptError } from "../runtime/handler.ts";
import { userAgent } from "../runtime/handlers/hosts.ts";
import { bytesOf, decoded, jsonIn } from "../runtime/handlers/reply.ts";
import { type Reply, statedDelayMs } from "../runtime/stated-delay.ts";

/** The least wait after a rate limit that states none. */
const THROTTLE_MS = 1000;

/** Makes the failure of a send that a rate limit turned away. */
export const throttled = (message: string, reply?: Reply): AttemptError =>
  attemptError("undeliverable", message, {
    retry: true,
    retryAfterMs: (reply && statedDelayMs(reply)) ?? THROTTLE_MS,
  });

/** Makes the failure of any other send. It is permanent unless `retry` is set, and has any delay that `reply` states. */
export const undeliverable = (message: string, retry = false, reply?: Reply): AttemptError =>
  attemptError("undeliverable", message, {
    retry,
    retryAfterMs: reply && statedDelayMs(reply),
  });

/** Posts JSON and follows no redirect, which would take the headers elsewhere. */
export const postJson = (
  url: string,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal,
): Promise<Response> =>
  fetch(url, {
    method: "POST",
    headers: { ...userAgent, "content-type": "application/json; charset=utf-8", ...headers },
    body,
    redirect: "manual",
    signal,
  });

/** Reads a reply to its end. It has no `data` if its body is cut short, too large or not JSON. */
export async function readReply(response: Response): Promise<Reply & { ok: boolean }> {
  const { ok, status, headers } = response;
  const bytes = await bytesOf(response).catch(() => new Uint8Array());
  return { ok, status, headers, data: jsonIn(decoded(bytes, headers, () => true).text) };
}

/** Posts JSON to a service's API. A reply that is dropped or cannot be read is thrown, to be tried again. */
export async function post(
  service: string,
  url: string,
  headers: Record<string, string>,
  body: object,
  signal: AbortSignal,
): Promise<{ reply: Reply & { ok: boolean }; result: JsonObject }> {
  const response = await postJson(url, headers, JSON.stringify(body), signal).catch(
    (error: unknown) => {
      throw undeliverable(`${service} could not be reached: ${messageOf(error)}`, true);
    },
  );
  const reply = await readReply(response);
  const result = reply.data;
  if (reply.ok && !isObject(result))
    throw undeliverable(`${service} gave ${reply.status}.`, true, reply);
  return { reply, result: isObject(result) ? result : {} };
}
