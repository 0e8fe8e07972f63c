// The effects of a parent that its fork may take as done.

import { addressOf, labelOf } from "../../core/flow.ts";
import type { Reusable, Thread } from "../../core/thread.ts";
import type { CallVisit, Undo } from "../../core/visit.ts";
import { EdgeweaveError } from "../../errors.ts";
import type { Graph } from "../../graph/graph.ts";
import { hashOf, sizeOf } from "../../graph/json.ts";
import { limits, mebibytes } from "../../limits.ts";
import type { Journal } from "../../runtime/journal.ts";
import { lanesOf } from "../cursors.ts";
import { momentsAt } from "../moments.ts";
import { doesNotFit } from "../refit.ts";
import { atStart, isForgotten, type Point } from "./point.ts";

interface Done extends Reusable {
  /** It was done by the step that was forked at, so not even a live fork repeats it. */
  past?: boolean;
  /** The fork's past has it and the world no longer does, so no fork of this one may be live. */
  undone?: boolean;
}

/** The undos that the thread has set out on and not finished. */
const underWay = ({ flows }: Thread): Undo[] =>
  [...flows.values()].flatMap(({ lane, undos, visit }) =>
    lane === undefined ? undos.concat((visit as CallVisit | undefined)?.undo ?? []) : [],
  );

/** No input has this hash, so even a live fork is held there. */
const barred = (label: string, address: string): Done => ({
  label,
  address,
  hash: "",
  receipt: null,
  past: true,
});

/** A live fork acts on the world, so the world must be as its past says. */
function checkLive(journal: Journal, parent: Thread, point: Point, lost: Undo[]): void {
  const refuse = (what: string, advice: string): EdgeweaveError =>
    doesNotFit(`${what} has since been undone, so a live fork cannot build on it. ${advice}`);
  const earlier = (point.thread.reusable as Done[]).find(({ undone }) => undone);
  if (earlier) throw refuse(`"${earlier.label}"`, "Fork the thread that did it, before that step.");
  if (lost[0]) throw refuse(`"${lost[0].label}" of step ${lost[0].step}`, "Fork before that step.");
  if (!parent.parent || point.forgotten.size === 0) return;
  const inherited = atStart(journal).thread.counts.visits;
  if ([...point.forgotten.values()].some((visit) => visit <= inherited))
    throw doesNotFit(
      `Step ${point.step} began in "${parent.parent.id}", and a live fork would repeat what was done there. Fork at another step.`,
    );
}

/** The first node or lane of an address that `top` does not have. A bare number is a map's item. */
function lacking(top: Graph, address: string): string | undefined {
  let graph = top;
  for (const [name = "", visit] of address.split("/").map((part) => part.split("#"))) {
    if (!visit && /^\d+$/.test(name)) continue;
    if (!graph.has(name)) return name;
    if (visit && graph.node(name).kind === "subgraph") graph = graph.child(name);
  }
  return undefined;
}

/** An effect is known by its names. Under others, a live fork would take it for new, and do it again. */
export function checkUnrenamed(graph: Graph, receipts: Reusable[]): void {
  for (const { address } of receipts) {
    const name = lacking(graph, address);
    if (name === undefined) continue;
    throw doesNotFit(
      `${address} may have happened by that step, and this version has no "${name}", so a live fork could repeat it under another name. Fork on the version that it ran on.`,
    );
  }
}

export function receiptsFor(
  journal: Journal,
  parent: Thread,
  point: Point,
  live: boolean,
): Reusable[] {
  const undoing = underWay(parent);
  const doubtful = live && undoing.find(({ step }) => step <= point.step);
  if (doubtful)
    throw doesNotFit(`"${doubtful.label}" is being undone. Wait for that before a live fork.`);
  const undone = new Set(undoing.map(({ address }) => address));
  const own: Done[] = [];
  let bytes = 0;
  const steps = parent.effects.filter((step) => step > point.kept);
  for (const { flow, fact, step } of momentsAt(journal, steps)) {
    const { undo, input, reused } = flow.visit as CallVisit;
    const [past, receipt] = [step <= point.step, fact.receipt ?? null];
    if (undo) undone.add(undo.address);
    // What the parent took over later is still among its own receipts at the point.
    if (undo || (past ? !isForgotten(point, flow) : live || reused)) continue;
    own.push({
      label: labelOf(flow),
      address: addressOf(flow),
      hash: hashOf(input),
      receipt,
      past,
    });
    bytes += sizeOf(receipt);
    if (bytes > limits.stateBytes)
      throw new EdgeweaveError(
        "too_large",
        `The receipts after that step are over ${mebibytes(limits.stateBytes)}. Fork at a later one.`,
      );
  }
  const lost = lanesOf(point.thread)
    .flatMap(({ undos }) => undos)
    .filter(({ address }) => undone.has(address));
  if (live) checkLive(journal, parent, point, lost);
  const inherited: Done[] = point.thread.reusable;
  return [
    ...own.filter(({ address }) => !undone.has(address)),
    ...inherited.filter(({ past }) => past || !live),
    ...point.doubts.map((address) => barred("", address)),
    ...lost.slice(0, 1).map(({ label, address }) => ({ ...barred(label, address), undone: true })),
  ];
}
