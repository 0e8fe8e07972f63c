// Which candidate a search tries next, and whether its document alone rules it out.
import { EdgeweaveError, orRefusal } from "../../base/errors.ts";
import type { Document } from "../../graph/document.ts";
import { Graph } from "../../graph/graph.ts";
import type { AnyGraph } from "../../testing/any-graph.ts";
import type { Runnable } from "../run/runnable.ts";
import type { Runner } from "../run/runner.ts";
import { invalid } from "../suite.ts";
import { type Breach, gateBreaches, type NeededPaths, unseenEvidence } from "./constraints.ts";
import type { Edit } from "./variations.ts";

/** The option chosen for each variation, counted from 1. A 0 leaves the graph as it is. */
type Choices = number[];

export interface Proposal {
  name: string;
  choices?: Choices;
  /** The candidate's graph, which is absent if it fails a check. */
  runnable?: Runnable;
  breaches: Breach[];
}

export class Proposals {
  readonly #runner: Runner;
  readonly #axes: Edit[][];
  readonly #evidence: NeededPaths;
  readonly #tried = new Set<string>();
  /** Choices whose neighbours have all been tried. */
  readonly #surrounded = new Set<Choices>();

  constructor(runner: Runner, axes: Edit[][], evidence: NeededPaths) {
    this.#runner = runner;
    this.#evidence = evidence;
    const changes = (edit: Edit): boolean => {
      const document = this.#document();
      const error = orRefusal(() => edit.apply(document));
      if (error)
        throw invalid(`The variation ${edit.name} does not fit the graph. ${error.message}`);
      return JSON.stringify(document) !== JSON.stringify(this.#document());
    };
    this.#axes = axes.map((edits) => edits.filter(changes));
  }

  /** How many combinations there are. */
  get size(): number {
    return this.#axes.reduce((product, edits) => product * (edits.length + 1), 1);
  }

  #document(): Document {
    return JSON.parse(this.#runner.own.version.text);
  }

  #vetted(name: string, make: () => AnyGraph, conceded: Edit[]): Proposal {
    const runnable = orRefusal(() => this.#runner.runnable(make()));
    if (runnable instanceof EdgeweaveError) {
      const reasons = (runnable.body.findings ?? [runnable]).map(
        ({ code, message }) => `${code}: ${message}`,
      );
      return { name, breaches: reasons.map((reason) => ({ constraint: "check", reason })) };
    }
    const loosened = this.#document();
    for (const edit of conceded) orRefusal(() => edit.concede?.(loosened));
    const breaches = [
      ...gateBreaches(new Graph(loosened), runnable.graph),
      ...unseenEvidence(this.#evidence, this.#runner.own.graph, runnable.graph),
    ];
    return { name, runnable, breaches };
  }

  baseline(): Proposal {
    const choices = this.#axes.map(() => 0);
    this.#tried.add(choices.join());
    return { name: "baseline", choices, runnable: this.#runner.own, breaches: [] };
  }

  /** Proposes a graph that the user wrote whole. No change in it has consent. */
  written(name: string, graph: AnyGraph): Proposal {
    return this.#vetted(name, () => graph, []);
  }

  /**
   * Returns an untried neighbour of `choices`. The first option of every variation comes before the
   * second of any.
   */
  #neighbour(choices: Choices): Choices | undefined {
    const longest = Math.max(0, ...this.#axes.map((edits) => edits.length));
    for (let option = 0; option <= longest; option++) {
      for (const [axis, edits] of this.#axes.entries()) {
        const next = choices.with(axis, option);
        if (option <= edits.length && !this.#tried.has(next.join())) return next;
      }
    }
    this.#surrounded.add(choices);
    return undefined;
  }

  /**
   * Proposes untried choices that differ in one variation from the first of `near` that has such a
   * neighbour.
   */
  next(near: Choices[]): Proposal | undefined {
    for (const from of near) {
      const choices = this.#surrounded.has(from) ? undefined : this.#neighbour(from);
      if (!choices) continue;
      this.#tried.add(choices.join());
      const edits = choices.flatMap((option, axis) => this.#axes[axis]?.[option - 1] ?? []);
      // Changes of shape come last, since they may take away the node that another is for.
      const ordered = edits.toSorted((a, b) => Number(a.reshapes ?? 0) - Number(b.reshapes ?? 0));
      const make = (): Document => {
        const document = this.#document();
        for (const edit of ordered) edit.apply(document);
        return document;
      };
      return { ...this.#vetted(edits.map(({ name }) => name).join("; "), make, ordered), choices };
    }
    return undefined;
  }
}
