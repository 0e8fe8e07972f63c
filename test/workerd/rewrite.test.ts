// The conversion of a journal of format 1, cut off in an object's real SQLite.
import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { SqlStore } from "../../src/cloudflare/thread/store.ts";
import { replay } from "../../src/history/replay/replay.ts";
import { Journal } from "../../src/runtime/journal.ts";
import exported from "../formats/exports/0.1.0/sum.jsonl?raw";
import { threadObject } from "./api.ts";

const [head, document, ...rows] = exported.trim().split("\n");

test("a conversion that fails after any of its writes leaves storage as it was, and the next one finishes", () =>
  runInDurableObject(threadObject("cut-off-rewrite"), (_, { storage }) => {
    const { sql } = storage;
    const dump = () =>
      ["sqlite_master", "journal", "snapshots"].map((table) =>
        sql.exec(`SELECT * FROM ${table}`).toArray(),
      );
    new SqlStore(storage).commit({
      rows: [`${head}\n${document}`, ...rows],
      snapshot: { steps: 1, text: "A stand-in for a snapshot of format 1." },
    });
    const before = dump();

    let writesLeft = 0;
    function exec(query, ...values) {
      if (!query.startsWith("SELECT") && writesLeft-- === 0) throw new Error("Cut off.");
      return sql.exec(query, ...values);
    }
    const transactionSync = (work) => storage.transactionSync(work);
    const journal = new Journal(new SqlStore({ sql: { exec }, transactionSync }));
    let cuts = 0;
    for (let thread = null; !thread; ) {
      writesLeft = cuts;
      try {
        thread = journal.load();
      } catch (error) {
        expect([error.message, dump()]).toEqual(["Cut off.", before]);
        cuts++;
      }
    }

    expect(cuts).toBeGreaterThan(rows.length / 2);
    const next = new Journal(new SqlStore(storage));
    expect(replay(next, next.load())).toEqual({ same: true });
    expect(next.load().counts.steps).toBe(3);
    expect(sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'former'").toArray()).toEqual([]);
  }));
