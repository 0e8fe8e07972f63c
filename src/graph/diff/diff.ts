// What differs between two versions of a graph, and which of it weakens a gate.

import { quoted } from "../../errors.ts";
import type { Node } from "../document.ts";
import type { Graph, Route } from "../graph.ts";
import { canonical, type Json, same } from "../json.ts";
import { fieldOf } from "../path.ts";
import { callsOf, directWrites, isCall } from "../traits.ts";
import {
  blanking,
  brief,
  type Change,
  type ChangeKind,
  changeKindOf,
  type Difference,
  differences,
  inWords,
  routesInWords,
  waysOf,
} from "./differences.ts";
import { Bypasses, gateFields } from "./gates.ts";
import {
  beyond,
  calleeOf,
  leastModes,
  lossOf,
  modeRank,
  silenceReason,
  weakeningOf,
} from "./weakening.ts";

/** Two versions of one document. A subgraph's are compared by a comparison of their own. */
class Comparison {
  readonly changes: Change[] = [];
  readonly #before: Graph;
  readonly #after: Graph;
  readonly #labels: string;
  readonly #paths: string;
  /** The least mode with which the old version called each target. */
  readonly #modes: Map<string, number>;
  readonly #gateFields: Set<string>;
  readonly #bypasses: Bypasses;

  constructor(before: Graph, after: Graph, labels: string, modes: Map<string, number>) {
    this.#before = before;
    this.#after = after;
    this.#labels = labels;
    this.#paths = labels.replace(/([^/]+)\//g, "nodes.$1.graph.");
    this.#modes = modes;
    this.#gateFields = gateFields(before);
    this.#bypasses = new Bypasses(before, after);
    for (const difference of differences(before.document, after.document)) {
      const said = { ...difference, text: inWords(difference) };
      this.#add(changeKindOf(difference), undefined, said, this.#headReason(difference));
    }
    const names = [before, after].flatMap(({ document }) => Object.keys(document.nodes));
    for (const name of new Set(names)) this.#node(name);
    this.#exposure();
  }

