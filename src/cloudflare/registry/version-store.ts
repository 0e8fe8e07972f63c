// A graph's versions, each with what is known about it. It belongs to the graph's Registry.

import { EdgeweaveError } from "../../base/errors.ts";
import { limits } from "../../base/limits.ts";
import type { Version } from "../../graph/version.ts";
import type { Author } from "../../service/releases/requests.ts";
import type { EvalResult, VersionView } from "../../service/releases/views.ts";
import { Log } from "../log.ts";

interface Entry {
  view: VersionView;
  row: number;
}

export class VersionStore {
  readonly #graph: string;
  readonly #kv: SyncKvStorage;
  readonly #sql: SqlStorage;

  constructor(graph: string, { kv, sql }: DurableObjectStorage) {
    this.#graph = graph;
    this.#kv = kv;
    this.#sql = sql;
  }

  /** A new one each time, so that it remembers nothing of a transaction that was rolled back. */
  get #texts(): Log {
    return new Log(this.#sql, "versions");
  }

  #entry(version: string): Entry {
    const entry = this.#kv.get<Entry>(`version/${version}`);
    if (entry) return entry;
    throw new EdgeweaveError("unknown_version", `"${this.#graph}" has no version ${version}.`);
  }

  #amend(version: string, change: Partial<VersionView>): VersionView {
    const entry = this.#entry(version);
    const view = { ...entry.view, ...change };
    this.#kv.put(`version/${version}`, { ...entry, view });
    return view;
  }

  has(version: string): boolean {
    return this.#kv.get(`version/${version}`) !== undefined;
  }

  add({ version, text }: Version, source: VersionView["source"], author: Author = {}): void {
    const { owner } = JSON.parse(text);
    const publishedAt = new Date().toISOString();
    const view = { version, owner, publishedAt, source, ...author, evals: [] };
    this.#kv.put<Entry>(`version/${version}`, { view, row: this.#texts.append(text) });
  }

  text(version: string): string {
    return this.#texts.one(this.#entry(version).row)?.[0] as string;
  }

  view(version: string): VersionView {
    return this.#entry(version).view;
  }

  /** The oldest first. */
  list(): VersionView[] {
    const entries = Array.from(this.#kv.list<Entry>({ prefix: "version/" }), ([, entry]) => entry);
    return entries.sort((a, b) => a.row - b.row).map(({ view }) => view);
  }

  annotate(version: string, note: string | undefined): VersionView {
    return this.#amend(version, { note });
  }

  addEval(version: string, result: EvalResult): VersionView {
    const others = this.view(version).evals.filter(({ suite }) => suite !== result.suite);
    if (others.length >= limits.evalSuites) {
      const message = `A version keeps the results of ${limits.evalSuites} suites. Use the name of one that it has.`;
      throw new EdgeweaveError("too_large", message);
    }
    return this.#amend(version, { evals: [...others, result] });
  }
}
