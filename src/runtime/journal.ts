// A thread in storage. The first row is its identity and its own copy of its graph version. Each
// later row is a time and the facts decided at that time.

import { type Identity, newThread } from "../core/beginnings.ts";
import { evolve } from "../core/evolve.ts";
import type { Fact } from "../core/facts.ts";
import type { Thread } from "../core/thread.ts";
import { fromSnapshot, toSnapshot } from "../core/upkeep/snapshot.ts";
import { checkFormat, EdgeweaveError } from "../errors.ts";
import { graphOf, packed, remember, type Version } from "../graph/version.ts";
import { limits } from "../limits.ts";
import type { Summary } from "../views/summary.ts";
import type { Commit, Store } from "./ports.ts";
import { parseRow, rowOf } from "./rows.ts";
import { upgradedRows } from "./upgrade.ts";

/** The version of the journal's format. It covers the first row, the facts and the snapshots. */
const FORMAT = 2;
/** Snapshots then add a quarter to the journal at most, and a load replays four snapshots' worth at most. */
const SNAPSHOT_GAP = 4;
/** A longer one is kept only if it halves what a load must read. */
const SMALL_SNAPSHOT = 32 * 1024;

/** A thread as of a snapshot, and the rows that come after. */
interface Past {
  thread: Thread;
  snapshotLength: number;
  rows: Iterable<string>;
}

/** The only row of a deleted thread. */
export interface Grave extends Pick<Thread, "id" | "startedAt"> {
  /** A tombstone of format 1 does not name its graph. */
  graph?: string;
  deletedUntil: number;
  /** What the Directory has yet to be told. */
  owed: Summary[];
}

export class Journal {
  readonly #store: Store;
  #head: string | undefined;
  #grownLength = 0;
  #snapshotLength = 0;
  /** Of the last snapshot that was made, stored or not. */
  #weighedLength = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Of what a load would read, which the thread in memory is no larger than. */
  get length(): number {
    return this.#snapshotLength + this.#grownLength;
  }

  /** A new thread. Nothing is stored until its first commit. */
  begin(version: Version, identity: Omit<Identity, "version">): Thread {
    const { graph, text } = packed(version);
    const whole = { ...identity, version: version.version };
    this.#head = `${JSON.stringify({ format: FORMAT, graph, ...whole })}\n${text}`;
    return newThread(graphOf(version), whole);
  }

  #first(): [fields: Identity & Partial<Grave> & { graph: string }, document: string] | undefined {
    const head = this.#store.head();
    if (head === undefined) return undefined;
    const lineEnd = head.indexOf("\n");
    const { format, ...fields } = JSON.parse(head.slice(0, lineEnd));
    const text = head.slice(lineEnd + 1);
    if (format !== 1) checkFormat("thread", format, FORMAT);
    else if (fields.deletedUntil === undefined) {
      fields.formerRules = true;
      this.#store.rewrite((rows) => this.#upgraded(fields, text, rows));
    }
    return [fields, text];
  }

  /** The commits that write a journal of format 1 anew. */
  *#upgraded(
    fields: Identity & { graph: string },
    text: string,
    rows: Iterable<string>,
  ): Generator<Commit> {
    const { graph: id, ...identity } = fields;
    const graph = graphOf({ graph: id, version: identity.version, text });
    this.#grownLength = this.#snapshotLength = this.#weighedLength = 0;
    yield { rows: [`${JSON.stringify({ format: FORMAT, ...fields })}\n${text}`] };
    for (const [thread, facts, at] of upgradedRows(graph, identity, rows)) {
      const row = rowOf(at, facts);
      this.#grownLength += row.length;
      yield { rows: [row], snapshot: this.#snapshot(thread) };
    }
  }

  grave(): Grave | undefined {
    const [fields] = this.#first() ?? [];
    return fields?.deletedUntil === undefined ? undefined : (fields as Grave);
  }

  bury(grave: Grave, alarm?: number): void {
    this.#store.commit({
      erase: true,
      rows: [`${JSON.stringify({ format: FORMAT, ...grave })}\n`],
      alarm,
    });
  }

  /** The version that the thread is on. */
  versionOf({ live, version, document }: Thread): Version {
    const text = document ?? (this.#first()?.[1] as string);
    return remember({ graph: live.graph.document.id, version, text }).version;
  }

  /** Every row. Each is a line of JSON, but the first, which is two. */
  *rows(): Generator<string> {
    const [fields, text] = this.#first() as [Identity & { graph: string }, string];
    yield `${JSON.stringify({ format: FORMAT, ...fields })}\n${remember({ graph: fields.graph, version: fields.version, text }).version.text}`;
    yield* this.#store.since(-1).rows;
    // An export is read at its reader's pace, and one that was cut short must not pass for whole.
    if (this.#first()?.[0].nonce !== fields.nonce)
      throw new EdgeweaveError("unknown_thread", "The thread was deleted while it was being read.");
  }

  /** The thread at some point before it had finished more than `steps` steps. With -1, before its first fact. */
  past(steps: number): Past | undefined {
    const first = this.#first();
    if (!first || first[0].deletedUntil !== undefined) return undefined;
    const [{ graph: id, ...identity }, text] = first;
    const graph = graphOf({ graph: id, version: identity.version, text });
    const { snapshot, rows } = this.#store.since(steps);
    const thread = snapshot ? fromSnapshot(graph, snapshot) : newThread(graph, identity);
    return { thread, snapshotLength: snapshot?.length ?? 0, rows };
  }

  load(): Thread | undefined {
    const past = this.past(Number.MAX_SAFE_INTEGER);
    this.#head = undefined;
    this.#grownLength = 0;
    this.#snapshotLength = this.#weighedLength = past?.snapshotLength ?? 0;
    if (!past) return undefined;
    for (const row of past.rows) {
      const [at, ...facts] = parseRow(row);
      for (const fact of facts) evolve(past.thread, fact, at);
      this.#grownLength += row.length;
    }
    return past.thread;
  }

  /** Takes a snapshot when the journal has grown by a multiple of the last, so the total stays linear. */
  commit(thread: Thread, facts: Fact[], at: number, alarm: number | null | undefined): void {
    const rows = this.#head === undefined ? [] : [this.#head];
    // A new thread takes the place of the tombstone that reserved its id.
    const erase = (rows.length > 0 && this.#store.head() !== undefined) || undefined;
    this.#head = undefined;
    if (facts.length > 0) {
      const row = rowOf(at, facts);
      rows.push(row);
      this.#grownLength += row.length;
    }
    const snapshot = rows.length > 0 ? this.#snapshot(thread) : undefined;
    if (rows.length > 0 || alarm !== undefined)
      this.#store.commit({ erase, rows, alarm, snapshot });
  }

  #snapshot(thread: Thread): Commit["snapshot"] {
    if (this.#grownLength < Math.max(SNAPSHOT_GAP * this.#weighedLength, limits.snapshotLength))
      return undefined;
    const text = toSnapshot(thread);
    this.#weighedLength = text.length;
    // A thread that only adds to its state is as long as its rows, and loads as soon from those.
    if (text.length > SMALL_SNAPSHOT && 2 * text.length > this.length) return undefined;
    this.#snapshotLength = text.length;
    this.#grownLength = 0;
    return { steps: thread.counts.steps, text };
  }
}
