import { describe, expect, test } from "vitest";
import { limits } from "../../src/base/limits.ts";
import { afterFailure } from "../../src/core/backoff.ts";
import { Outbox } from "../../src/core/outbox.ts";

const failure = { code: "down", message: "Down." };
const queued = (to, slot?) => ({ type: "queued", to, slot, payload: null });
const postponed = (message, retryAt, throttled?) => ({
  type: "postponed",
  message,
  failure,
  retryAt,
  throttled,
});
const undeliverable = (message, retryAt?) => ({ type: "undeliverable", message, failure, retryAt });
const requeued = (message) => ({ type: "requeued", message });

/** Delivers all that a service is due, and gives each as `id@time`. */
function drained(outbox, service) {
  const sent = [];
  for (let next = outbox.next(service); next; next = outbox.next(service)) {
    sent.push(`${next.message.id}@${next.at}`);
    outbox.apply({ type: "delivered", message: next.message.id }, 0);
  }
  return sent.join(" ");
}

const [a, b] = [queued("sms:a"), queued("sms:b")];
const slotted = queued("sms:a", "slot");

test.for([
  ["messages go in the order of their queueing", [a, b, a], "1@0 2@0 3@0"],
  ["a failing one holds up only its destination", [a, a, b, postponed(1, 9)], "3@0 1@9 2@0"],
  ["a throttled one holds up its service", [a, b, postponed(1, 9, true)], "2@9 1@9"],
  ["but no other service", [queued("mail:a"), b, postponed(1, 9, true)], "2@0"],
  ["a slot keeps only its latest", [slotted, a, slotted], "2@0 3@0"],
  ["one that is given up is not sent", [a, a, undeliverable(1)], "2@0"],
  ["one that is overdue holds up none", [a, a, undeliverable(1, 9)], "2@0 1@9"],
  ["and can be postponed", [a, a, undeliverable(1, 9), postponed(1, 20)], "2@0 1@20"],
  ["a requeued one goes last", [a, a, undeliverable(1, 9), requeued(1)], "2@0 1@0"],
  ["or keeps its place, if it had one", [a, a, postponed(1, 9), requeued(1)], "1@0 2@0"],
  ["a slot drops an undelivered one too", [slotted, undeliverable(1, 9), slotted], "2@0"],
])("%s, also after a reload", ([, facts, expected]) => {
  const outbox = new Outbox();
  for (const fact of facts) outbox.apply(fact, 0);
  const reloaded = new Outbox(JSON.parse(JSON.stringify(outbox)));
  expect([drained(outbox, "sms"), drained(reloaded, "sms")]).toEqual([expected, expected]);
});

describe("a message that keeps failing", () => {
  const [MINUTE, HOUR] = [60_000, 3_600_000];

  /** Fails it at each time that it is due, for ten days at most. Gives those times, and when it was listed. */
  function failing(patience, more = {}, jitter = 0) {
    const outbox = new Outbox();
    outbox.apply(a, 0);
    const [times, what] = [[], { ...failure, retry: true, ...more }];
    let listedAt: number | undefined;
    for (let next = outbox.next("sms"); next?.at < 240 * HOUR; next = outbox.next("sms")) {
      const now = next.at;
      times.push(now);
      outbox.apply(afterFailure(next.message, what, patience, { jitter, now }), now);
      if (outbox.undelivered.size > 0) listedAt ??= now;
    }
    const gaps = times.slice(1).map((time, index) => time - times[index]);
    return { times, gaps, listedAt };
  }
  const notice = { overdueMs: limits.noticeMs, giveUpMs: limits.deliveryMs };

  test("slows from a second to four hours, and with no bound is never given up", () => {
    const { gaps, listedAt } = failing({}, { retry: false });
    expect(gaps.slice(0, 5)).toEqual([1000, 1000, 1000, 1500, 2250]);
    expect([gaps.at(-1), listedAt]).toEqual([4 * HOUR, undefined]);
  });

  test("comes back at three quarters of each gap at the soonest", () => {
    const { gaps } = failing({}, {}, 1);
    expect([gaps[0], gaps.at(-1)]).toEqual([750, 3 * HOUR]);
  });

  test("is listed after half an hour, and given up after three days", () => {
    const { times, listedAt } = failing(notice);
    expect(listedAt).toBe(times.find((time) => time >= 30 * MINUTE));
    expect(times.filter((time) => time >= 72 * HOUR)).toHaveLength(1);
  });

  test("is listed after a day if it is throttled, and is never early", () => {
    const { times, gaps, listedAt } = failing(notice, { retryAfterMs: 5000 }, 0.5);
    expect(listedAt).toBe(times.find((time) => time >= 24 * HOUR));
    expect(Math.min(...gaps)).toBeGreaterThan(5000);
    expect(times.length).toBeLessThan(150);
  });

  test("is given up at once if it is refused", () => {
    expect(failing(notice, { retry: false })).toMatchObject({ times: [0], listedAt: 0 });
  });
});