  #add(
    kind: ChangeKind,
    name: string | undefined,
    what: Difference & { text: string },
    weakens?: string,
  ): void {
    const node = name === undefined ? this.#labels.slice(0, -1) : this.#labels + name;
    this.changes.push({
      kind,
      ...(node && { node }),
      path: this.#paths + what.key,
      before: what.before ?? null,
      after: what.after ?? null,
      message: node ? `"${node}": ${what.text}` : what.text,
      ...(weakens && { weakens }),
    });
  }

  #feeds(fields: string[]): string | undefined {
    const fed = fields.filter((field) => this.#gateFields.has(field));
    return fed.length > 0
      ? `A gate relies on ${quoted(fed)}, which now gets its value in another way.`
      : undefined;
  }

  #headReason({ key, before, after }: Difference): string | undefined {
    const [old, now] = [[before ?? []].flat(), [after ?? []].flat()];
    if (key === "start")
      return this.#bypasses.rerouted("", [{ to: `${before}` }], [{ to: `${after}` }]);
    if (key === "input") return this.#feeds(beyond(now, old));
    if (/^(state\.properties|reducers)\./.test(key)) return this.#feeds(key.split(".").slice(-1));
    if (key !== "sensitive") return undefined;
    const shown = beyond(old, now).filter(
      (path) => !now.some((kept) => path.startsWith(`${kept}.`)),
    );
    return shown.length > 0 ? `${quoted(shown)} is no longer masked.` : undefined;
  }

  /** For what a node does that the one before it, if any, did not. */
  #newReason(old: Node | undefined, now: Node): string | undefined {
    const inside = now.kind === "subgraph" && old?.kind !== "subgraph" ? now.graph.nodes : {};
    if (callsOf(now).some((call) => modeRank(now) < (this.#modes.get(calleeOf(call)) ?? -1)))
      return "What was called as an effect is now called with a lower mode, or none.";
    return (
      Object.values(inside)
        .map((inner) => this.#newReason(undefined, inner))
        .find(Boolean) ?? this.#feeds(beyond(directWrites(now), old ? directWrites(old) : []))
    );
  }

  #keyReason(name: string, key: string, old: Node, now: Node): string | undefined {
    const reason = weakeningOf(key, old, now);
    if (reason) return reason;
    if (key === "ask") return silenceReason(this.#after, name, old);
    if (/^(handler|with\.url|writes|into|returns)$/.test(key)) return this.#newReason(old, now);
    if (fieldOf(key) !== "with") return undefined;
    const field = key.slice("with.".length);
    if (isCall(now))
      return now.handler === "set" ? this.#feeds(field ? [field] : now.writes) : undefined;
    const inner = now.kind === "subgraph" ? gateFields(this.#before.child(name)) : new Set();
    return (field ? inner.has(field) : inner.size > 0)
      ? "A gate in it relies on this, which now gets its value in another way."
      : undefined;
  }

  #node(name: string): void {
    const [old, now] = [this.#before, this.#after].map((graph) =>
      graph.has(name) ? graph.node(name) : undefined,
    );
    if (old && now && old.kind === now.kind) {
      for (const difference of differences(old, now)) {
        const said = {
          ...difference,
          key: `nodes.${name}.${difference.key}`,
          text: inWords(difference),
        };
        this.#add(
          changeKindOf(difference, now),
          name,
          said,
          this.#keyReason(name, difference.key, old, now),
        );
      }
      if (now.kind === "subgraph") {
        const [before, after] = [this.#before.child(name), this.#after.child(name)];
        const inner = new Comparison(before, after, `${this.#labels}${name}/`, this.#modes);
        for (const change of inner.changes) this.changes.push(change);
      }
    } else {
      const text =
        old && now
          ? `its kind changes from ${old.kind} to ${now.kind}.`
          : `this ${(old ?? now)?.kind} is ${old ? "removed" : "added"}.`;
      const said = { key: `nodes.${name}`, before: old as Json, after: now as Json, text };
      this.#add(
        "structure",
        name,
        said,
        (old && lossOf(old, now)) ?? (now && this.#newReason(old, now)),
      );
    }
    if (now) this.#edges(name);
  }

  #edges(name: string): void {
    const [old, now] = [this.#before, this.#after].map((graph) =>
      Map.groupBy(graph.routes(name), ({ on }) => on),
    ) as [Map<string, Route[]>, Map<string, Route[]>];
    for (const exit of new Set([...old.keys(), ...now.keys()])) {
      const [from, to] = [old.get(exit) ?? [], now.get(exit) ?? []];
      const [before, after] = [waysOf(from), waysOf(to)];
      if (same(before, after)) continue;
      const text = `the exit ${exit} leads to ${brief(routesInWords(to))}. Before: ${brief(routesInWords(from))}.`;
      this.#add(
        same(blanking(before, "when"), blanking(after, "when")) ? "condition" : "structure",
        name,
        { key: `edges.${name}.${exit}`, before, after, text },
        this.#before.has(name) ? this.#bypasses.ofExit(name, exit, from, to) : undefined,
      );
    }
  }

  /** Several edges may open a way together. It is laid to the last leg, or else to the first change. */
  #exposure(): void {
    const found = this.#bypasses.exposed();
    if (!found) return;
    const rewired = this.changes.filter(
      ({ path }) =>
        path.startsWith(this.#paths) &&
        /^(edges\.|start$|nodes\.[^.]+\.(lanes|start)$)/.test(path.slice(this.#paths.length)),
    );
    const leadsThere = ({ before, after }: Change): boolean =>
      [after, before].map((ways) => canonical(ways).includes(`"to":"${found.node}"`)).join() ===
      "true,false";
    const blamed = rewired.find(leadsThere) ?? rewired.find(({ weakens }) => weakens) ?? rewired[0];
    if (blamed)
      blamed.weakens ??= `"${found.node}" can now be reached without passing the gate "${found.gate}".`;
  }
}

/** Every difference between two versions, those inside subgraphs and agents' tools too. */
export const diff = (before: Graph, after: Graph): Change[] =>
  new Comparison(before, after, "", leastModes(before)).changes;
