// What differs between two versions of a graph, and which of it may weaken a gate.

import { type Json, same } from "../../base/json.ts";
import type { Graph, IndexedEdge } from "../../graph/graph.ts";
import {
  blanking,
  brief,
  type Change,
  type ChangeKind,
  changeKindOf,
  type Difference,
  differences,
  edgesInWords,
  inWords,
  waysOf,
} from "./differences.ts";
import { Marks } from "./marks.ts";
import type { Reason } from "./weakening.ts";

/** Compares two versions of one document. Each subgraph gets a comparison of its own. */
class Comparison {
  readonly changes: Change[] = [];
  readonly #before: Graph;
  readonly #after: Graph;
  readonly #labels: string;
  readonly #paths: string;
  readonly #marks: Marks;

  constructor(before: Graph, after: Graph, labels: string, marks: Marks) {
    this.#before = before;
    this.#after = after;
    this.#labels = labels;
    this.#paths = labels.replace(/([^/]+)\//g, "nodes.$1.graph.");
    this.#marks = marks;
    for (const difference of differences(before.document, after.document)) {
      const said = { ...difference, text: inWords(difference) };
      this.#add(changeKindOf(difference), undefined, said, marks.ofHead(difference));
    }
    const names = [before, after].flatMap(({ document }) => Object.keys(document.nodes));
    for (const name of new Set(names)) this.#node(name);
  }

  #add(
    kind: ChangeKind,
    name: string | undefined,
    what: Difference & { text: string },
    weakens: Reason,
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
          this.#marks.ofKey(name, difference.key),
        );
      }
      if (now.kind === "subgraph") {
        const [before, after] = [this.#before.child(name), this.#after.child(name)];
        const inner = new Comparison(
          before,
          after,
          `${this.#labels}${name}/`,
          this.#marks.inside(name),
        );
        for (const change of inner.changes) this.changes.push(change);
      }
    } else {
      const text =
        old && now
          ? `its kind changes from ${old.kind} to ${now.kind}.`
          : `this ${(old ?? now)?.kind} is ${old ? "removed" : "added"}.`;
      const said = { key: `nodes.${name}`, before: old as Json, after: now as Json, text };
      this.#add("structure", name, said, this.#marks.ofNode(name));
    }
    if (now) this.#edges(name);
  }

  #edges(name: string): void {
    const [old, now] = [this.#before, this.#after].map((graph) =>
      Map.groupBy(graph.edgesFrom(name), ({ on }) => on),
    ) as [Map<string, IndexedEdge[]>, Map<string, IndexedEdge[]>];
    for (const exit of new Set([...old.keys(), ...now.keys()])) {
      const [from, to] = [old.get(exit) ?? [], now.get(exit) ?? []];
      const [before, after] = [waysOf(from), waysOf(to)];
      if (same(before, after)) continue;
      const text = `the exit ${exit} leads to ${brief(edgesInWords(to))}. Before: ${brief(edgesInWords(from))}.`;
      this.#add(
        same(blanking(before, "when"), blanking(after, "when")) ? "condition" : "structure",
        name,
        { key: `edges.${name}.${exit}`, before, after, text },
        this.#marks.ofExit(name, exit, from, to),
      );
    }
  }
}

/** Every difference between two versions, those inside subgraphs and agents' tools too. */
export const diff = (before: Graph, after: Graph): Change[] =>
  new Comparison(before, after, "", new Marks(before, after)).changes;
