// Another graph as one lane, with a state of its own. The thread runs its own graph the same way.
import type { NodeOf } from "../../graph/document.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Json, JsonObject } from "../../graph/json.ts";
import { resolve } from "../../graph/values.ts";
import { type Flow, failureOf, forkOf, labelOf, nameOf } from "../flow.ts";
import { grantFor, shareOut } from "../grants.ts";
import { leave } from "../leave.ts";
import { reserve, viewOf } from "../state.ts";
import { close, closingOf, unwound } from "../stop.ts";
import type { Turn } from "../turn.ts";
import type { Closing, ForkVisit } from "../visit.ts";
import type { Rules } from "./rules.ts";

export function openGraph(turn: Turn, flow: Flow, graph: Graph, input: JsonObject): void {
  const { start } = graph.document;
  const grants = shareOut(
    (flow.visit as ForkVisit).grant,
    graph,
    start,
    graph.fields.firstView(input),
  );
  turn.emit({ type: "opened", flow: flow.id, lane: 0, start, input, grants });
}

/** How the graph under `flow` ended, once it has and a failure in it has been undone. */
export function graphEnding(turn: Turn, flow: Flow): Pick<Closing, "exit" | "failure"> | undefined {
  const closing = closingOf(flow);
  if (closing) return unwound(turn, flow, closing) ? closing : undefined;
  const inner = forkOf(flow).lanes[0] as Flow;
  const failure = failureOf(inner);
  if (failure) close(turn, flow, { exit: "error", failure, merge: [], undo: [0] });
  if (failure || !inner.end) return undefined;
  return { exit: inner.end.outcome === "passed" ? "completed" : "rejected" };
}

export const subgraph: Rules<NodeOf<"subgraph">> = {
  arrive(turn, flow, node) {
    const graph: Graph = flow.live.graph.child(nameOf(flow));
    const input = graph.fields.checkInput(resolve(node.with, viewOf(flow)) ?? null);
    reserve(turn, input);
    turn.begin(flow, { kind: "fork", size: 1, grant: grantFor(flow) });
    openGraph(turn, flow, graph, input);
  },

  settle(turn, flow, node) {
    const ending = graphEnding(turn, flow);
    if (!ending) return;
    const { exit, failure } = ending;
    if (failure) {
      const { code, message } = failure;
      const cause = failure.cause ?? failure;
      return leave(turn, flow, {
        exit,
        detail: { code, message },
        failure: { code, message, node: labelOf(flow), cause },
      });
    }
    const { own } = forkOf(flow).lanes[0] as Flow;
    const writes: JsonObject = {};
    for (const [field, source] of Object.entries(node.returns)) {
      if (own[source] !== undefined) writes[field] = own[source] as Json;
    }
    const [named, source] =
      Object.entries(node.exits).find(([, field]) => own[field] !== undefined) ?? [];
    if (named) return leave(turn, flow, { exit: named, detail: own[source as string], writes });
    const detail =
      exit === "rejected"
        ? { code: exit, message: `"${node.graph.id}" ended with the verdict rejected.` }
        : undefined;
    leave(turn, flow, { exit, detail, writes });
  },
};
