// A Worker cannot list its objects, so each thread reports its summary to a Directory object. No thread
// depends on what the Directory holds.

import { DurableObject } from "#workers";
import { sha256 } from "../../base/json.ts";
import type { ApprovalQuery, GroupQuery, ThreadQuery } from "../../service/ports.ts";
import {
  type Counts,
  NONE,
  type Outcomes,
  plus,
  totalOf,
} from "../../service/releases/outcomes.ts";
import type { Rollout } from "../../service/releases/rollout.ts";
import type { CounterTable } from "../../views/counters.ts";
import type { StatusCount } from "../../views/metrics.ts";
import { type Group, ofNodes, regrouped } from "../../views/metrics.ts";
import type { Page } from "../../views/page.ts";
import type { ApprovalItem, Summary, ThreadItem } from "../../views/summary.ts";
import { binding, type Reply, reply, unwrap } from "../bindings.ts";
import { sendable } from "../message-size.ts";
import { type Placed, Shard } from "./shard.ts";

/**
 * The number of shards is part of the stored format, because a thread's shard follows from it and the
 * thread's id.
 */
export const SHARDS = 4;

export const shardOf = (id: string): number => Number.parseInt(sha256(id).slice(0, 4), 16) % SHARDS;

export class DirectoryObject extends DurableObject {
  #shard: Shard | undefined;

  perform(name: keyof Shard, args: unknown[]): Promise<Reply<unknown>> {
    const { storage } = this.ctx;
    return reply(() => {
      const shard = this.#shard ?? storage.transactionSync(() => new Shard(storage.sql));
      this.#shard = shard;
      return storage.transactionSync(() =>
        (shard[name] as (...args: unknown[]) => unknown)(...args),
      );
    });
  }
}

/** Calls a method of one shard, wherever it lives. */
export type AskShard = <Name extends keyof Shard>(
  shard: number,
  name: Name,
  ...args: Parameters<Shard[Name]>
) => Promise<ReturnType<Shard[Name]>>;

function pageOf<Item>(found: Placed[], limit: number, order: 1 | -1): Page<Item> {
  const page = found.sort((a, b) => (a.place < b.place ? -order : order)).slice(0, limit);
  return {
    items: page.map(({ body }) => JSON.parse(body)),
    next: found.length > limit ? (page.at(-1)?.place as string) : null,
  };
}

/** Asks every shard, and merges their answers. */
export class Directory {
  readonly #ask: AskShard;

  constructor(ask: AskShard) {
    this.#ask = ask;
  }

  async #all<Name extends keyof Shard>(
    name: Name,
    ...args: Parameters<Shard[Name]>
  ): Promise<ReturnType<Shard[Name]>> {
    const parts = await Promise.all(
      Array.from({ length: SHARDS }, (_, shard) => this.#ask(shard, name, ...args)),
    );
    return parts.flat() as ReturnType<Shard[Name]>;
  }

  take(summary: Summary): Promise<void> {
    return this.#ask(shardOf(summary.id), "take", summary, Date.now());
  }

  enrol(graph: string): Promise<void> {
    return this.#ask(shardOf(graph), "enrol", graph);
  }

  graphs(): Promise<string[]> {
    return this.#all("graphs");
  }

  async threads(query: ThreadQuery): Promise<Page<ThreadItem>> {
    const { ids, limit } = query;
    if (!ids) return pageOf(await this.#all("threads", query), limit, -1);
    const parts = Array.from(Map.groupBy(ids, shardOf), ([shard, its]) =>
      this.#ask(shard, "threads", { ...query, ids: its }),
    );
    return pageOf((await Promise.all(parts)).flat(), limit, -1);
  }

  async approvals(query: ApprovalQuery): Promise<Page<ApprovalItem>> {
    return pageOf(await this.#all("approvals", query), query.limit, 1);
  }

  /** How many threads could still run, by graph, version and status. */
  async statusCounts(filter: Pick<GroupQuery, "graph" | "version"> = {}): Promise<StatusCount[]> {
    const rows = Map.groupBy(
      await this.#all("statusCounts", filter),
      ({ graph, version, status }) => `${graph} ${version} ${status}`,
    );
    return [...rows]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, parts]) => ({
        ...(parts[0] as StatusCount),
        threads: parts.reduce((sum, { threads }) => sum + threads, 0),
      }));
  }

  async groups(query: GroupQuery): Promise<Group[]> {
    return regrouped(await this.#all("groups", query), query.by);
  }

  /** Returns the versions whose totals have changed since a time. */
  async active(since: number): Promise<{ graph: string; version: string }[]> {
    return [
      ...new Map((await this.#all("active", since)).map((row) => [row.version, row])).values(),
    ];
  }

  /** How often the threads of a version have left each node by each exit and edge. */
  async counters(graph: string, version: string): Promise<CounterTable> {
    return ofNodes((await this.groups({ graph, version, by: [] }))[0]?.tally ?? {});
  }

  /** Where the threads of a rollout's two versions stand now, by the period in which they started. */
  async outcomes(
    graph: string,
    { version, from, periods, readyAt }: Pick<Rollout, "version" | "from" | "periods" | "readyAt">,
  ): Promise<Counts> {
    const now = Date.now();
    const until = readyAt ? Date.parse(readyAt) : now;
    const query = { graph, versions: [version, from], periods: periods.map(Date.parse), until };
    const answers = await this.#all("cohorts", query, now);
    const partsOf = (one: string): typeof answers => answers.filter((part) => part.version === one);
    const startedIn = (one: string, period: number): Outcomes =>
      totalOf(
        partsOf(one).map(({ since }) =>
          plus(since[period] as Outcomes, since[period + 1] ?? NONE, -1),
        ),
      );
    const running = (one: string): number =>
      partsOf(one).reduce((sum, part) => sum + part.running, 0);
    return {
      periods: periods.map((_, at) => ({ next: startedIn(version, at), old: startedIn(from, at) })),
      running: { next: running(version), old: running(from) },
    };
  }
}

export const directoryOf = (env: Cloudflare.Env): Directory =>
  new Directory((async (shard, name, ...args) =>
    unwrap(
      binding(env, "EDGEWEAVE_DIRECTORY").getByName(String(shard)).perform(name, sendable(args)),
    )) as AskShard);
