// A wait's id names its thread and its visit, and is good for no other.
import { EdgeweaveError } from "../base/errors.ts";
import type { PeopleNode } from "../graph/document.ts";
import { type Caller, isAsking, type Lane, labelOf } from "./flow.ts";
import type { ClosedRequest, Thread } from "./thread.ts";
import type { CallVisit, RequestVisit, Visit } from "./visit.ts";

const prefixOf = ({ id, nonce }: Thread): string => `${id}~${nonce.slice(0, 8)}-`;

/** Each hold of an effect has an id of its own, so that what an operator found of one attempt settles no later one. */
export const waitId = (thread: Thread, { id, sends }: Pick<CallVisit, "id" | "sends">): string =>
  prefixOf(thread) + id + (sends ? `-${sends}` : "");

export const threadOfWait = (id: string): string => id.slice(0, Math.max(0, id.lastIndexOf("~")));

export const unknownWait = (id: string): EdgeweaveError =>
  new EdgeweaveError(
    "unknown_wait",
    `There is no wait "${id}". A thread lists its waits and their ids.`,
  );

/** The id of the visit that a wait's id names. Throws if the thread has had no such visit. */
function visitNumber(thread: Thread, id: string): number {
  const [number = 0, sends] = id.slice(prefixOf(thread).length).split("-", 2).map(Number);
  if (id !== waitId(thread, { id: number, sends }) || !(number <= thread.counts.visits))
    throw unknownWait(id);
  return number;
}

function findIn<Of extends { visit: Visit }>(
  thread: Thread,
  flows: Set<Of>,
  id: string,
): Of | undefined {
  const number = visitNumber(thread, id);
  for (const flow of flows)
    if (flow.visit.id === number && waitId(thread, flow.visit) === id) return flow;
  return undefined;
}

/** The held effect with this id. Throws unless it is one that an operator can resolve. */
export function findHeld(thread: Thread, id: string): Caller {
  const flow = findIn(thread, thread.live.phases.held, id);
  if (flow?.visit.hold === "doubt" || flow?.visit.hold === "new_effect") return flow;
  throw new EdgeweaveError(
    "not_held",
    flow?.visit.hold === "outage"
      ? `"${id}" is held by an outage, and nothing is in doubt. Retry the thread, or cancel it.`
      : `"${id}" is not an effect whose outcome is unknown.`,
  );
}

/** An approval or a question. Only one that is still open has a `lane`. */
export interface Request<Of extends PeopleNode = PeopleNode> {
  node: Of;
  visit: RequestVisit;
  lane?: Lane<RequestVisit>;
}

export type FoundRequest = Request & ClosedRequest;

export function findRequest(thread: Thread, id: string): FoundRequest {
  const lane = findIn(thread, thread.live.phases.waiting, id);
  const found: Omit<FoundRequest, "node"> | undefined =
    lane && isAsking(lane)
      ? { lane, label: labelOf(lane), visit: lane.visit }
      : thread.closed[visitNumber(thread, id)];
  if (!found || waitId(thread, found.visit) !== id) throw unknownWait(id);
  return { ...found, node: found.former ?? (thread.live.graph.nodeAt(found.label) as PeopleNode) };
}
