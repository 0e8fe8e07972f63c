// Whether a thread on another version could do again, under a new key, an effect that has happened.
//
// An effect of the new version is suspected of being a finished one by its name, by what it calls,
// or because it is new and the finished one has gone. The thread may then reach it only as it could
// have reached the finished one before: by going round the same loop.

import { type Flow, forkOf, isLane, labelOf, nameOf } from "../core/flow.ts";
import { type EffectSignature, type Thread, topOf } from "../core/thread.ts";
import { isEnding, type NodeOf } from "../graph/document.ts";
import type { Graph, Route } from "../graph/graph.ts";
import { canonical, hashOf, isObject, same } from "../graph/json.ts";
import { memoize } from "../graph/memoize.ts";
import { laneStarts } from "../graph/traits.ts";
import { lanesOf, startOf } from "./cursors.ts";
import { type Renames, relabelled, renamer } from "./renames.ts";

function signatureOf({ handler, mode, with: given }: NodeOf<"effect">): EffectSignature {
  const address = handler === "http" && isObject(given) ? given.url : undefined;
  const isBlank = same(given, {});
  return {
    target: hashOf([handler, address ?? null]),
    input: isBlank ? "" : hashOf([mode, given]),
  };
}

/** The effects of a graph and of its subgraphs, by label. */
export function effectsOf(graph: Graph): Map<string, EffectSignature> {
  return new Map(
    graph
      .everyNode()
      .flatMap(({ label, node }) => (node.kind === "effect" ? [[label, signatureOf(node)]] : [])),
  );
}

/** The effects of two versions, and which of the new one's could be which of the old one's. */
class Effects {
  readonly old: Map<string, EffectSignature>;
  readonly next: Map<string, EffectSignature>;
  readonly #source: Thread;
  readonly #renames: Renames;
  /** For each effect of the new version that goes by the name of an old one, the old label. */
  readonly #origins = new Map<string, string>();

  constructor(source: Thread, graph: Graph, renames: Renames) {
    [this.old, this.next] = [effectsOf(source.live.graph), effectsOf(graph)];
    this.#source = source;
    this.#renames = renames;
    for (const label of this.old.keys()) this.#origins.set(this.home(label), label);
  }

