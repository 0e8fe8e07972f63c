// A version's totals are one row of the Directory, however many of its exits and edges threads take.
import type { Finding } from "../../base/errors.ts";
import { sizeOf } from "../../base/json.ts";
import { limits, mebibytes } from "../../base/limits.ts";
import type { Graph } from "../graph.ts";
import { exitsOf } from "../traits.ts";

/** The most that a node's durations, retries and usage take, and that the counter of an exit or an edge does. */
const NODE_BYTES = 400;
const COUNTER_BYTES = 22;

export function* checkMetrics(top: Graph): Generator<Finding> {
  let bytes = 0;
  for (const { label, name, node, graph } of top.everyNode()) {
    const exits = exitsOf(node);
    const counters = exits.length + graph.edgesFrom(name).length;
    bytes += NODE_BYTES + sizeOf([label, exits]) + counters * COUNTER_BYTES;
  }
  if (bytes <= limits.metricBytes) return;
  const message = `The metrics of its nodes, exits and edges could take over ${mebibytes(limits.metricBytes)}. Use fewer, or shorter names.`;
  yield { code: "invalid_document", message };
}
