// What the outbox promises: nothing is lost in silence, and no service is pestered.
import { MINUTE } from "../faults.ts";
import { EPOCH } from "../simulation.ts";
import type { Delivery } from "../witness.ts";
import type { Case, Checker } from "./case.ts";

/** A write every second would make 600 in this window, and a back-off makes about 20 for each change. */
const KV_WINDOW = { ms: 10 * MINUTE, mostWrites: 150 };

const statusIn = ({ outgoing }: Delivery): string | undefined =>
  outgoing.kind === "news" ? outgoing.news.status : undefined;

function destinationOf({ service, outgoing }: Delivery): string | undefined {
  if (outgoing.kind === "news") return service;
  return (outgoing.kind === "notice" ? outgoing : outgoing.messages[0])?.notice.to;
}

const countMessages = (deliveries: Delivery[]): number =>
  new Set(deliveries.map(({ key }) => key)).size;

/** How many messages with this status the webhook has taken, or the thread lists as undelivered. */
function accountedFor({ observed, view }: Case, status: string): number {
  const taken = observed.deliveries.filter((one) => one.isTaken && statusIn(one) === status);
  const listed = view.undelivered.filter(({ about }) => about === `thread.${status}`);
  return countMessages(taken) + listed.length;
}

function* requestsTold({ observed, view }: Case): Iterable<string> {
  const notices = observed.deliveries.flatMap(({ isTaken, outgoing }) =>
    isTaken && outgoing.kind === "notice" ? outgoing.notice : [],
  );
  for (const wait of view.waits) {
    if (!("to" in wait)) continue;
    for (const person of wait.to.filter((one) => !wait.approvedBy.includes(one))) {
      const isTold = notices.some(({ request, to }) => request.id === wait.id && to === person);
      const isListed = [view, wait].every(({ undelivered }) =>
        undelivered.some(({ to }) => to === person),
      );
      if (!isTold && !isListed)
        yield `${person} was not told of ${wait.id}, and that is not listed.`;
    }
  }
}

function* newsTold(thread: Case): Iterable<string> {
  const { ends, holds } = thread.statuses;
  const events = [...ends, ...Array<string>(holds.least).fill("held")];
  for (const [status, { length }] of Map.groupBy(events, (status) => status)) {
    const count = accountedFor(thread, status);
    if (count < length) yield `It was ${status} ${length} times, and ${count} are told or listed.`;
  }
}

/** Each open request, each end and each hold is told, or else listed as undelivered. A deletion by request drops the outbox. */
export const told: Checker = function* (thread) {
  if (thread.observed.asked("delete").length > 0 && thread.deletedAt !== undefined) return;
  yield* requestsTold(thread);
  if (thread.announces) yield* newsTold(thread);
};

/** A resend after the last outage leaves nothing listed, so that `told` then demands a delivery. */
export const resend: Checker = ({ observed, view }) =>
  observed.wasResentAtLast
    ? view.undelivered.map(
        ({ about, to }) => `The ${about} to ${to} is undelivered after a resend.`,
      )
    : [];

/** One hold is announced once, however many calls it holds. */
export const holds: Checker = function* ({ observed, statuses }) {
  const count = countMessages(observed.deliveries.filter((one) => statusIn(one) === "held"));
  if (count > statuses.holds.most)
    yield `It became held ${statuses.holds.most} times, and announced that ${count} times.`;
};

/** No service is tried sooner than the delay that it stated, unless a reset kept that from being stored. */
export const throttle: Checker = function* ({ observed, resets, lagMs }) {
  for (const [service, attempts] of Map.groupBy(observed.deliveries, ({ service }) => service))
    for (const [index, { at, throttled }] of attempts.entries()) {
      if (!throttled || resets.some((reset) => reset >= at && reset <= throttled.at)) continue;
      const gapMs = (attempts[index + 1]?.at ?? Infinity) - throttled.at;
      if (gapMs + lagMs < throttled.delayMs)
        yield `At ${throttled.at - EPOCH}, ${service} asked for ${throttled.delayMs} ms, and was tried after ${gapMs} ms.`;
    }
};

/**
 * A message holds back the later ones to its destination, so none is tried again after another
 * has been, and the webhook hears of events in their order. Only a resend puts a message further back,
 * and a notice that is listed as undelivered holds back no other while it is still tried.
 */
export const order: Checker = function* ({ observed, lagMs, statuses }) {
  const resentFrom = observed.asked("resend")[0]?.sent ?? Infinity;
  const ordered = observed.deliveries.filter(
    ({ order, key, outgoing }) =>
      order < resentFrom && (outgoing.kind === "news" || !statuses.listed.has(key)),
  );
  for (const [to, attempts] of Map.groupBy(ordered, destinationOf)) {
    const keys = attempts.map(({ key }) => key).filter((key, index, all) => key !== all[index - 1]);
    if (new Set(keys).size < keys.length) yield `A message to ${to} overtook one that was failing.`;
  }
  const times = ordered.flatMap(({ outgoing }) =>
    outgoing.kind === "news" ? Date.parse(outgoing.at) : [],
  );
  if (times.some((time, index) => time + lagMs < (times[index - 1] ?? 0)))
    yield "The webhook heard of an event after a later one.";
};

/** A KV whose writes fail is tried less and less often. */
export function backoff(failedWrites: number[]): string[] {
  const { ms, mostWrites } = KV_WINDOW;
  const isSteady = failedWrites.some(
    (at, index) => (failedWrites[index + mostWrites] ?? Infinity) - at < ms,
  );
  return isSteady ? [`A failing KV was tried over ${mostWrites} times in ${ms} ms.`] : [];
}