  /** Where the effect is in the new version. A name may be mapped only to move the thread elsewhere. */
  home(label: string): string {
    const mapped = relabelled(this.#renames, label);
    return this.next.has(mapped) ? mapped : label;
  }

  /** What the effect was when it happened. */
  asDone(label: string): EffectSignature | undefined {
    return this.#source.formerEffects?.[label] ?? this.old.get(label);
  }

  /** Whether the new version has the effect as it was, or the caller has said which node it is now. */
  isIntact(label: string): boolean {
    const now = this.next.get(this.home(label));
    if (!now) return false;
    return Object.hasOwn(this.#renames, label) || now.target === this.asDone(label)?.target;
  }

  /** The labels of the new version's effects that could be this finished one. */
  suspects(done: string): string[] {
    const [was, isIntact] = [this.asDone(done), this.isIntact(done)];
    const now = this.next.get(this.home(done));
    const isGone = now === undefined;
    // Its name may now be another's, of the same handler. Then it is among those that have changed.
    const mayHaveSwapped = now?.input !== was?.input && !Object.hasOwn(this.#renames, done);
    return [...this.next].flatMap(([label, { target, input }]) => {
      if (label === this.home(done)) return label;
      const before = this.old.get(this.#origins.get(label) ?? "");
      const hasBecomeAlike =
        (target === was?.target && target !== before?.target) ||
        (input !== "" && input === was?.input && input !== before?.input) ||
        (mayHaveSwapped && target === was?.target && input !== before?.input);
      const isMapped = Object.hasOwn(this.#renames, this.#origins.get(label) ?? "");
      const isUnknown = before ? isGone && !isMapped && target !== before.target : !isIntact;
      return hasBecomeAlike || isUnknown ? label : [];
    });
  }
}

/** Where a flow goes on from: the node that it is to visit, or with `exits`, the edges that leave that node. */
interface Cursor {
  name: string;
  exits?: string[];
}

/** A flow as it is on the old version and on the new. */
interface Way {
  old: Graph;
  next: Graph;
  rename(name: string): string;
}

/** Whether the node is the effect with this label inside its graph, or opens lanes that hold it. */
function holds(graph: Graph, name: string, label: string): boolean {
  if (label === name || label.startsWith(`${name}/`)) return true;
  const inside = laneStarts(graph.node(name)).flatMap((start) => graph.flow(start));
  return inside.some((inner) => holds(graph, inner, label));
}

/** The old edge that is taken whenever this new one is, if there is one. */
function twinOf({ old, next }: Way, oldName: string, route: Route): Route | undefined {
  const tried = next.routes(route.from, route.on).filter(({ index }) => index < route.index);
  const isFalse = ({ when }: Route): boolean => tried.some((other) => same(other.when, when));
  const first = old.routes(oldName, route.on).find((other) => !isFalse(other));
  return first && same(first.when, route.when) ? first : undefined;
}

/**
 * The first suspect that the flow can come to by a way that it did not have to the finished effect.
 * It walks both versions in step. A node that only the new way has is passed over.
 */
function reachedAnew(
  way: Way,
  { name, exits }: Cursor,
  suspectAt: (name: string) => string | undefined,
  isDoneAt: (oldName: string) => boolean,
): string | undefined {
  const places = new Map<string, [name: string, oldName: string | undefined]>();
  const leave = (from: string, oldName: string | undefined, by?: string[]): void => {
    const isInStep = oldName !== undefined && way.rename(oldName) === from;
    for (const route of way.next.routes(from)) {
      if (isEnding(route.to) || by?.includes(route.on) === false) continue;
      const oldTo = isInStep ? twinOf(way, oldName, route)?.to : oldName;
      places.set(`${route.to}/${oldTo}`, [route.to, oldTo]);
    }
  };
  if (exits) leave(way.rename(name), name, exits.length > 0 ? exits : undefined);
  else places.set("", [way.rename(name), name]);
  for (const [at, oldName] of places.values()) {
    const suspect = suspectAt(at);
    const isSamePlace = oldName !== undefined && way.rename(oldName) === at;
    if (suspect && !(isSamePlace && way.old.has(oldName) && isDoneAt(oldName))) return suspect;
    leave(at, oldName);
  }
  return undefined;
}

/** A place from which a flow, or a lane that is yet to open, goes on. */
interface Ahead {
  /** The flow on each version. For a lane that is yet to open, the flow that will open it. */
  before: Flow;
  flow: Flow;
  start: string;
  cursor: Cursor;
  /** The effects that have happened in this very flow. */
  own: Record<string, true>;
}

function* placesAhead(source: Thread, thread: Thread, turning?: Turning): Generator<Ahead> {
  for (const before of lanesOf(source)) {
    // A flow that has failed or was stopped may go on after a retry.
    if (before.end && before.end.outcome !== "failed") continue;
    const [flow, name] = [thread.flows.get(before.id) as Flow, nameOf(before)];
    if (name === "") continue;
    const exit = turning?.flow === before.id ? turning.exit : undefined;
    const exits = exit === undefined ? before.live.fork && [] : [exit];
    const own = before.effects ?? {};
    yield { before, flow, start: startOf(before), cursor: { name, exits }, own };
    if (!before.live.fork) continue;
    const starts = laneStarts(before.live.graph.node(name));
    const { lanes } = forkOf(before);
    const isMap = before.live.graph.node(name).kind === "map";
    for (const [lane, start] of starts.entries())
      if (isMap || !lanes[lane]) yield { before, flow, start, cursor: { name: start }, own: {} };
  }
}

/** In a fork: the flow that has just left its node by this exit, and has yet to choose an edge. */
export interface Turning {
  flow: number;
  exit?: string;
}

/** Why `thread`, which is `source` put onto another version, could repeat an effect, if it could. */
export function repeatIn(
  source: Thread,
  thread: Thread,
  renames: Renames,
  turning?: Turning,
): string | undefined {
  const finished = Object.keys(topOf(source).effects ?? {});
  if (finished.length === 0) return undefined;
  const effects = new Effects(source, thread.live.graph, renames);
  const suspectsOf = memoize((done: string) => effects.suspects(done));
  // A fork that goes through some of its past again finds each receipt by the effect's name.
  for (const done of source.reusable.some(({ past }) => past) ? finished : []) {
    const other = effects.next.has(done) && suspectsOf(done).find((label) => label !== done);
    if (other)
      return `"${done}" has happened, and on that version it may be "${other}", which could do it again.`;
  }
  const seen = new Set<string>();
  for (const { before, flow, start, cursor, own } of placesAhead(source, thread, turning)) {
    const { graph: old, prefix } = before.live;
    // The items of a map stand at a few places between them.
    const place = canonical([prefix, cursor, own]);
    if (seen.size === seen.add(place).size) continue;
    const way = { old, next: flow.live.graph, rename: renamer(renames, prefix) };
    for (const done of finished) {
      const isDoneAt = (name: string): boolean =>
        done.startsWith(prefix) && holds(old, name, done.slice(prefix.length));
      // Another item or another visit did it, and this one has its own still to do.
      if (!own[done] && old.flow(start).some(isDoneAt)) continue;
      const near = suspectsOf(done).filter((label) => label.startsWith(flow.live.prefix));
      const suspectAt = (name: string): string | undefined =>
        near.find((label) => holds(way.next, name, label.slice(flow.live.prefix.length)));
      const suspect = near.length > 0 && reachedAnew(way, cursor, suspectAt, isDoneAt);
      if (suspect)
        return `"${done}" has happened, and on that version the thread could go on from "${labelOf(before)}" to "${suspect}", which could do it again.`;
    }
  }
  return undefined;
}

/** Gives `thread`, which is `source` put onto another version, the finished effects under their labels there. */
export function carryEffects(source: Thread, thread: Thread, renames: Renames): void {
  if (!topOf(source).effects) return;
  const effects = new Effects(source, thread.live.graph, renames);
  const former: Record<string, EffectSignature> = {};
  for (const label of Object.keys(topOf(source).effects ?? {})) {
    const was = effects.asDone(label);
    if (was && !effects.isIntact(label)) former[effects.home(label)] = was;
  }
  thread.formerEffects = former;
  const suspectsOf = memoize((done: string) => effects.suspects(done));
  for (const flow of thread.flows.values()) {
    if (!isLane(flow) || !flow.effects) continue;
    // Whatever could be a finished effect counts as one from now on.
    const labels = Object.keys(flow.effects).flatMap((done) => [
      effects.home(done),
      ...suspectsOf(done),
    ]);
    flow.effects = Object.fromEntries(labels.map((label) => [label, true]));
  }
}
