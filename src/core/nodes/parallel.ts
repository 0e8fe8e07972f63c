// Named lanes, each opened as soon as the lanes that it comes after have ended.
import { holds } from "../../graph/condition.ts";
import type { NodeOf } from "../../graph/document.ts";
import { fanOutOf, type Lane } from "../flow.ts";
import { shareOut } from "../grants.ts";
import { touch } from "../indexes/live.ts";
import { advanceJoin, beginJoin } from "../join.ts";
import { batchOf, viewOf } from "../state.ts";
import type { FanOutVisit } from "../visit.ts";
import type { Behaviour } from "./behaviour.ts";

export const parallel: Behaviour<NodeOf<"parallel">, FanOutVisit> = {
  arrive: (tx, flow, node) => beginJoin(tx, flow, node, node.lanes.length),

  settle(tx, flow, node) {
    const { visit } = flow;
    advanceJoin(tx, flow, node);
    if (visit.closing || fanOutOf(flow).opened === node.lanes.length) return;
    const { graph } = flow.live;
    const { lanes } = fanOutOf(flow);
    const { grant } = visit;
    const holdsUp = (lane: number): boolean => (lanes[lane]?.end?.outcome ?? "failed") === "failed";
    const opened: Lane[] = [];
    for (const [lane, before] of graph.lanesBefore(node).entries()) {
      // The latest of the lanes before it is the likeliest to be still open.
      if (lanes[lane] || before.findLast(holdsUp) !== undefined) continue;
      const { start, when } = node.lanes[lane] as NodeOf<"parallel">["lanes"][number];
      const view = viewOf(flow, when || grant ? batchOf(flow, {}, before) : undefined);
      const skipped = when !== undefined && !holds(when, view);
      const grants = shareOut(grant, graph, start, view);
      tx.emit({ type: "opened", flow: flow.id, lane, start, grants });
      const child = fanOutOf(flow).lanes[lane] as Lane;
      if (skipped) tx.emit({ type: "ended", flow: child.id, end: { outcome: "skipped" } });
      else opened.push(child);
    }
    for (const child of opened.reverse()) touch(tx.thread, child);
  },

  due: (tx, flow, node) => advanceJoin(tx, flow, node, true),
};
