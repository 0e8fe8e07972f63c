// The metrics as Prometheus text. Users' labels are on the series of threads and models, and not on those
// of nodes and paths, so that the two never multiply.

import { bucketsMs, type Counters, subjects } from "../views/counters.ts";
import { cumulative, endings, type Group, ofNodes, regrouped, under } from "../views/metrics.ts";
import type { Directory } from "./ports.ts";

/** A version that nothing has run on for this long is no longer reported. */
const ACTIVE_MS = 30 * 24 * 3600 * 1000;

const families = {
  threads_unfinished: ["gauge", "Threads that could still run, by status"],
  threads_started_total: ["counter", "Threads started"],
  threads_ended_total: ["counter", "Threads ended, by outcome"],
  thread_seconds: ["histogram", "From a thread's start to its end"],
  tokens_total: ["counter", "Tokens of model calls"],
  cost_usd_total: ["counter", "Cost of the model calls whose price is known"],
  path_threads_total: ["counter", "Threads ended, by the path that they took"],
  path_cost_usd_total: ["counter", "Cost of the threads that took a path"],
  steps_total: ["counter", "Steps, by node and exit"],
  node_seconds: [
    "histogram",
    "From a visit's start to its end, waits for lanes and people included",
  ],
  retries_total: ["counter", "Attempts after a visit's first"],
  returns_total: ["counter", "Visits after a flow's first"],
  missing_lanes_total: ["counter", "Lanes still open when their join closed"],
  asked_total: ["counter", "Visits at which people were asked"],
  asked_seconds_total: ["counter", "Time spent waiting for people"],
} as const;

type Labels = Record<string, string | undefined>;

const escaped = (value: string): string => value.replace(/[\\"]/g, "\\$&").replace(/\n/g, "\\n");

class Exposition {
  readonly #lines = new Map<keyof typeof families, string[]>();

  add(family: keyof typeof families, labels: Labels, value: number | undefined, suffix = ""): void {
    if (value === undefined) return;
    const pairs = Object.entries(labels).map(([name, text = ""]) => `${name}="${escaped(text)}"`);
    const lines = this.#lines.get(family) ?? [];
    lines.push(`edgeweave_${family}${suffix}{${pairs.join(",")}} ${value}\n`);
    this.#lines.set(family, lines);
  }

  histogram(family: keyof typeof families, labels: Labels, counters: Counters): void {
    const counts = cumulative(counters);
    for (const [index, most] of bucketsMs.entries())
      this.add(
        family,
        { ...labels, le: Number.isFinite(most) ? String(most / 1000) : "+Inf" },
        counts[index],
        "_bucket",
      );
    this.add(family, labels, (counters.ms ?? 0) / 1000, "_sum");
    this.add(family, labels, counts.at(-1), "_count");
  }

  toString(): string {
    return [...this.#lines]
      .map(([family, lines]) => {
        const [type, help] = families[family];
        return `# HELP edgeweave_${family} ${help}\n# TYPE edgeweave_${family} ${type}\n${lines.join("")}`;
      })
      .join("");
  }
}

function addThreads(text: Exposition, { graph, version, labels, tally: table }: Group): void {
  const base = { graph, version, ...labels };
  const whole = table[subjects.thread] ?? {};
  text.add("threads_started_total", base, whole.started ?? 0);
  for (const outcome of endings)
    text.add("threads_ended_total", { ...base, outcome }, whole[outcome] ?? 0);
  text.histogram("thread_seconds", base, whole);
  for (const [model, counters] of under(table, subjects.model)) {
    text.add("tokens_total", { ...base, model, direction: "input" }, counters.inputTokens);
    text.add("tokens_total", { ...base, model, direction: "output" }, counters.outputTokens);
    text.add("cost_usd_total", { ...base, model }, counters.costUsd);
  }
}

function addNodes(text: Exposition, { graph, version, tally: table }: Group): void {
  for (const [path, counters] of under(table, subjects.path)) {
    text.add("path_threads_total", { graph, version, path }, cumulative(counters).at(-1));
    text.add("path_cost_usd_total", { graph, version, path }, counters.costUsd);
  }
  for (const [node, counters] of Object.entries(ofNodes(table))) {
    const base = { graph, version, node };
    for (const [exit, count] of under(counters, "exit:"))
      text.add("steps_total", { ...base, exit }, count);
    text.histogram("node_seconds", base, counters);
    text.add("retries_total", base, counters.retries);
    text.add("returns_total", base, counters.returns);
    text.add("missing_lanes_total", base, counters.joins && (counters.missing ?? 0));
    text.add("asked_total", base, counters.asked);
    text.add("asked_seconds_total", base, counters.asked && (counters.askedMs ?? 0) / 1000);
  }
}

export async function prometheus(directory: Directory): Promise<string> {
  const text = new Exposition();
  for (const { threads, ...labels } of await directory.statusCounts())
    text.add("threads_unfinished", labels, threads);
  for (const version of await directory.active(Date.now() - ACTIVE_MS)) {
    const groups = await directory.groups({ ...version, by: ["version", "*"] });
    for (const group of groups) addThreads(text, group);
    for (const group of regrouped(groups, ["version"])) addNodes(text, group);
  }
  return String(text);
}
