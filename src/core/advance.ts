// Moves flows on for as long as that takes nothing from outside.

import { EdgeweaveError, orRefusal } from "../errors.ts";
import type { KindName, kinds, Node } from "../graph/document.ts";
import { isCall } from "../graph/traits.ts";
import { nextTimer } from "./agenda.ts";
import { withinBudget } from "./bounds/budgets.ts";
import { exhaustion, withinWidth } from "./bounds/caps.ts";
import { type Flow, forkOf, isCourier, isLane, isRoot, labelOf } from "./flow.ts";
import { leave } from "./leave.ts";
import { approval } from "./nodes/approval.ts";
import { ask } from "./nodes/ask.ts";
import { call } from "./nodes/call.ts";
import { map } from "./nodes/map.ts";
import { parallel } from "./nodes/parallel.ts";
import { pause } from "./nodes/pause.ts";
import type { Rules } from "./nodes/rules.ts";
import { graphEnding, subgraph } from "./nodes/subgraph.ts";
import { wait } from "./nodes/wait.ts";
import { announce, dispatch } from "./people/errands.ts";
import { fail, failThread } from "./stop.ts";
import { nodeOf, type ThreadEnd } from "./thread.ts";
import type { Turn } from "./turn.ts";

/** The kinds that have no `pause` of their own. */
type Ruled = {
  [Name in KindName]: (typeof kinds)[Name] extends { pause: object } ? never : Name;
}[KindName];

const rules = {
  task: call,
  effect: call,
  approval,
  ask,
  wait,
  parallel,
  map,
  subgraph,
} satisfies Record<Ruled, unknown>;
const rulesOf = ({ kind }: Node): Rules<Node> => (rules[kind as Ruled] ?? pause) as Rules<Node>;

/** Runs a rule for a flow, and fails the flow if the rule objects. */
export function guard(turn: Turn, flow: Flow, rule: () => void): void {
  const error = orRefusal(rule);
  if (!(error instanceof EdgeweaveError)) return;
  // A failure of this flow alone would leave its open lanes running.
  const forked =
    flow.visit?.kind === "fork" &&
    !flow.visit.closing &&
    forkOf(flow).lanes.some((lane) => !lane.end);
  if (forked || ["missing_value", "wrong_type", "no_grant"].includes(error.code))
    failThread(turn, flow, error);
  else fail(turn, flow, { code: error.code, message: error.message, node: labelOf(flow) });
}

function arrive(turn: Turn, flow: Flow, node: Node): void {
  if (node.commit && flow.undos.length > 0) turn.emit({ type: "committed", flow: flow.id });
  if ((isCall(node) && !withinWidth(flow)) || !withinBudget(turn, flow, 1)) return;
  const detail = exhaustion(turn, flow, node);
  if (!detail) return rulesOf(node).arrive(turn, flow, node);
  turn.begin(flow, { kind: "pause" });
  const target = node.kind === "approval" ? node.authorizes : undefined;
  leave(turn, flow, { exit: "exhausted", detail, grants: target ? { [target]: null } : undefined });
}

function settleRoot(turn: Turn, root: Flow): void {
  const ending = graphEnding(turn, root);
  if (!ending) return;
  const { exit, failure } = ending;
  let end: ThreadEnd = { status: "completed", verdict: exit === "rejected" ? exit : "passed" };
  if (exit === "cancelled") end = { status: exit, error: failure };
  else if (failure) end = { status: "failed", error: failure };
  turn.emit({ type: "finished", end });
  announce(turn, end);
}

function settle(turn: Turn, flow: Flow): void {
  if (flow.end || flow.stopped || flow.visit?.phase === "over") return;
  if (isRoot(flow)) settleRoot(turn, flow);
  else if (isLane(flow)) {
    const node = nodeOf(turn.thread, flow);
    guard(turn, flow, () =>
      flow.visit ? rulesOf(node).settle?.(turn, flow, node) : arrive(turn, flow, node),
    );
  } else if (isCourier(flow)) dispatch(turn, flow);
  else if (!flow.visit) {
    if (flow.undos.length > 0) turn.begin(flow, { kind: "call" });
    else turn.emit({ type: "ended", flow: flow.id, end: { outcome: "passed" } });
  }
}

/** Settles flows until none has more to do, or the turn is full and the rest must wait for the next. */
export function advance(turn: Turn): void {
  const { unsettled } = turn.thread.live;
  while (unsettled.length > 0 && !turn.isFull) settle(turn, unsettled.pop() as Flow);
}

/** Applies every deadline that has passed, earliest first. */
export function catchUp(turn: Turn): void {
  const { thread, now } = turn;
  for (let timer = nextTimer(thread); timer && timer.at <= now; timer = nextTimer(thread)) {
    const { flow } = timer;
    const node = nodeOf(thread, flow);
    guard(turn, flow, () => rulesOf(node).due?.(turn, flow, node));
    advance(turn);
  }
}
