// How long a service asks its caller to wait. HTTP has one header for that, and services have many more.
import { type Duration, millis } from "../base/duration.ts";
import { isObject, type JsonObject } from "../base/json.ts";

/** An HTTP reply. `data` is its body, if that was read and is JSON. */
export interface Reply {
  status: number;
  headers: Headers;
  data?: unknown;
}

/** One of the rate limits that a reply describes. */
interface Quota {
  name: string;
  remaining: string | undefined;
  reset: string | undefined;
}

/** A number this large is a Unix time and not a delay. Both bounds are in September 2001. */
const UNIX_SECONDS = 1e9;
const UNIX_MS = 1e12;

const DECIMAL = /^\d+(\.\d+)?$/;
/** A duration as Go and protobuf write it, such as `6m0s` or `1.5s`. */
const DURATION = /^(\d+(\.\d+)?(ms|s|m|h))+$/;

const isDelay = (ms: number): boolean => ms > 0 && Number.isFinite(ms);
const objectOr = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** Returns the time on the service's clock. Ours is finer, so it is used while it agrees with the `Date` header. */
function serviceTime(headers: Headers, now: number): number {
  const date = Date.parse(headers.get("date") ?? "");
  return now < date || now >= date + 1000 ? date : now;
}

/** Reads seconds, a duration, a Unix time or a date as milliseconds from `now`. Anything else is NaN. */
function msUntil(value: unknown, now: number): number {
  if (typeof value !== "string" && typeof value !== "number") return Number.NaN;
  const text = String(value);
  if (DECIMAL.test(text)) {
    const number = Number(text);
    if (number >= UNIX_MS) return number - now;
    return Math.round(number * 1000) - (number >= UNIX_SECONDS ? now : 0);
  }
  if (DURATION.test(text))
    return text.split(/(?<=[a-z])(?=\d)/).reduce((sum, part) => sum + millis(part as Duration), 0);
  // `Date.parse` finds a date in nearly any text, so only text with a time of day is given to it.
  return /\d\d:\d\d:\d\d/.test(text) ? Date.parse(text) - now : Number.NaN;
}

const asMs = (value: unknown): number =>
  typeof value === "string" || typeof value === "number" ? Number(value) : Number.NaN;

/** Returns the part of a body that describes the error. Google's streaming calls wrap it in a list. */
function errorIn(data: unknown): JsonObject {
  const body = objectOr(Array.isArray(data) ? data[0] : data);
  return { ...body, ...objectOr(body.error) };
}

/** Returns the delay that a reply asks for outright. Of several, the first below is the most exact. */
function requestedMs(headers: Headers, error: JsonObject, now: number): number | undefined {
  const details = Array.isArray(error.details) ? error.details : [];
  return [
    asMs(headers.get("retry-after-ms")), // OpenAI and Azure
    asMs(headers.get("x-ms-retry-after-ms")), // Azure
    msUntil(headers.get("retry-after"), now),
    asMs(error.retry_after_ms), // Matrix
    msUntil(error.retry_after, now), // Discord
    msUntil(objectOr(error.parameters).retry_after, now), // Telegram
    ...details.map((detail) => msUntil(objectOr(detail).retryDelay, now)), // Google
  ].find(isDelay);
}

/** Reads the IETF's `RateLimit` header: `"day";r=0;t=30, …`, or in older drafts `remaining=0, reset=30`. */
function ietfQuotas(header: string): Quota[] {
  const quotaIn = (text: string): Quota => ({
    name: "ratelimit",
    remaining: /\b(?:r|remaining)=(\d+)/.exec(text)?.[1],
    reset: /\b(?:t|reset)=([\d.]+)/.exec(text)?.[1],
  });
  return (header.includes("reset=") ? [header] : header.split(",")).map(quotaIn);
}

/**
 * Returns each rate limit that the headers describe. Most services have a pair of headers for each,
 * whose names differ by one word: `RateLimit-Reset`, `X-RateLimit-Reset`, `x-ratelimit-reset-tokens`
 * and `anthropic-ratelimit-requests-reset` all have a twin with `remaining`.
 */
function quotasIn(headers: Headers, error: JsonObject): Quota[] {
  const values = new Map(headers);
  // OpenRouter puts its headers into the body.
  for (const [name, value] of Object.entries(objectOr(objectOr(error.metadata).headers)))
    if (typeof value !== "object") values.set(name.toLowerCase(), String(value));
  const pairs = [...values]
    // Discord gives each reset as a time and, under `-after`, as a delay, which needs no clock.
    .filter(([name]) => /rate-?limit-(\w+-){0,2}reset/.test(name) && !values.has(`${name}-after`))
    .map(([name, reset]) => {
      const remaining = values.get(name.replace(/reset(-after)?/, "remaining"));
      return { name, remaining, reset };
    });
  return [...pairs, ...ietfQuotas(values.get("ratelimit") ?? "")];
}

/** Returns the limits that turned the request away. Many services describe their limits on every reply. */
function exceeded(status: number, quotas: Quota[]): Quota[] {
  // GitHub throttles with a 403 too, and some gateways with a 503.
  if (![403, 429, 503].includes(status)) return [];
  const spent = quotas.filter(({ remaining }) => Number.parseFloat(remaining ?? "") <= 0);
  if (spent.length > 0 || status !== 429) return spent;
  // A request can need more tokens than are left, but never more requests.
  return quotas.filter(({ name, remaining }) => remaining === undefined || name.includes("tokens"));
}

/**
 * Returns how many milliseconds a failed reply asks its caller to wait. A delay that is zero, past or
 * unreadable is none. The caller bounds a long one.
 */
export function statedDelayMs(reply: Reply, now: number = Date.now()): number | undefined {
  const { status, headers } = reply;
  const error = errorIn(reply.data);
  const time = serviceTime(headers, now);
  const delayMs =
    requestedMs(headers, error, time) ??
    exceeded(status, quotasIn(headers, error))
      .map(({ reset }) => msUntil(reset, time))
      .filter(isDelay)
      .reduce((latest, ms) => Math.max(latest, ms), 0);
  return Math.ceil(delayMs) || undefined;
}

/** True if another attempt may get a better reply. A 403 that states a delay is a rate limit, as at GitHub. */
export function isTransient(reply: Reply): boolean {
  const { status } = reply;
  if (status === 403) return statedDelayMs(reply) !== undefined;
  return status === 408 || status === 429 || status >= 500;
}
