// A suite, checked once, on which any number of versions can be run.

import type { Thread } from "../core/thread.ts";
import { EdgeweaveError, messageOf, quoted } from "../errors.ts";
import type { Tally } from "../graph/coverage.ts";
import { leastModes } from "../graph/diff/weakening.ts";
import type { Graph } from "../graph/graph.ts";
import { isObject } from "../graph/json.ts";
import { modelHandlers } from "../graph/model-call.ts";
import { fieldOf } from "../graph/path.ts";
import { asksPeople, callsOf } from "../graph/traits.ts";
import { graphOf } from "../graph/version.ts";
import { checked } from "../operations/requests.ts";
import type { Handlers } from "../runtime/handler.ts";
import { builtIn } from "../runtime/handlers/built-in.ts";
import { scrubOf } from "../views/mask.ts";
import { addTally } from "../views/metrics.ts";
import { casesOf } from "./cases.ts";
import type { Company } from "./cast.ts";
import { drive, type Piece, type Trial } from "./drive.ts";
import { judgeDocument, objection } from "./judge.ts";
import type { Takes } from "./live.ts";
import { Meter } from "./meter.ts";
import type { CaseResult } from "./report.ts";
import { checkExpect, failuresOf, labelsOf } from "./score.ts";
import { isBuilt, type Subject, subjectOf } from "./subject.ts";
import {
  type AnyGraph,
  type AnySuite,
  entry,
  type NamedCase,
  type Settings,
  settingsSchema,
} from "./suite.ts";

export const invalid = (message: string): EdgeweaveError =>
  new EdgeweaveError("invalid_request", message);

/** What each part of a suite may name. A misspelt name would let something else answer. */
function namesIn(
  graphs: Graph[],
): Record<"labels" | "tasks" | "effects" | "waits" | "models", Set<string>> {
  const nodes = graphs.flatMap((graph) => [...graph.everyNode()]);
  const calls = (kind: string): string[] =>
    nodes.flatMap(({ label, node }) =>
      node.kind === kind
        ? callsOf(node).flatMap((call) => [call === node ? label : `${label}.undo`, call.handler])
        : [],
    );
  const models = nodes
    .flatMap(({ node }) => callsOf(node))
    .flatMap((call) =>
      modelHandlers.has(call.handler) && isObject(call.with) ? `${call.with.model}` : [],
    );
  const waits = nodes.filter(({ node }) => asksPeople(node) || node.kind === "wait");
  return {
    labels: new Set(nodes.map(({ label }) => label)),
    tasks: new Set(calls("task")),
    effects: new Set(calls("effect")),
    waits: new Set(waits.map(({ label }) => label)),
    models: new Set(models),
  };
}

function checkNames(
  part: string,
  table: object | undefined,
  what: string,
  ...known: Set<string>[]
): void {
  const strays = Object.keys(table ?? {}).filter((name) => !known.some((some) => some.has(name)));
  if (strays.length > 0) throw invalid(`${part} names ${quoted(strays)}, which is no ${what}.`);
}

export interface Watch {
  /** After each case. */
  onCase?(result: CaseResult, trial: Trial): void;
  /** No case starts once it is aborted. */
  signal?: AbortSignal;
}

export class Bench {
  readonly settings: Settings;
  meter: Meter;
  /** The suite's own graph, then the others that it was set up for. */
  readonly subjects: [Subject, ...Subject[]];
  readonly cases: NamedCase[];
  readonly #suite: AnySuite;
  readonly #code: Handlers;
  readonly #barred: Set<string>;
  readonly #takes: Takes | undefined;
  readonly #judge: Subject | undefined;

