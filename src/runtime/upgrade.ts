// A thread that was stored in format 1, written anew in the present format.

import { type Identity, newThread } from "../core/beginnings.ts";
import { evolve } from "../core/evolve.ts";
import type { Fact } from "../core/facts.ts";
import { type Flow, isLane, isTop, nameOf, noteEffect } from "../core/flow.ts";
import { setGaps } from "../core/supplied.ts";
import type { Reusable, Thread } from "../core/thread.ts";
import { fromSnapshot, toSnapshot } from "../core/upkeep/snapshot.ts";
import type { Graph } from "../graph/graph.ts";
import { same } from "../graph/json.ts";
import { parseRow } from "./rows.ts";

/** The labels of the effects at a node, or anywhere inside it. */
function effectsAt(graph: Graph, name: string, prefix: string): string[] {
  if (!graph.has(name)) return [];
  if (graph.node(name).kind === "effect") return [prefix + name];
  return graph.flowsUnder(name).flatMap(({ graph: inner, start }) => {
    const innerPrefix = inner === graph ? prefix : `${prefix}${name}/`;
    return inner.flow(start).flatMap((one) => effectsAt(inner, one, innerPrefix));
  });
}

/**
 * A snapshot of format 1 does not say which effects have happened, or which values were supplied.
 * So every effect of a finished visit counts as done, and every value that equals its default as not supplied.
 */
function estimate(flow: Flow, earlier: Flow | undefined): void {
  const { graph, prefix } = flow.live;
  for (const [name, count] of Object.entries(flow.visits)) {
    const isFirstAndOpen = count === Number(flow.visit !== undefined && nameOf(flow) === name);
    for (const label of isFirstAndOpen ? [] : effectsAt(graph, name, prefix))
      noteEffect(flow, label);
  }
  for (const label in earlier?.effects) noteEffect(flow, label);
  flow.gaps = earlier?.gaps;
  flow.approvals = earlier?.approvals;
  for (const field in isTop(flow) ? graph.fields.defaults : {})
    if (same(flow.own[field], graph.fields.defaults[field])) setGaps(flow, field, true);
}

/** The snapshot of a fork or a migration. `before` is the thread that it takes the place of. */
function upgradedSnapshot(before: Thread, snapshot: string): string {
  const thread = fromSnapshot(before.live.graph, snapshot);
  for (const flow of thread.flows.values()) {
    flow.binarySums = true;
    if (isLane(flow)) estimate(flow, before.flows.get(flow.id));
  }
  const receipts: (Reusable & { undone?: boolean })[] = thread.reusable;
  const undone = receipts.find((receipt) => receipt.undone);
  const cannotAct =
    undone && `"${undone.label}" has since been undone, so a live fork cannot build on it.`;
  return toSnapshot({ ...thread, formerRules: true, cannotAct });
}

/** Each row's facts in the present format, with the thread as it is after them. */
export function* upgradedRows(
  graph: Graph,
  identity: Identity,
  rows: Iterable<string>,
): Generator<[thread: Thread, facts: Fact[], at: number]> {
  const thread = newThread(graph, identity);
  for (const row of rows) {
    const [at, ...stored] = parseRow(row);
    const facts = stored.map((old) => {
      const fact =
        old.type === "rebased" ? { ...old, snapshot: upgradedSnapshot(thread, old.snapshot) } : old;
      evolve(thread, fact, at);
      return fact;
    });
    // Nothing settles the flows here, and a long journal would queue one for each step.
    thread.live.unsettled.length = 0;
    yield [thread, facts, at];
  }
  evolve(thread, { type: "upgraded" }, thread.updatedAt);
  yield [thread, [{ type: "upgraded" }], thread.updatedAt];
}
