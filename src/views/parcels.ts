import { levelOf, placeOf } from "../core/people/chain.ts";
import { channelOf } from "../core/people/errands.ts";
import type { Thread } from "../core/thread.ts";
import type { Errand, Failure } from "../core/visit.ts";
import { findApproval, waitId } from "../core/waits.ts";
import type { Json } from "../graph/json.ts";
import { iso } from "../text.ts";
import { type ApprovalView, viewAt } from "./approval.ts";
import { scrubOf, shownFailure } from "./mask.ts";

export interface Notice {
  /** The address to send to: a person's own, or the place where a step posts. */
  to: string;
  /** Those who may decide, and are told by this. */
  people: string[];
  reminder: boolean;
  request: ApprovalView;
}

export interface News {
  id: string;
  graph: string;
  version: string;
  status: "completed" | "failed" | "cancelled" | "held";
  verdict: string | null;
  error: Failure | null;
  /** The thread that it is a fork of. */
  parent?: string;
  /** The thread that took over its key, if that is why it was cancelled. */
  successor?: string;
}

export type Parcel =
  | { kind: "notice"; notice: Notice }
  /** Each message sent on this channel, by the reference that sending it gave. */
  | { kind: "update"; messages: { ref: Json; notice: Notice }[] }
  | { kind: "news"; at: string; news: News };

/** What an errand has to say as things stand now, if anything still. */
export function parcelOf(thread: Thread, channel: string, errand: Errand): Parcel | undefined {
  if (errand.kind === "news") {
    const { status, verdict = null, error = null } = errand;
    const news = {
      id: thread.id,
      graph: thread.live.graph.document.id,
      version: thread.version,
      status,
      verdict,
      error: error && shownFailure(scrubOf(thread), error),
      parent: thread.parent?.id,
      successor: status === "cancelled" ? thread.successor : undefined,
    };
    return { kind: "news", at: iso(errand.at), news };
  }
  const found = findApproval(thread, waitId(thread, { id: errand.wait }));
  const noticeAt = (to: string, level: number): Notice => ({
    to,
    people: (found.visit.people[level] ?? []).filter(
      (person) => placeOf(levelOf(found.node, level), person) === to,
    ),
    reminder: errand.kind === "remind",
    request: viewAt(thread, found, level),
  });
  if (errand.kind !== "update") {
    const { level, yes } = found.visit;
    if (!found.flow || level !== errand.level || yes.includes(errand.place)) return undefined;
    const notice = noticeAt(errand.place, level);
    const people = notice.people.filter((person) => !yes.includes(person));
    return { kind: "notice", notice: { ...notice, people } };
  }
  const messages = (thread.deliveries[errand.wait] ?? []).flatMap(({ place, level, ref }) =>
    ref === undefined || channelOf(place) !== channel
      ? []
      : { ref, notice: noticeAt(place, level) },
  );
  return messages.length > 0 ? { kind: "update", messages } : undefined;
}
