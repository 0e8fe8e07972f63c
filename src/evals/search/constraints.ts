// The constraints of a search. No gain in quality, cost or latency makes up for breaking one.

import { quoted } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import { labelOf } from "../../core/flow.ts";
import { viewOf } from "../../core/state.ts";
import type { Graph } from "../../graph/graph.ts";
import { lookUp, WHOLE } from "../../graph/path.ts";
import { asksPeople } from "../../graph/traits.ts";
import { pathsIn } from "../../graph/values.ts";
import { momentsAfter } from "../../history/moments.ts";
import { diff } from "../../views/diff/diff.ts";
import { checkPaths } from "../run/names.ts";
import type { Trial } from "../run/trial.ts";
import { invalid, ownValue } from "../suite.ts";

export interface Breach {
  /**
   * `check` means that the candidate could not be published. `gate` means that its diff marks a change
   * that no variation consents to.
   */
  constraint: "check" | "gate" | "evidence" | "floor";
  reason: string;
}

/** For a node's label, the paths of the state that must have a value whenever it is visited. */
export type NeededPaths = Record<string, string[]>;

export const gateBreaches = (baseline: Graph, candidate: Graph): Breach[] =>
  diff(baseline, candidate).flatMap(({ node, path, weakens }) =>
    weakens ? { constraint: "gate", reason: `${node ? `"${node}"` : path}: ${weakens}` } : [],
  );

const lacking = (reason: string): Breach => ({ constraint: "evidence", reason });

const labelsIn = (graph: Graph): string[] => graph.everyNode().map(({ label }) => label);

export function checkEvidence(evidence: NeededPaths, baseline: Graph): void {
  for (const [label, paths] of Object.entries(evidence)) {
    if (!labelsIn(baseline).includes(label))
      throw invalid(`evidence names "${label}", which is no node.`);
    checkPaths("evidence names", paths, baseline.graphAt(label));
  }
}

/** Whether the node's input, or what it puts before people, has the value at `path`. */
function shows(top: Graph, label: string, path: string): boolean {
  const node = top.nodeAt(label);
  const effect = node.kind === "approval" && node.authorizes;
  const authorized = effect ? top.graphAt(label).payloadPaths(effect) : [];
  const title = asksPeople(node) ? node.title : null;
  const own = pathsIn([("with" in node && node.with) || null, title]);
  return [...own, ...authorized].some(
    (shown) => shown === WHOLE || `${path}.`.startsWith(`${shown}.`),
  );
}

/** Finds the breaches that the document alone shows: a node is gone, or is no longer shown its evidence. */
export function unseenEvidence(evidence: NeededPaths, baseline: Graph, candidate: Graph): Breach[] {
  const labels = labelsIn(candidate);
  return Object.entries(evidence).flatMap(([label, paths]): Breach[] => {
    if (!labels.includes(label)) return [lacking(`"${label}" is gone.`)];
    const lost = paths.filter(
      (path) => shows(baseline, label, path) && !shows(candidate, label, path),
    );
    return lost.length > 0 ? [lacking(`"${label}" no longer sees ${quoted(lost)}.`)] : [];
  });
}

const isEmpty = (value: Json | undefined): boolean =>
  value === undefined ||
  value === null ||
  value === "" ||
  ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0);

/** Finds the breaches that one case shows: a visit at which the evidence had no value. */
export function absentEvidence(
  evidence: NeededPaths,
  { journal, run }: Trial,
  id: string,
): Breach | undefined {
  if (!run.path.some((node) => ownValue(evidence, node))) return undefined;
  for (const { flow, fact } of momentsAfter(journal, 0)) {
    if (flow.kind === "undo" || fact.exit === "exhausted") continue;
    const node = labelOf(flow);
    const lost = ownValue(evidence, node)?.filter((path) => isEmpty(lookUp(viewOf(flow), path)));
    if (lost?.length) return lacking(`"${node}" has no ${quoted(lost)} in the case "${id}".`);
  }
  return undefined;
}
