// When to try something again. Each delay has jitter, so that threads which were turned away together
// do not come back together. The jitter comes from a key, so the same attempt always gets the same delay.

import { type Json, sha256 } from "../base/json.ts";
import { limits } from "../base/limits.ts";
import type { Message, OutboxFact } from "./outbox.ts";
import type { Failure } from "./visit.ts";

/** What is known of an attempt that failed, whether it was a handler's or a message's. */
export interface AttemptFailure {
  code: string;
  message: string;
  /** Whether the work may have been done all the same. */
  unknown: boolean;
  /** Whether another attempt could go better. */
  retry: boolean;
  /** How long the service has said to wait. */
  retryAfterMs?: number;
  /** Asks to run again at once, at no cost in attempts, and be shown this. The handler bounds how often. */
  repair?: Json;
}

/** Gives a number from 0 to 1 for a key. With 0, a delay is exactly as declared or stated. */
export type Jitter = (key: string) => number;

/** The jitter of a deployment. It looks random, and depends on the key alone. */
export const hashJitter: Jitter = (key) => Number.parseInt(sha256(key).slice(0, 8), 16) / 2 ** 32;

/** From three quarters of `ms` up to all of it. */
export const jittered = (jitter: number, ms: number): number =>
  Math.ceil(Math.max(1, ms * (1 - jitter / 4)));

/** The gap before the next look at something that has gone on for `ageMs`. It needs no count, which an eviction would lose. */
export const gapMs = (ageMs: number, leastMs = 1000, mostMs: number = limits.retryGapMs): number =>
  Math.min(Math.max(ageMs / 2, leastMs), mostMs);

/** At least the delay that a service has stated. The longer the throttling has lasted, the wider the attempts are spread. */
export function throttledMs(jitter: number, statedMs: number, ageMs: number): number {
  const spreadMs = Math.max(statedMs / 4, gapMs(2 * ageMs, 1000, 60_000));
  return Math.ceil(Math.min(statedMs + jitter * spreadMs, limits.backoffMs));
}

/** Fewer attempts than this would not tell an outage from a message that had only waited its turn. */
const LEAST_ATTEMPTS = 3;

/**
 * The outbox's one retry policy: what becomes of a message whose attempt has failed. It is tried for
 * `patienceMs` from when it was queued, and for longer if its service has asked it to wait.
 */
export function afterFailure<Payload>(
  { id, queuedAt, failingSince, attempts = 0, throttled }: Message<Payload>,
  { code, message, retry, retryAfterMs = 0 }: AttemptFailure,
  { jitter, now, patienceMs }: { jitter: number; now: number; patienceMs: number },
): OutboxFact<Payload> {
  const failure: Failure = { code, message: message.slice(0, limits.messageLength) };
  const isThrottled = retryAfterMs > 0;
  const limitMs = throttled || isThrottled ? Math.max(patienceMs, limits.keyMs) : patienceMs;
  const isOut = now - queuedAt >= limitMs && attempts + 1 >= LEAST_ATTEMPTS;
  if (!retry || isOut) {
    const pausedUntil = isThrottled ? now + throttledMs(jitter, retryAfterMs, 0) : undefined;
    return { type: "undeliverable", message: id, failure, pausedUntil };
  }
  const ageMs = now - (failingSince ?? now);
  const backoffMs = jittered(jitter, gapMs(ageMs));
  if (!isThrottled) return { type: "postponed", message: id, failure, retryAt: now + backoffMs };
  // A throttle that has lasted for hours is not asked every minute.
  const delayMs = Math.max(throttledMs(jitter, retryAfterMs, ageMs), backoffMs / 4);
  return {
    type: "postponed",
    message: id,
    failure,
    retryAt: now + Math.ceil(delayMs),
    throttled: true,
  };
}
