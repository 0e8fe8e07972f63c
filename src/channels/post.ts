import { messageOf } from "../errors.ts";
import { isObject, type JsonObject } from "../graph/json.ts";
import { type FaultError, fault, retryAfterMs } from "../runtime/handler.ts";
import { userAgent } from "../runtime/handlers/hosts.ts";

/** A lasting fault, unless `retry` says otherwise. */
export const undeliverable = (message: string, retry = false, reply?: Response): FaultError =>
  fault("undeliverable", message, {
    retry,
    retryAfterMs: retryAfterMs(reply?.headers.get("retry-after")),
  });

/** Follows no redirect, which would take the headers elsewhere. */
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

/** Posts JSON to a service's API. A reply that is dropped or cannot be read is thrown, to be tried again. */
export async function post(
  service: string,
  url: string,
  headers: Record<string, string>,
  body: object,
  signal: AbortSignal,
): Promise<{ reply: Response; result: JsonObject }> {
  const reply = await postJson(url, headers, JSON.stringify(body), signal).catch(
    (error: unknown) => {
      throw undeliverable(`${service} could not be reached: ${messageOf(error)}`, true);
    },
  );
  const result: unknown = await reply.json().catch(() => undefined);
  if (reply.ok && !isObject(result))
    throw undeliverable(`${service} gave ${reply.status}.`, true, reply);
  return { reply, result: isObject(result) ? result : {} };
}
