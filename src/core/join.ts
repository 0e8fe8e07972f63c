// When the lanes of a parallel or map node have done enough, or never can.

import { quoted } from "../errors.ts";
import { after } from "../graph/duration.ts";
import { isRace, type JoinNode, rejects } from "../graph/traits.ts";
import { type Ending, type Flow, failureOf, forkOf, labelOf, nameOf } from "./flow.ts";
import { grantFor } from "./grants.ts";
import { leave } from "./leave.ts";
import { close, closingOf, unwound } from "./stop.ts";
import type { Turn } from "./turn.ts";
import type { Failure, ForkVisit } from "./visit.ts";

type JoinExit = "met" | "unmet" | "vetoed" | "expired";
/** `blocked`: it comes after a lane that failed, so it will never start. */
type Standing = Ending["outcome"] | "open" | "blocked";

const laneCount = (flow: Flow): number => (flow.visit as ForkVisit).size;

/** With `failing`, the standing that the lane would have if the lane of that number had failed. */
function standing(flow: Flow, node: JoinNode, lane: number, failing?: number): Standing {
  const { lanes, ended } = forkOf(flow);
  if (lane === failing) return "failed";
  if (lanes[lane] || node.kind === "map" || (ended.failed === 0 && failing === undefined))
    return lanes[lane]?.end?.outcome ?? "open";
  const before = flow.live.graph.lanesBefore(node)[lane] ?? [];
  const hasFailed = (other: number): boolean =>
    other === failing || lanes[other]?.end?.outcome === "failed";
  return before.some(hasFailed) ? "blocked" : "open";
}

const standings = (flow: Flow, node: JoinNode, failing?: number): Standing[] =>
  Array.from({ length: laneCount(flow) }, (_, lane) => standing(flow, node, lane, failing));

/**
 * The join's exit, once it is decided: by vetoes first, then the lanes that are required, then the
 * count. With `failing`, the exit that it would have if that open lane failed.
 */
export function judge(
  flow: Flow,
  node: JoinNode,
  late: boolean,
  failing?: number,
): JoinExit | undefined {
  const { policy, quorum = 1, required, veto } = node.join;
  const { passed, rejected, skipped } = forkOf(flow).ended;
  const failed = forkOf(flow).ended.failed + Number(failing !== undefined);
  const named = (name: string): Standing =>
    standing(
      flow,
      node,
      node.kind === "parallel" ? node.lanes.findIndex(({ start }) => start === name) : -1,
      failing,
    );
  if (veto.some((name) => named(name) === "rejected")) return "vetoed";
  const awaited = [...required, ...veto].map(named);
  if (awaited.some((state) => state === "rejected" || state === "failed" || state === "blocked"))
    return "unmet";

  const blocked =
    failed > 0 && node.kind === "parallel"
      ? standings(flow, node, failing).filter((state) => state === "blocked").length
      : 0;
  const open = laneCount(flow) - passed - rejected - failed - skipped - blocked;
  const counted = policy === "any" ? passed + rejected : passed;
  const needed = {
    all: laneCount(flow) - skipped,
    any: 1,
    first_success: 1,
    quorum,
    all_required: 0,
  }[policy];
  if (counted + open < needed) return "unmet";
  const patient = policy === "all_required" && open > 0 && !late;
  if (counted >= needed && !awaited.includes("open") && !patient) return "met";
  return late ? "expired" : undefined;
}

function closeJoin(turn: Turn, flow: Flow, node: JoinNode, decision: JoinExit): void {
  const { policy, required, veto } = node.join;
  const { lanes } = forkOf(flow);
  const states = standings(flow, node);
  const laneName = (lane: number): string | number =>
    node.kind === "parallel" ? (node.lanes[lane]?.start as string) : lane;
  const those = (...wanted: Standing[]): number[] =>
    states.flatMap((state, lane) => (wanted.includes(state) ? [lane] : []));
  const among = (names: string[], some: number[]): string[] =>
    some.map((lane) => String(laneName(lane))).filter((name) => names.includes(name));
  const received = those("passed", "rejected");
  const detail = {
    policy,
    required: among(required, [...states.keys()]),
    received: received.map(laneName),
    skipped: those("skipped").map(laneName),
    failed: those("failed").map(laneName),
    missing: those("open", "blocked").map(laneName),
    vetoes: among(veto, those("rejected")),
    decision,
  };

  const order = (lane: number): number => lanes[lane]?.end?.order as number;
  const winners = (policy === "any" ? received : those("passed")).toSorted(
    (a, b) => order(a) - order(b),
  );
  const merge = isRace(node.join) ? winners.slice(0, 1) : received;
  if (rejects(decision) || flow.live.graph.routes(nameOf(flow), decision).length > 0) {
    const merged = new Set(merge);
    const undo = those("open", "failed", "passed", "rejected").filter(
      (lane) => lanes[lane] && !merged.has(lane),
    );
    return close(turn, flow, { exit: decision, detail, merge, undo });
  }

  // The flow is about to fail, and whatever takes that failure undoes all of it, newest first.
  const cause = lanes.map(failureOf).find(Boolean);
  const reasons = [
    ["Failed", those("failed")],
    ["Rejected", those("rejected")],
    ["Unfinished", those("open", "blocked")],
  ] as const;
  const listed = (some: number[]): string =>
    node.kind === "map"
      ? some.map((item) => `${node.over}[${item}]`).join(", ")
      : quoted(some.map(laneName));
  const account = reasons.flatMap(([word, some]) =>
    some.length > 0 ? [`${word}: ${listed(some.slice(0, 10))}.`] : [],
  );
  const message = [
    `The join of "${labelOf(flow)}" is ${decision}.`,
    ...account,
    cause?.message ?? [],
  ]
    .flat()
    .join(" ");
  const failure: Failure = {
    code: decision,
    message,
    node: labelOf(flow),
    cause: cause?.cause ?? cause,
  };
  close(turn, flow, { exit: decision, detail, failure, merge: [], undo: [] });
}

export const joinDeadline = (now: number, { join }: JoinNode): number | null =>
  join.within ? after(now, join.within) : null;

export function beginJoin(turn: Turn, flow: Flow, node: JoinNode, size: number): void {
  turn.begin(flow, {
    kind: "fork",
    size,
    grant: grantFor(flow),
    wakeAt: joinDeadline(turn.now, node),
  });
}

/** Moves the join on, and says whether it still wants more from its lanes. */
export function advanceJoin(turn: Turn, flow: Flow, node: JoinNode, late = false): boolean {
  const closing = closingOf(flow);
  if (closing) {
    const { exit, detail, failure, merge } = closing;
    if (unwound(turn, flow, closing)) leave(turn, flow, { exit, detail, failure, merge });
    return false;
  }
  const decision = judge(flow, node, late);
  if (decision) closeJoin(turn, flow, node, decision);
  return !decision;
}
