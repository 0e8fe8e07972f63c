// What is marked as sensitive exists, and nothing in the document would have to show it.

import type { Finding } from "../../base/errors.ts";
import type { Graph } from "../graph.ts";
import { isSensitive } from "../sensitive.ts";
import { kindOf } from "../traits.ts";
import { badPaths } from "./names.ts";

/** No node has to show a sensitive path. */
export function* checkShown(graph: Graph, prefix: string): Generator<Finding> {
  for (const [name, node] of Object.entries(graph.document.nodes)) {
    const shown = kindOf(node).shows?.(node);
    for (const path of shown?.paths.filter((one) => isSensitive(graph.marked(), one)) ?? []) {
      const message = `"${path}" is sensitive, and "${prefix}${name}" would have to show it, as ${shown?.as}.`;
      yield { code: "invalid_document", node: prefix + name, message };
    }
  }
}

export function* checkSensitive(graph: Graph, prefix: string): Generator<Finding> {
  const { sensitive = [], labels = {} } = graph.document;
  const listed = {
    sensitive: sensitive.map((path) => path.replace(/(^|\.)\*(?=\.|$)/g, "$10")),
    labels: Object.values(labels),
  };
  for (const [list, paths] of Object.entries(listed)) {
    for (const [code, problem] of badPaths(graph, paths))
      yield { code, message: `${list} ${problem}` };
  }
  for (const path of listed.labels.filter((one) => isSensitive(graph.marked(), one))) {
    yield { code: "invalid_document", message: `"${path}" is sensitive, so it cannot be a label.` };
  }
  yield* checkShown(graph, prefix);
}
