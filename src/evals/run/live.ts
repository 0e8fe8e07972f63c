// Runs a task's real handler in real time, and caches its results for a search to use again.

import { millis } from "../../base/duration.ts";
import { hashOf, type Json } from "../../base/json.ts";
import type { Charge } from "../../core/nodes/call.ts";
import type { Outcome } from "../../core/outcome.ts";
import { modelHandlers } from "../../graph/model-call.ts";
import {
  type Context,
  failureOf,
  type Handler,
  outcomeOf,
  type Site,
} from "../../runtime/handler.ts";

/** One call from start to end. It has no `outcome` if the handler never answered. */
export interface CallResult {
  outcome?: Outcome;
  charges: Charge[];
  durationMs: number;
}

/**
 * Runs a handler. The virtual clock stands still while it works, so the node's timeout is kept in real
 * time.
 */
export async function runLive(
  run: () => unknown,
  { signal }: Context,
  { node }: Site,
): Promise<Omit<CallResult, "charges">> {
  const { promise: late, resolve } = Promise.withResolvers<undefined>();
  const timer = setTimeout(resolve, millis(node.timeout));
  signal.addEventListener("abort", () => resolve(undefined));
  const began = performance.now();
  let durationMs = 0;
  const settle = async (): Promise<Outcome> => {
    try {
      const result = run();
      return outcomeOf(result instanceof Promise ? await result : result);
    } catch (error) {
      return { failure: failureOf(error, true) };
    } finally {
      durationMs = performance.now() - began;
    }
  };
  const outcome = await Promise.race([settle(), late]);
  clearTimeout(timer);
  return { outcome, durationMs };
}

const fingerprints = new WeakMap<object, string>();

/** Hashes all that a handler can learn of the document. A model is shown the schemas of fields and of tools. */
function fingerprintOf({ graph, node }: Site): string {
  const known = fingerprints.get(node);
  if (known) return known;
  const schemas = modelHandlers.has(node.handler) && [
    graph.document.state,
    graph.isAgent() &&
      Object.entries(graph.document.nodes).flatMap(([name, tool]) =>
        tool.kind === "subgraph" ? [name, tool.graph.state] : [],
      ),
  ];
  const fingerprint = hashOf([node.contract ?? null, node.writes, node.exits, schemas]);
  fingerprints.set(node, fingerprint);
  return fingerprint;
}

/** The results of one search, each for one handler, case, node and input. */
export class ResultCache {
  readonly #byHandler = new Map<Handler, Map<string, CallResult>>();

  static key(thread: string, label: string, input: Json, site: Site): string {
    return hashOf([thread, label, fingerprintOf(site), input, site.repairs]);
  }

  of(handler: Handler): Map<string, CallResult> {
    const results = this.#byHandler.get(handler) ?? new Map<string, CallResult>();
    this.#byHandler.set(handler, results);
    return results;
  }
}
