// Named lanes, each opened as soon as the lanes that it comes after have ended.
import { holds } from "../../graph/condition.ts";
import type { NodeOf } from "../../graph/document.ts";
import { type Flow, forkOf } from "../flow.ts";
import { shareOut } from "../grants.ts";
import { advanceJoin, beginJoin } from "../join.ts";
import { batchOf, viewOf } from "../state.ts";
import { touch } from "../upkeep/live.ts";
import type { ForkVisit } from "../visit.ts";
import type { Rules } from "./rules.ts";

export const parallel: Rules<NodeOf<"parallel">> = {
  arrive: (turn, flow, node) => beginJoin(turn, flow, node, node.lanes.length),

  settle(turn, flow, node) {
    if (!advanceJoin(turn, flow, node) || forkOf(flow).opened === node.lanes.length) return;
    const { graph } = flow.live;
    const { lanes } = forkOf(flow);
    const { grant } = flow.visit as ForkVisit;
    const holdsUp = (lane: number): boolean => (lanes[lane]?.end?.outcome ?? "failed") === "failed";
    const opened: Flow[] = [];
    for (const [lane, before] of graph.lanesBefore(node).entries()) {
      // The latest of the lanes before it is the likeliest to be still open.
      if (lanes[lane] || before.findLast(holdsUp) !== undefined) continue;
      const { start, when } = node.lanes[lane] as NodeOf<"parallel">["lanes"][number];
      const view = viewOf(flow, when || grant ? batchOf(flow, {}, before) : undefined);
      const skipped = when !== undefined && !holds(when, view);
      const grants = shareOut(grant, graph, start, view);
      turn.emit({ type: "opened", flow: flow.id, lane, start, grants });
      const child = forkOf(flow).lanes[lane] as Flow;
      if (skipped) turn.emit({ type: "ended", flow: child.id, end: { outcome: "skipped" } });
      else opened.push(child);
    }
    for (const child of opened.reverse()) touch(turn.thread, child);
  },

  due: (turn, flow, node) => void advanceJoin(turn, flow, node, true),
};
