// Draws a graph as a Mermaid flowchart. Ids are generated, so nothing that a user wrote is ever syntax.

import { clipped } from "../../base/text.ts";
import type { Graph } from "../../graph/graph.ts";
import { kindOf } from "../../graph/traits.ts";
import { figure, type Link, type Shape, START } from "./figure.ts";

/** A step, as far as a drawing needs it. */
export interface Trace {
  node: string;
  edge?: number;
}

/** Whatever is not plainly harmless is written as an entity, which Mermaid shows as that character. */
const escaped = (line: string): string =>
  line.replace(/[^\p{L}\p{N} ,.=≠≥≤…-]/gu, (character) => `#${character.codePointAt(0)};`);

const label = (lines: string[]): string =>
  `"${lines.map((line) => escaped(clipped(line, 121))).join("<br>")}"`;

function outlineOf(kind: Shape["kind"]): readonly string[] {
  if (kind === "start" || kind === "end") return ["((", "))"];
  return kind === "join" ? ["[\\", "/]"] : kindOf({ kind }).outline;
}

class Drawing {
  readonly #shapes: string[] = [];
  readonly #links: string[] = [];
  readonly #ids = new Map<string, string>();
  readonly #visited = new Set<string>();
  readonly #taken = new Set<string>();
  readonly #lit = { shapes: new Set<string>(), links: [] as number[] };

  constructor(graph: Graph, steps: Iterable<Trace>) {
    for (const { node, edge } of steps) {
      this.#visited.add(node);
      this.#taken.add(`${node} ${edge}`);
    }
    for (const part of figure(graph)) {
      if (part.mark === "shape") this.#shape(part);
      else if (part.mark === "link") this.#link(part);
      else if (part.mark === "close") this.#shapes.push("end");
      else this.#shapes.push(`subgraph ${this.#id(`${part.key}#box`)} [" "]`);
    }
  }

  #id(key: string): string {
    if (!this.#ids.has(key)) this.#ids.set(key, `n${this.#ids.size}`);
    return this.#ids.get(key) as string;
  }

  #shape({ key, kind, lines }: Shape): void {
    this.#shapes.push(this.#id(key) + outlineOf(kind).join(label(lines)));
    if (this.#visited.has(key)) this.#lit.shapes.add(this.#id(key));
  }

  #link({ from, to, words, edge }: Link): void {
    const entered = from === START ? this.#visited.size > 0 : this.#visited.has(to);
    if (edge ? this.#taken.has(`${edge.node} ${edge.index}`) : entered) {
      this.#lit.links.push(this.#links.length);
      this.#lit.shapes.add(this.#id(from)).add(this.#id(to));
    }
    const arrow = edge || from === START ? "-->" : "-.->";
    this.#links.push(`${this.#id(from)} ${arrow}${words && `|${label([words])}|`} ${this.#id(to)}`);
  }

  toString(): string {
    const { shapes, links } = this.#lit;
    const stroke = "stroke:#16a34a,stroke-width:3px";
    const marks =
      links.length === 0
        ? []
        : [
            `classDef taken ${stroke}`,
            `class ${[...shapes]} taken`,
            `linkStyle ${links} ${stroke}`,
          ];
    return `flowchart TD\n${[...this.#shapes, ...this.#links, ...marks].map((line) => `  ${line}\n`).join("")}`;
  }
}

/** Draws the graph, and marks the path that `steps` took. */
export const drawing = (graph: Graph, steps: Iterable<Trace> = []): string =>
  String(new Drawing(graph, steps));
