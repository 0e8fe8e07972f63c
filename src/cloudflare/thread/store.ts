import { limits } from "../../limits.ts";
import type { Commit, Store } from "../../runtime/ports.ts";
import { Log } from "../log.ts";

/** A thread's rows in its object's SQLite. A snapshot starts with the number of the row that it is as of. */
export class SqlStore implements Store {
  readonly #storage: DurableObjectStorage;
  readonly #journal: Log;
  readonly #snapshots: Log;
  #headEnd = 0;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
    this.#journal = new Log(storage.sql, "journal");
    this.#snapshots = new Log(storage.sql, "snapshots");
  }

  head(): string | undefined {
    const [text, seq = 0] = this.#journal.one(1) ?? [];
    this.#headEnd = seq;
    return text;
  }

  since(steps: number): ReturnType<Store["since"]> {
    const stored = this.#snapshots.lastMarked(steps);
    const journal = this.#journal;
    function* rowsAfter(seq: number): Generator<string> {
      for (const [text] of journal.read(seq + 1)) yield text;
    }
    if (stored === undefined) return { rows: rowsAfter(this.#headEnd) };
    return {
      snapshot: stored.slice(stored.indexOf("\n") + 1),
      rows: rowsAfter(Number.parseInt(stored, 10)),
    };
  }

  commit({ erase, rows, snapshot, alarm }: Commit): void {
    const [only] = rows;
    // One statement is a transaction by itself, and that is nearly every step.
    if (
      only &&
      rows.length === 1 &&
      only.length < limits.chunkLength &&
      !erase &&
      !snapshot &&
      alarm === undefined
    ) {
      this.#journal.append(only);
      return;
    }
    try {
      this.#storage.transactionSync(() => {
        if (erase) for (const log of [this.#journal, this.#snapshots]) log.clear();
        for (const row of rows) this.#journal.append(row);
        if (snapshot)
          this.#snapshots.append(`${this.#journal.last}\n${snapshot.text}`, snapshot.steps);
        if (alarm !== undefined)
          void (alarm === null ? this.#storage.deleteAlarm() : this.#storage.setAlarm(alarm));
      });
    } catch (error) {
      this.#journal.forget();
      this.#snapshots.forget();
      throw error;
    }
  }

  async wipe(): Promise<void> {
    await this.#storage.deleteAll();
    for (const log of [this.#journal, this.#snapshots]) log.forget();
  }

  sync(): Promise<void> {
    return this.#storage.sync();
  }
}
