// A thread's running totals, for metrics and coverage. They only rise.
import type { Counters, Tally } from "../../graph/coverage.ts";
import { isObject, sha256 } from "../../graph/json.ts";
import type { Usage } from "../bounds/usage.ts";
import type { Left } from "../facts.ts";
import { type Flow, labelOf } from "../flow.ts";
import { type Thread, type ThreadEnd, topOf } from "../thread.ts";
import type { CallVisit, Visit } from "../visit.ts";

export type { Counters, Tally };

export const subjects = { thread: "/thread", path: "/path/", day: "/day/", model: "/model/" };

/** The upper ends of the buckets that a duration is counted in: up to a week, and then the rest. */
export const bucketsMs = [
  10,
  100,
  1000,
  10_000,
  60_000,
  600_000,
  3_600_000,
  86_400_000,
  604_800_000,
  Infinity,
];
const bucketNames = bucketsMs.map((most) => `le:${most}`);
const QUICK_MS = bucketsMs[0] as number;
/** For each edge: its quick steps, their milliseconds, and how many of them were returns. */
const QUICK_SLOTS = 3;
const PATH_NODES = 16;

function countersOf({ tally }: Pick<Thread, "tally">, subject: string): Counters {
  tally[subject] ??= {};
  return tally[subject];
}

export function add(counters: Counters, name: string, amount = 1): void {
  if (amount !== 0) counters[name] = (counters[name] ?? 0) + amount;
}

function time(counters: Counters, ms: number): void {
  add(counters, "ms", Math.max(0, ms));
  add(counters, bucketNames[bucketsMs.findIndex((most) => ms <= most)] as string);
}

function addUsage(counters: Counters, used: Usage): void {
  for (const name of ["inputTokens", "outputTokens", "costUsd", "unpriced"] as const)
    add(counters, name, used[name]);
}

const dayOf = (at: number): string => subjects.day + new Date(at).toISOString().slice(0, 10);

export function countStart(thread: Thread, at: number): void {
  for (const subject of [subjects.thread, dayOf(at)]) add(countersOf(thread, subject), "started");
}

function countExit(
  counters: Counters,
  exit: string,
  edge: number | undefined,
  steps: number,
): void {
  add(counters, `exit:${exit}`, steps);
  if (edge !== undefined) add(counters, `edge:${edge}`, steps);
}

/** Most steps are quick and follow an edge. They only raise numbers in a list, which `tallyOf` spells out. */
export function countStep(
  thread: Thread,
  flow: Flow,
  { exit, edge, detail }: Left,
  at: number,
): void {
  const visit = flow.visit as Visit;
  const { prefix, graph } = flow.live;
  const ms = Math.max(0, at - visit.since);
  const returned = (flow.visits[visit.node] ?? 0) > 1;
  if (edge !== undefined && ms <= QUICK_MS && visit.kind === "call" && visit.sends === 1) {
    thread.quick[prefix] ??= new Array(QUICK_SLOTS * graph.document.edges.length).fill(0);
    const counts = thread.quick[prefix];
    const slot = QUICK_SLOTS * edge;
    (counts[slot] as number)++;
    (counts[slot + 1] as number) += ms;
    if (returned) (counts[slot + 2] as number)++;
    return;
  }
  const counters = countersOf(thread, labelOf(flow));
  countExit(counters, exit, edge, 1);
  time(counters, ms);
  if (returned) add(counters, "returns");
  if (visit.kind === "call" && visit.sends) add(counters, "retries", visit.sends - 1);
  else if (visit.kind === "fork" && isObject(detail) && Array.isArray(detail.missing)) {
    add(counters, "joins");
    add(counters, "missing", detail.missing.length);
  } else if (visit.kind === "approval" && visit.people.length > 0) {
    add(counters, "asked");
    add(counters, "askedMs", ms);
    if (exit === "rejected") add(countersOf(thread, subjects.thread), "noes");
  }
}

/** Once the visit is over, when its estimates have been corrected. */
export function countUsage(thread: Thread, flow: Flow, { used, model }: CallVisit): void {
  if (!used) return;
  for (const subject of [labelOf(flow), subjects.model + model, dayOf(thread.updatedAt)])
    addUsage(countersOf(thread, subject), used);
}

/** The top level's nodes, in the order that they were first visited. */
export function pathOf(nodes: string[]): string {
  if (nodes.length <= PATH_NODES) return nodes.join(" → ");
  const middle = `(${nodes.length - 8} more, ${sha256(nodes.join("/")).slice(0, 6)})`;
  return [...nodes.slice(0, 4), middle, ...nodes.slice(-4)].join(" → ");
}

export function countEnd(thread: Thread, { status, verdict }: ThreadEnd, at: number): void {
  const { visits, used } = topOf(thread);
  const whole = countersOf(thread, subjects.thread);
  const path = countersOf(thread, subjects.path + pathOf(Object.keys(visits)));
  for (const counters of [whole, path, countersOf(thread, dayOf(at))])
    add(counters, verdict ?? status);
  for (const counters of [whole, path]) time(counters, at - thread.startedAt);
  if (status !== "cancelled" && (verdict === "rejected" || whole.noes)) add(whole, "turnedDown");
  if (used) addUsage(path, used);
}

export function tallyOf(thread: Thread): Tally {
  const tally: Tally = {};
  for (const subject in thread.tally) tally[subject] = { ...thread.tally[subject] };
  for (const [prefix, counts] of Object.entries(thread.quick)) {
    for (const [edge, { from, on }] of thread.live.graph.graphAt(prefix).document.edges.entries()) {
      const steps = counts[QUICK_SLOTS * edge];
      if (!steps) continue;
      const counters = countersOf({ tally }, prefix + from);
      countExit(counters, on as string, edge, steps);
      add(counters, bucketNames[0] as string, steps);
      add(counters, "ms", counts[QUICK_SLOTS * edge + 1]);
      add(counters, "returns", counts[QUICK_SLOTS * edge + 2]);
    }
  }
  return tally;
}
