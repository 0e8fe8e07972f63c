// Messages that a thread owes the world: notices to people, and the outgoing webhook. Each channel
// has a courier, a flow outside the tree that takes one errand at a time. An errand is a call like
// any other, so it is stored before it leaves, retried, and taken up again after a crash.
import type { Duration } from "../../graph/duration.ts";
import type { CallNode } from "../../graph/traits.ts";
import type { Flow } from "../flow.ts";
import type { Turn } from "../turn.ts";
import type { CallVisit, Errand } from "../visit.ts";

/** The channel of the outgoing webhook. No address can have it. */
const WEBHOOK = "_webhook";

const policy = (attempts: number, delay: Duration): CallNode => ({
  kind: "task",
  handler: "",
  with: {},
  writes: [],
  exits: [],
  timeout: "30s",
  retry: { attempts, delay, factor: 3 },
});

/** A notice is tried for about half an hour before the chain moves on, and a webhook for about three days. */
const policies = { notice: policy(8, "2s"), webhook: policy(12, "5s") };

export const policyOf = ({ channel }: Flow): CallNode =>
  channel === WEBHOOK ? policies.webhook : policies.notice;

export const channelOf = (address: string): string => address.slice(0, address.indexOf(":"));

export function queue(turn: Turn, channel: string, errand: Errand): void {
  turn.emit({ type: "queued", channel, errand });
}

export const isSooner = (one: CallVisit, other: CallVisit): boolean =>
  (one.wakeAt as number) < (other.wakeAt as number);

/** A notice that is between attempts makes way for the others. The webhook's messages keep their order. */
export function dispatch(turn: Turn, courier: Flow): void {
  const { id: flow, errands = [], deferred: [next] = [], channel } = courier;
  const visit = courier.visit as CallVisit | undefined;
  if (!visit) {
    if (errands.length > 0) turn.begin(courier, { kind: "call" });
    else if (next) turn.emit({ type: "recalled", flow });
  } else if (visit.phase === "backoff" && !visit.throttled && channel !== WEBHOOK) {
    if (errands.length > 0 || (next && isSooner(next, visit)))
      turn.emit({ type: "deferred", flow });
  }
}

/** Tells the outgoing webhook, if the deployment has one. */
export function announce(
  turn: Turn,
  news: Omit<Extract<Errand, { kind: "news" }>, "kind" | "at">,
): void {
  if (turn.announces) queue(turn, WEBHOOK, { kind: "news", at: turn.now, ...news });
}

/** Brings the messages already sent about a wait up to date, on each channel that may have one to change. */
export function refresh(turn: Turn, wait: number): void {
  const sent = turn.thread.deliveries[wait] ?? [];
  for (const [channel, courier] of turn.thread.live.couriers) {
    // A notice that is between attempts may no longer be wanted, and would hold up the ones that are.
    const { visit } = courier;
    const errand = visit?.kind === "call" && visit.phase === "backoff" ? visit.errand : undefined;
    if (errand && "place" in errand && errand.wait === wait)
      turn.change(courier, "released", { phase: "ready", wakeAt: null });
    const busy = courier.visit !== undefined || (courier.errands?.length ?? 0) > 0;
    const changeable = sent.some(
      ({ place, ref }) => ref !== undefined && channelOf(place) === channel,
    );
    if (channel !== WEBHOOK && (busy || changeable)) queue(turn, channel, { kind: "update", wait });
  }
}