  constructor(suite: AnySuite, others: AnyGraph[] = [], takes?: Takes) {
    if (!isObject(suite) || !isObject(suite.graph) || typeof suite.cases !== "object")
      throw invalid("A suite is an object with a graph and its cases.");
    const {
      graph,
      cases,
      handlers,
      models = [],
      code = [],
      env: _,
      check: __,
      ...settings
    } = suite as AnySuite;
    this.#suite = suite;
    this.#takes = takes;
    this.settings = checked(settingsSchema, settings);
    this.meter = new Meter(this.settings.budget);
    this.#code = new Map([
      ...builtIn,
      ...code,
      ...models,
      ...(isBuilt(graph) ? graph.handlers : []),
    ]);
    this.subjects = [this.subject(graph), ...others.map((other) => this.subject(other))];

    const graphs = this.subjects.map(({ version }) => graphOf(version));
    const modes = graphs.flatMap((one) => [...leastModes(one)]);
    this.#barred = new Set(modes.flatMap(([target, rank]) => (rank < 0 ? [] : target)));
    const { labels, tasks, effects, waits, models: named } = namesIn(graphs);
    const vet = ({
      expect,
      answers,
      results,
    }: Pick<NamedCase, "expect" | "answers" | "results">): void => {
      checkExpect(expect, graphs, labels);
      checkNames("answers", answers, "approval, question or wait", waits);
      checkNames("results", results, "task, effect or handler", tasks, effects);
    };
    const { judge, prices } = this.settings;
    vet(this.settings);
    checkNames("handlers", handlers, 'task. An effect takes its result from "results"', tasks);
    const offered = Object.keys(prices).filter((model) => {
      const llm = this.#code.get("llm");
      return llm && !llm.lacks?.({ handler: "llm", with: { model } }, graphs[0] as Graph);
    });
    checkNames("prices", prices, "node, model or handler", tasks, effects, named, new Set(offered));
    this.#judge = judge && this.#judging(judge, graphs[0] as Graph);
    this.cases = casesOf(cases, graphs[0] as Graph, (given) => {
      vet(given);
      for (const { version, admit } of this.subjects)
        graphOf(version).fields.checkInput(admit(given.input));
    });
  }

  /** Throws `invalid_graph` unless it passes its checks. A document gets the code of the suite's graph. */
  subject(graph: AnyGraph): Subject {
    const own = this.#suite.graph;
    return subjectOf(graph, this.#code, isBuilt(own) ? own.inputSchema : undefined);
  }

  #judging(judge: NonNullable<Settings["judge"]>, graph: Graph): Subject {
    const strays = judge.reads?.filter((path) => graph.fields.schema(fieldOf(path)) === undefined);
    if (strays?.length)
      throw invalid(`The judge reads ${quoted(strays)}, which the state does not have.`);
    if (!this.#code.has("llm")) throw invalid('A judge needs "models", from edgeweave/models.');
    return subjectOf(judgeDocument(judge), this.#code);
  }

  #piece(
    { version, declarations, tasks }: Subject,
    own: Pick<Company, "settings" | "scripts">,
  ): Piece {
    const { env = {} } = this.#suite;
    return {
      version,
      declarations,
      company: { ...own, tasks, barred: this.#barred, env, meter: this.meter, takes: this.#takes },
    };
  }

  async #failures({ outcome, problem }: Trial, given: NamedCase, graph: Graph): Promise<string[]> {
    if (problem) return [problem];
    const { expect, judge } = this.settings;
    const failures = failuresOf(outcome, given, expect, graph);
    try {
      failures.push(...[(await this.#suite.check?.(outcome as never, given)) || []].flat());
    } catch (error) {
      failures.push(`check threw: ${messageOf(error)}`);
    }
    // The judge costs money, and cannot pass what has failed already.
    if (failures.length > 0 || !judge || !this.#judge) return failures;
    const settings = {
      live: true,
      prices: { judge: entry(this.settings.prices, judge.model) ?? {} },
    };
    const piece = this.#piece(this.#judge, { settings, scripts: {} });
    return [(await objection(piece, judge, outcome, given)) ?? []].flat();
  }

  /** The results are in the order of the cases. */
  async run(
    subject: Subject,
    cases: NamedCase[],
    watch: Watch = {},
  ): Promise<{ results: CaseResult[]; tally: Tally }> {
    const graph = graphOf(subject.version);
    const piece = this.#piece(subject, {
      settings: this.settings,
      scripts: this.#suite.handlers ?? {},
    });
    const results: CaseResult[] = [];
    const tally: Tally = {};
    const queue = cases.entries();
    let broken = false;
    const work = async (): Promise<void> => {
      for (const [index, given] of queue) {
        watch.signal?.throwIfAborted();
        const trial = await drive(piece, { ...given, input: subject.admit(given.input) });
        const found = await this.#failures(trial, given, graph);

        const failures = found.length > 0 ? scrubOf(trial.journal.load() as Thread)(found) : found;
        const { status, path, costUsd, latencyMs } = trial.outcome;
        const labels = labelsOf(trial.shown, given, graph);
        const passed = failures.length === 0;
        results[index] = {
          id: given.id,
          passed,
          failures,
          status,
          path,
          labels,
          costUsd,
          latencyMs,
        };
        addTally(tally, trial.tally);
        if (this.meter.unpriced && this.meter.budget.costUsd !== undefined)
          throw invalid(
            "The budget is in dollars, but a model has no price. Give it { model, price }.",
          );
        if (broken) return;
        watch.onCase?.(results[index], trial);
      }
    };
    try {
      await Promise.all(Array.from({ length: this.settings.concurrency }, work));
    } finally {
      broken = true;
    }
    return { results, tally };
  }
}
