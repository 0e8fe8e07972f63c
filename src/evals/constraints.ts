// What no gain in quality, cost or latency makes up for.

import { labelOf } from "../core/flow.ts";
import { viewOf } from "../core/state.ts";
import { quoted } from "../errors.ts";
import { diff } from "../graph/diff/diff.ts";
import type { Graph } from "../graph/graph.ts";
import { isObject, type Json } from "../graph/json.ts";
import { fieldOf, lookUp, WHOLE } from "../graph/path.ts";
import { asksPeople } from "../graph/traits.ts";
import { pathsIn } from "../graph/values.ts";
import { momentsAfter } from "../history/moments.ts";
import { invalid } from "./bench.ts";
import type { Trial } from "./drive.ts";
import { entry } from "./suite.ts";

export interface Breach {
  /** `check`: it could not be published. `gate`: its diff weakens one. */
  constraint: "check" | "gate" | "evidence" | "floor";
  reason: string;
}

/** For a node's label, the paths of the state that must have a value whenever it is visited. */
export type Evidence = Record<string, string[]>;

export const gateBreaches = (baseline: Graph, candidate: Graph): Breach[] =>
  diff(baseline, candidate).flatMap(({ node, path, weakens }) =>
    weakens ? { constraint: "gate", reason: `${node ? `"${node}"` : path}: ${weakens}` } : [],
  );

const labelsIn = (graph: Graph): string[] => [...graph.everyNode()].map(({ label }) => label);

export function checkEvidence(evidence: Evidence, baseline: Graph): void {
  for (const [label, paths] of Object.entries(evidence)) {
    if (!labelsIn(baseline).includes(label))
      throw invalid(`evidence names "${label}", which is no node.`);
    const strays = paths.filter(
      (path) => baseline.graphAt(label).fields.schema(fieldOf(path)) === undefined,
    );
    if (strays.length > 0)
      throw invalid(`evidence names ${quoted(strays)}, which the state does not have.`);
  }
}

/** Whether the node's input, or what it puts before people, has the value at `path`. */
function shows(top: Graph, label: string, path: string): boolean {
  const node = top.nodeAt(label);
  const authorized =
    node.kind === "approval" && node.authorizes
      ? top.graphAt(label).payloadPaths(node.authorizes)
      : [];
  const own = pathsIn([
    ("with" in node && node.with) || null,
    asksPeople(node) ? node.title : null,
  ]);
  return [...own, ...authorized].some(
    (shown) => shown === WHOLE || `${path}.`.startsWith(`${shown}.`),
  );
}

/** By the document alone: the node is gone, or is no longer shown what it was. */
export function unseenEvidence(evidence: Evidence, baseline: Graph, candidate: Graph): Breach[] {
  const labels = labelsIn(candidate);
  return Object.entries(evidence).flatMap(([label, paths]): Breach[] => {
    if (!labels.includes(label)) return [{ constraint: "evidence", reason: `"${label}" is gone.` }];
    const lost = paths.filter(
      (path) => shows(baseline, label, path) && !shows(candidate, label, path),
    );
    return lost.length > 0
      ? [{ constraint: "evidence", reason: `"${label}" no longer sees ${quoted(lost)}.` }]
      : [];
  });
}

const isEmpty = (value: Json | undefined): boolean =>
  value === undefined ||
  value === null ||
  value === "" ||
  ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0);

/** By one case: a visit that had to do without. */
export function absentEvidence(
  evidence: Evidence,
  { journal, outcome }: Trial,
  id: string,
): Breach | undefined {
  if (!outcome.path.some((node) => entry(evidence, node))) return undefined;
  for (const { flow, fact } of momentsAfter(journal, 0)) {
    if (["undone", "undo_failed", "exhausted"].includes(fact.exit)) continue;
    const node = labelOf(flow);
    const lost = entry(evidence, node)?.filter((path) => isEmpty(lookUp(viewOf(flow), path)));
    if (lost?.length)
      return {
        constraint: "evidence",
        reason: `"${node}" has no ${quoted(lost)} in the case "${id}".`,
      };
  }
  return undefined;
}
