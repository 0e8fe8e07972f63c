// One HTTP request to an allowed host. The care goes into one question: could it have had its effect?

import { Buffer } from "node:buffer";
import * as z from "zod";
import { messageOf } from "../../errors.ts";
import { withoutSecrets } from "../../graph/hiding.ts";
import { problemsOf } from "../../graph/issues.ts";
import { isObject, type Json } from "../../graph/json.ts";
import { limits, mebibytes } from "../../limits.ts";
import { clipped } from "../../text.ts";
import { type Context, FaultError, fault, isPassing, retryAfterMs, type Site } from "../handler.ts";
import { isLocal } from "../settings.ts";
import { encoded } from "./body.ts";
import { isAllowed, secretFor, userAgent } from "./hosts.ts";

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const secretRef = z.strictObject({ $secret: z.string(), prefix: z.string().default("") });
const requestSchema = z.strictObject({
  url: z.string().refine((url) => URL.canParse(url), "not a URL"),
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]))
    .optional(),
  query: z.record(z.string(), z.union([scalar, z.array(scalar)])).default({}),
  headers: z.record(z.string(), z.union([scalar, secretRef])).default({}),
  body: z.custom<Json>().optional(),
});

/** One request, and the redirects that follow from it. */
class Exchange {
  readonly #context: Context;
  readonly #headers = new Headers(userAgent);
  readonly #secrets = new Map<string, z.output<typeof secretRef>>();
  readonly #revealed = new Set<string>();
  readonly #isEffect: boolean;
  #url: URL;
  #method: string;
  #body: string | undefined;

