// One lane for each item of a list, opened only as there is room for it to work.
import { EdgeweaveError } from "../../errors.ts";
import type { NodeOf } from "../../graph/document.ts";
import { metered } from "../../graph/effort.ts";
import { describe, type Json } from "../../graph/json.ts";
import { lookUp, overlay } from "../../graph/path.ts";
import { withinBudget } from "../bounds/budgets.ts";
import { forkOf } from "../flow.ts";
import { shareOut } from "../grants.ts";
import { advanceJoin, beginJoin } from "../join.ts";
import { reserve, viewOf } from "../state.ts";
import { touch } from "../upkeep/live.ts";
import type { ForkVisit } from "../visit.ts";
import type { Rules } from "./rules.ts";

export const map: Rules<NodeOf<"map">> = {
  arrive(turn, flow, node) {
    const items = lookUp(viewOf(flow), node.over);
    if (!Array.isArray(items)) {
      throw new EdgeweaveError(
        "invalid_value",
        `"${node.over}" is ${describe(items)}, not a list.`,
      );
    }
    if (items.length > node.maxItems) {
      throw new EdgeweaveError(
        "too_many_items",
        `"${node.over}" has ${items.length} items, and maxItems is ${node.maxItems}.`,
      );
    }
    metered(() => {
      for (const [index, item] of items.entries()) {
        const problem = flow.live.graph.fields.problem(node.as, item);
        if (problem)
          throw new EdgeweaveError("invalid_value", `Item ${index} of "${node.over}": ${problem}`);
      }
    });
    // Better to do none of a batch than to run out of steps near its end.
    if (node.join.policy === "all" && !withinBudget(turn, flow, items.length + 1)) return;
    beginJoin(turn, flow, node, items.length);
  },

  settle(turn, flow, node) {
    if (!advanceJoin(turn, flow, node)) return;
    const { size, grant } = flow.visit as ForkVisit;
    const { lanes, working, queue } = forkOf(flow);
    const [queued] = queue;
    if (working >= node.concurrency || (!queued && lanes.length === size)) return;
    // One item at a time, and back here once it has come to rest.
    touch(turn.thread, flow);
    if (queued) {
      queue.delete(queued[0]);
      for (const waiting of queued[1]) touch(turn.thread, waiting);
      return;
    }
    const item = (lookUp(viewOf(flow), node.over) as Json[])[lanes.length] as Json;
    reserve(turn, [item, ...node.locals.map((field) => viewOf(flow).get(field) ?? null)]);
    const grants = shareOut(
      grant,
      flow.live.graph,
      node.start,
      overlay(viewOf(flow), { [node.as]: item }),
    );
    turn.emit({ type: "opened", flow: flow.id, lane: lanes.length, start: node.start, grants });
  },

  due: (turn, flow, node) => void advanceJoin(turn, flow, node, true),
};
