// The escalation chain, which approvals and questions share: who is asked, until when, and who next.

import { EdgeweaveError } from "../../errors.ts";
import type { PeopleNode } from "../../graph/document.ts";
import { after } from "../../graph/duration.ts";
import { describe, type Json } from "../../graph/json.ts";
import type { AskStep } from "../../graph/kinds/people.ts";
import { addressSchema } from "../../graph/names.ts";
import type { View } from "../../graph/path.ts";
import { resolve, titleOf } from "../../graph/values.ts";
import { limits } from "../../limits.ts";
import type { Flow } from "../flow.ts";
import { reserve, viewOf } from "../state.ts";
import { callerOf } from "../tool-calls.ts";
import type { Turn } from "../turn.ts";
import type { ApprovalVisit } from "../visit.ts";
import { channelOf, queue, refresh } from "./errands.ts";

type Timing = Pick<ApprovalVisit, "level" | "deadline" | "wakeAt">;

export const requestOf = (flow: Flow): ApprovalVisit => flow.visit as ApprovalVisit;
export const levelOf = (node: PeopleNode, level: number): AskStep => node.ask[level] as AskStep;
export const askedOf = ({ people, level }: ApprovalVisit): string[] => people[level] ?? [];

const unaskable = (message: string): EdgeweaveError => new EdgeweaveError("no_recipients", message);

/** A value that is absent or empty is an error: leaving it out could let the wrong people decide. */
function addressesOf(flow: Flow, written: Json, what: string): string[] {
  let count = 0;
  const found = [written].flat().flatMap((entry) => {
    const values = [resolve(entry, viewOf(flow))].flat();
    if (values.length === 0 && what === "to") throw unaskable(`A list in "to" is empty.`);
    return values.map((value) => {
      if (++count > limits.recipients)
        throw unaskable(`"${what}" has more than ${limits.recipients} people.`);
      const address = addressSchema.safeParse(value).data;
      if (address) return address;
      throw unaskable(
        `"${what}" has ${describe(value)}, which is not an address such as email:name@host.`,
      );
    });
  });
  return [...new Set(found)];
}

/** Who may decide at each step. A step that `except` leaves with too few people gets none, and is passed over. */
export function peopleOf(flow: Flow, node: PeopleNode): string[][] {
  const barred = addressesOf(flow, node.except, "except").map((address) => address.toLowerCase());
  const people = node.ask.map(({ to, need }) => {
    const named = addressesOf(flow, to, "to");
    if (named.length < need)
      throw unaskable(`${need} people must approve, but only ${named.length} can be asked.`);
    const allowed = named.filter((address) => !barred.includes(address.toLowerCase()));
    return allowed.length < need ? [] : allowed;
  });
  if (people.every((step) => step.length === 0))
    throw unaskable("Too few people are left who are not barred from deciding.");
  return people;
}

/** The first step from `from` on that has people, with its times. */
function timing(
  turn: Turn,
  node: PeopleNode,
  people: string[][],
  from: number,
): Timing | undefined {
  const level = people.findIndex((step, index) => index >= from && step.length > 0);
  if (level === -1) return undefined;
  const { within, remind } = levelOf(node, level);
  const deadline = within ? after(turn.now, within) : null;
  return {
    level,
    deadline,
    wakeAt: remind ? Math.min(after(turn.now, remind), deadline ?? Infinity) : deadline,
  };
}

/** In a tool, the model chooses which arguments to leave out, and a person must still be asked. */
export const titleIn = (flow: Flow, node: PeopleNode, view: View): string =>
  titleOf(node.title, view, callerOf(flow) && "(not given)");

/** What is put before people. */
export type Question = Pick<
  ApprovalVisit,
  "title" | "payload" | "shown" | "context" | "whyAsked" | "hash" | "values" | "edits"
>;