  constructor(input: Json, context: Context, site?: Site) {
    const parsed = requestSchema.safeParse(input);
    if (!parsed.success) throw new Error(problemsOf(parsed.error.issues)[0]?.message);
    const { url, method, query, headers, body } = parsed.data;
    this.#context = context;
    this.#url = new URL(url);
    this.#method = method ?? (body === undefined ? "GET" : "POST");
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values].flat()) this.#url.searchParams.append(name, value);
    }
    const template = site?.call.with;
    const written = isObject(template) && isObject(template.headers) ? template.headers : {};
    for (const [name, value] of Object.entries(headers)) {
      const original = written[name];
      if (typeof value === "string") this.#headers.set(name, value);
      // Only the document names secrets. The same shape in state is only data.
      else if (isObject(original) && original.$secret === value.$secret)
        this.#secrets.set(name, value);
      else throw new Error(`headers.${name} is not text`);
    }
    this.#isEffect = site?.node.kind === "effect";
    if (this.#isEffect) this.#headers.set("idempotency-key", context.key);
    if (body === undefined) return;
    if (this.#method === "GET" || this.#method === "HEAD")
      throw new Error(`${this.#method} takes no body`);
    if (!this.#headers.has("content-type")) this.#headers.set("content-type", "application/json");
    this.#body = encoded(body, this.#headers.get("content-type") as string);
  }

  /** A receiver answers 409 to a key that it is still at work on, which only a repeat can meet. */
  isAtWork(status: number): boolean {
    return status === 409 && this.#isEffect && this.#context.attempt > 1;
  }

  /** The query may hold anything, so messages leave it out. */
  get subject(): string {
    return `${this.#method} ${this.#url.origin}${this.#url.pathname}`;
  }

  /** A server may echo a secret, and what it sends is stored. */
  masked(text: string): string {
    return withoutSecrets(text, [...this.#revealed]);
  }

  #fetch(first: boolean): Promise<Response> {
    const { env, signal } = this.#context;
    if (!isAllowed(env, this.#url)) {
      throw fault(
        "host_not_allowed",
        `${this.#url.host || this.#url.protocol} is not in EDGEWEAVE_ALLOW_HOSTS. If it is meant to be reached, add it there, in ${isLocal(env) ? ".dev.vars" : "the [vars] of wrangler.toml"}.`,
      );
    }
    const headers = new Headers(this.#headers);
    for (const [name, { $secret, prefix }] of this.#secrets) {
      const value = secretFor(env, $secret, this.#url);
      if (value === undefined && !first) continue;
      if (value === undefined) {
        throw fault(
          "secret_not_allowed",
          `${$secret} is unset, or EDGEWEAVE_SECRET_HOSTS does not tie it to ${this.#url.host} over https.`,
        );
      }
      this.#revealed.add(value);
      headers.set(name, prefix + value);
    }
    return fetch(this.#url, {
      method: this.#method,
      headers,
      body: this.#body,
      redirect: "manual",
      signal,
    });
  }

  /** `accepted`: a server took the request and pointed to its result, so no later refusal unsays it. */
  async send(): Promise<{ reply: Response; accepted: boolean }> {
    let accepted = false;
    for (let hop = 0; hop <= limits.redirects; hop++) {
      let reply: Response;
      try {
        reply = await this.#fetch(hop === 0);
      } catch (error) {
        // Workers refuse this before it leaves. The next attempt may come in an alarm with a new allowance.
        if (/^too many subrequests/i.test(messageOf(error)))
          throw fault("http_error", messageOf(error), { unknown: accepted, retry: true });
        throw error instanceof FaultError
          ? new FaultError({ ...error.fault, unknown: accepted })
          : error;
      }
      const location = reply.headers.get("location");
      if (![301, 302, 303, 307, 308].includes(reply.status) || location === null)
        return { reply, accepted };
      await reply.body?.cancel();
      const next = new URL(location, this.#url);
      if (reply.status < 307 && this.#method !== "GET" && this.#method !== "HEAD") {
        // A GET of the same address would succeed with nothing done, and look like the real thing.
        if (reply.status !== 303 && this.#isEffect)
          throw fault(
            "http_error",
            `${this.subject} gave ${reply.status}. Use the address that it moved to.`,
            { unknown: true },
          );
        [this.#method, this.#body, accepted] = ["GET", undefined, true];
      }
      if (next.origin !== this.#url.origin)
        for (const name of ["authorization", "cookie"]) this.#headers.delete(name);
      this.#url = next;
    }
    throw fault("http_error", `${this.subject} redirects more than ${limits.redirects} times.`, {
      unknown: accepted,
    });
  }
}

async function textOf(reply: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of reply.body ?? []) {
    bytes += chunk.length;
    if (bytes > limits.resultBytes)
      throw fault("too_large", `The reply is over ${mebibytes(limits.resultBytes)}.`, {
        unknown: true,
      });
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

async function replyText(exchange: Exchange): Promise<string> {
  const { reply, accepted } = await exchange.send();
  if (reply.ok) return exchange.masked(await textOf(reply));
  const { status, headers } = reply;
  const text = clipped(exchange.masked(await textOf(reply).catch(() => "")), 300);
  const isBusy = exchange.isAtWork(status);
  throw fault("http_error", `${exchange.subject} gave ${status}${text ? `: ${text}` : "."}`, {
    unknown: accepted || isBusy || status >= 500,
    retry: isBusy || isPassing(status),
    retryAfterMs: retryAfterMs(headers.get("retry-after")),
  });
}

/** The text of a successful reply. Anything else is thrown as a fault that says what is known. */
export async function request(input: Json, context: Context, site?: Site): Promise<string> {
  let exchange: Exchange;
  try {
    exchange = new Exchange(input, context, site);
  } catch (error) {
    throw fault("invalid_value", `The request is not valid: ${messageOf(error)}.`);
  }
  return replyText(exchange).catch((error: unknown) => {
    if (error instanceof FaultError)
      throw new FaultError({ ...error.fault, message: exchange.masked(error.message) });
    const message = exchange.masked(`${exchange.subject} failed: ${messageOf(error)}`);
    throw fault("http_error", message, { unknown: true, retry: true });
  });
}
