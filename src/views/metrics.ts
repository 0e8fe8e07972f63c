// Threads' counters, added up, as figures that people can read.

import type * as z from "zod";
import { add, bucketsMs, type Counters, type CounterTable, subjects } from "./counters.ts";
import type * as shapes from "./shapes.ts";

/** The threads of one graph, or of one version, or with some values of their labels. */
export interface Group {
  graph: string;
  version?: string;
  labels: Record<string, string>;
  /** The counters. A Directory object of 0.1.0 sends them under this key. */
  tally: CounterTable;
}

/** The percentiles are the upper ends of buckets, and `null` above a week. */
export type Latency = z.output<typeof shapes.latency>;

export type Spending = z.output<typeof shapes.spending>;

export const endings = ["passed", "rejected", "failed", "cancelled"] as const;
export type Endings = Record<(typeof endings)[number], number>;

export type NodeMetrics = z.output<typeof shapes.nodeMetrics>;

export type Metrics = z.output<typeof shapes.metrics>;
export type StatusCount = z.output<typeof shapes.statusCount>;

/** Adds `more` to `table`, or with `sign` -1 takes it off. */
export function addCounters(
  table: CounterTable,
  more: CounterTable,
  sign: 1 | -1 = 1,
): CounterTable {
  for (const subject in more) {
    const [counters, added] = [table[subject] ?? {}, more[subject] as Counters];
    table[subject] = counters;
    for (const name in added) add(counters, name, sign * (added[name] as number));
  }
  return table;
}

/** Adds up the groups that agree on each of `by`: `version`, and the names of labels. */
export function regrouped(groups: Iterable<Group>, by: string[]): Group[] {
  const merged = new Map<string, Group>();
  for (const { graph, version, labels, tally: table } of groups) {
    const kept = Object.fromEntries(
      Object.entries(labels).filter(([name]) => by.includes(name) || by.includes("*")),
    );
    const head = { graph, version: by.includes("version") ? version : undefined, labels: kept };
    const key = JSON.stringify(head);
    merged.set(key, { ...head, tally: addCounters(merged.get(key)?.tally ?? {}, table) });
  }
  return [...merged].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group);
}

/** The entries whose keys start with `prefix`, without it. */
export const under = <Value>(record: Record<string, Value>, prefix: string): [string, Value][] =>
  Object.keys(record)
    .filter((key) => key.startsWith(prefix))
    .map((key) => [key.slice(prefix.length), record[key] as Value]);

export const ofNodes = (table: CounterTable): CounterTable =>
  Object.fromEntries(Object.entries(table).filter(([subject]) => !subject.startsWith("/")));

const total = (entries: [string, number][]): number =>
  entries.reduce((sum, [, count]) => sum + count, 0);

/** For each bucket, how many durations were at most its upper end. */
export function cumulative(counters: Counters): number[] {
  let sum = 0;
  return bucketsMs.map((most) => {
    sum += counters[`le:${most}`] ?? 0;
    return sum;
  });
}

function latencyOf(counters: Counters): Latency | null {
  const counts = cumulative(counters);
  const count = counts.at(-1) as number;
  const percentile = (share: number): number | null => {
    const most = bucketsMs[counts.findIndex((sum) => sum >= share * count)] as number;
    return Number.isFinite(most) ? most : null;
  };
  return count === 0
    ? null
    : { meanMs: (counters.ms ?? 0) / count, p50Ms: percentile(0.5), p95Ms: percentile(0.95) };
}

const spendingOf = ({
  inputTokens = 0,
  outputTokens = 0,
  costUsd = 0,
  unpriced,
}: Counters): Spending => ({
  inputTokens,
  outputTokens,
  costUsd: unpriced ? null : Math.round(costUsd * 1e9) / 1e9,
});

const endingsOf = ({ passed = 0, rejected = 0, failed = 0, cancelled = 0 }: Counters): Endings => ({
  passed,
  rejected,
  failed,
  cancelled,
});
const endedOf = (counters: Counters): number => total(Object.entries(endingsOf(counters)));

function nodeMetrics([node, counters]: [string, Counters]): NodeMetrics {
  const { retries = 0, returns = 0, joins, missing = 0, asked, askedMs = 0 } = counters;
  const exits = under(counters, "exit:");
  return {
    node,
    steps: total(exits),
    exits: Object.fromEntries(exits),
    edges: Object.fromEntries(under(counters, "edge:")),
    latency: latencyOf(counters),
    retries,
    returns,
    missingLanes: joins ? missing : undefined,
    people: asked
      ? {
          asked,
          meanWaitMs: askedMs / asked,
          rejectionRate: (counters["exit:rejected"] ?? 0) / asked,
        }
      : undefined,
    ...spendingOf(counters),
  };
}

export function metricsOf({ tally: table, ...group }: Group): Metrics {
  const whole = table[subjects.thread] ?? {};
  const models = under(table, subjects.model);
  const spent = models.reduce<CounterTable>(
    (sum, [, counters]) => addCounters(sum, { all: counters }),
    {},
  );
  const paths = under(table, subjects.path).map(([path, counters]) => ({
    path,
    threads: endedOf(counters),
    share: endedOf(counters) / endedOf(whole),
    ...endingsOf(counters),
    latency: latencyOf(counters),
    ...spendingOf(counters),
  }));
  const days = under(table, subjects.day).map(([day, counters]) => ({
    day,
    started: counters.started ?? 0,
    ...endingsOf(counters),
    ...spendingOf(counters),
  }));
  return {
    ...group,
    started: whole.started ?? 0,
    ...endingsOf(whole),
    latency: latencyOf(whole),
    ...spendingOf(spent.all ?? {}),
    paths: paths.sort((a, b) => b.threads - a.threads),
    nodes: Object.entries(ofNodes(table)).map(nodeMetrics),
    models: models.map(([model, counters]) => ({ model, ...spendingOf(counters) })),
    days: days.sort((a, b) => (a.day < b.day ? -1 : 1)),
  };
}