/** Begins the visit at the first step that has people. Nobody is told yet. */
export function beginRequest(
  turn: Turn,
  flow: Flow,
  node: PeopleNode,
  people: string[][],
  question: Question,
): void {
  const first = timing(turn, node, people, 0) ?? { level: 0, deadline: null };
  reserve(turn, { ...question, people });
  turn.begin(flow, { kind: "approval", ...question, people, ...first, yes: [], votes: [] });
}

/**
 * Where a person is told: at their own address, or with the others of their channel at the step's
 * `post`. A shared mailbox only gets a copy, since an email is answered by a link of one's own.
 */
export const placeOf = ({ post }: AskStep, person: string): string =>
  post && channelOf(post) !== "email" && channelOf(post) === channelOf(person) ? post : person;

/** Sends a notice to those of the present step who have not said yes. */
export function notify(turn: Turn, flow: Flow, node: PeopleNode, kind: "ask" | "remind"): void {
  const visit = requestOf(flow);
  const { id: wait, level, yes } = visit;
  const step = levelOf(node, level);
  const places = askedOf(visit).flatMap((person) =>
    yes.includes(person) ? [] : placeOf(step, person),
  );
  for (const place of new Set([...places, ...(step.post ? [step.post] : [])])) {
    queue(turn, channelOf(place), { kind, wait, flow: flow.id, level, place });
  }
}

export function escalate(turn: Turn, flow: Flow, node: PeopleNode): boolean {
  const { id, people, level } = requestOf(flow);
  const next = timing(turn, node, people, level + 1);
  if (!next) return false;
  turn.change(flow, "escalated", { ...next, yes: [] });
  refresh(turn, id);
  notify(turn, flow, node, "ask");
  return true;
}

/** Reminds or escalates. Says whether the last step's time has run out instead. */
export function hasExpired(turn: Turn, flow: Flow, node: PeopleNode): boolean {
  const { deadline } = requestOf(flow);
  if (deadline !== null && turn.now >= deadline) return !escalate(turn, flow, node);
  turn.change(flow, "reminded", { wakeAt: deadline });
  notify(turn, flow, node, "remind");
  return false;
}

/** Moves on when too few of the step's people could be reached. The last step stays open, for a link or the API. */
export function passUnreached(turn: Turn, flow: Flow, node: PeopleNode): void {
  const visit = requestOf(flow);
  const step = levelOf(node, visit.level);
  const sent = turn.thread.deliveries[visit.id]?.filter(({ level }) => level === visit.level) ?? [];
  const reached = askedOf(visit).filter((person) => {
    const tries = sent.filter(({ place }) => place === placeOf(step, person));
    return (
      visit.yes.includes(person) || tries.length === 0 || tries.some(({ failure }) => !failure)
    );
  });
  if (reached.length < step.need) escalate(turn, flow, node);
}

/** Why the people of the step `level` can no longer decide, where nobody did. */
export function lapseOf(
  visit: ApprovalVisit,
  level: number,
): "escalated" | "expired" | "withdrawn" | undefined {
  if (level < visit.level) return "escalated";
  if (visit.outcome === "expired") return "expired";
  return visit.phase === "over" && !visit.outcome ? "withdrawn" : undefined;
}

export const lapses = {
  escalated: "It has gone to someone else.",
  expired: "The time to answer ran out.",
  withdrawn: "It was withdrawn.",
};

/** Throws unless `by` is among the people whose turn it is, or was when it was decided. */
export function checkAsked(visit: ApprovalVisit, by: string): void {
  const level = visit.people.slice(0, visit.level + 1).findLastIndex((step) => step.includes(by));
  if (level === -1) throw new EdgeweaveError("not_asked", `${by} was not asked.`);
  const lapse = lapseOf(visit, level);
  if (lapse) throw new EdgeweaveError("approval_closed", lapses[lapse]);
}

export function alreadyDecided({ outcome, votes }: ApprovalVisit): EdgeweaveError {
  return new EdgeweaveError(
    "already_decided",
    `It was already ${outcome} by ${votes.at(-1)?.by ?? "its rule"}.`,
  );
}
