// The key of a thread, and what a fork or a migration makes of it.

import { EdgeweaveError, orRefusal } from "../../base/errors.ts";
import { type Json, same, sha256 } from "../../base/json.ts";
import { fromSnapshot } from "../../core/snapshot.ts";
import { viewOf } from "../../core/state.ts";
import { type Thread, topOf } from "../../core/thread.ts";
import type { Graph } from "../../graph/graph.ts";
import { lookUp, type View } from "../../graph/path.ts";
import { asText, pathsIn, resolve } from "../../graph/values.ts";
import { type AnyVersion, graphOf } from "../../graph/version.ts";
import { planned } from "../../history/fit.ts";
import { atStart } from "../../history/fork/point.ts";
import { doesNotFit } from "../../history/refit.ts";
import type { Journal } from "../../runtime/journal.ts";

export interface ThreadKey {
  /** The SHA-256 of the key's text. */
  hash: string;
  /** The document's `key.value`. */
  template: Json;
  /** The thread's place in its sender's own order, which deliveries may not keep. */
  order?: Json;
}

/** What decides whether a fork of this thread may take a key. */
export interface Lineage extends Pick<Thread, "id" | "startedAt" | "parent"> {
  graph: string;
  key?: ThreadKey;
}

/** The graph's key for this state, if the graph has a key. */
export function keyIn({ document: { key } }: Graph, view: View): ThreadKey | undefined {
  if (!key) return undefined;
  const absent = pathsIn(key.value).find((path) => lookUp(view, path) === undefined);
  if (absent)
    throw new EdgeweaveError(
      "invalid_input",
      `The input lacks "${absent}", which the graph's key needs.`,
    );
  const hash = sha256(asText(resolve(key.value, view) ?? null));
  return { hash, template: key.value, order: key.order && lookUp(view, key.order) };
}

const templateOf = ({ live }: Thread): Json => live.graph.document.key?.value ?? null;

const keyNow = (thread: Thread): ThreadKey | undefined =>
  planned(thread, () => keyIn(thread.live.graph, viewOf(topOf(thread))));

function keyIfAny(thread: Thread): ThreadKey | undefined {
  const key = orRefusal(() => keyNow(thread));
  return key instanceof EdgeweaveError ? undefined : key;
}

/** The key of the thread that a fork's or a migration's snapshot holds. */
export function keyInSnapshot(version: AnyVersion, snapshot: string): ThreadKey | undefined {
  const graph = graphOf(version);
  return graph.document.key && keyNow(fromSnapshot(graph, snapshot));
}

/** A thread's key is made of its first state, unless a migration has given it another template. */
function keyOfThread(journal: Journal, thread: Thread): ThreadKey | undefined {
  if (!thread.live.graph.document.key) return undefined;
  const first = atStart(journal).thread;
  return keyIfAny(same(templateOf(first), templateOf(thread)) ? first : thread);
}

export function lineageOf(journal: Journal, thread: Thread): Lineage {
  const { id, startedAt, parent, live } = thread;
  const key = keyOfThread(journal, thread);
  return { id, startedAt, parent, graph: live.graph.document.id, key };
}

/** The key that the thread must take before it moves to `snapshot`, if that has a new one. */
export function keyGained(
  thread: Thread,
  version: AnyVersion,
  snapshot: string,
): ThreadKey | undefined {
  const key = keyInSnapshot(version, snapshot);
  if (!key || key.hash === keyIfAny(thread)?.hash) return undefined;
  if (same(key.template, templateOf(thread)))
    throw doesNotFit(
      "The mapping changes a value that the thread's key is made of. Start a new thread under the new key.",
    );
  // A fork that only reuses receipts takes its key when an operator has it send an effect.
  return thread.parent?.effects === "reuse" ? undefined : key;
}
