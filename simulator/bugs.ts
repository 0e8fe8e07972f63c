// Bugs to plant, to show that the checkers catch them. Each is a change to one source file's text
// as Node loads it, so the product has no hook for any of them.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import type { Breach } from "./world.ts";

interface Bug {
  file: string;
  from: string;
  to: string;
  caughtBy: Breach["checker"];
  /** The first that caught it, where the test starts to look. */
  seed: number;
}

export const bugs: Record<string, Bug> = {
  "stale-yes": {
    file: "core/nodes/approval.ts",
    from: "if (hash !== visit.hash)",
    to: "if (false)",
    caughtBy: "grant",
    seed: 438,
  },
  "late-yes": {
    file: "core/decide.ts",
    from: 'if (input.type !== "recover" && input.type !== "rebase") catchUp(turn);',
    to: 'if (input.type === "launch") catchUp(turn);',
    caughtBy: "grant",
    seed: 9,
  },
  "new-key-after-crash": {
    file: "runtime/run.ts",
    from: "keyOf(this.thread, this.address)",
    to: "keyOf(this.thread, this.address + (this.visit.cutoffs ?? ''))",
    caughtBy: "keys",
    seed: 2,
  },
  "crash-means-not-sent": {
    file: "core/outcome.ts",
    from: "{ ...what, unknown: true, retry }, true)",
    to: "{ ...what, unknown: false, retry }, true)",
    caughtBy: "ledger",
    seed: 89,
  },
  "cancel-drops-payment": {
    file: "core/stop.ts",
    from: '(node.mode === "destructive" || node.undo !== undefined)',
    to: "(node.undo !== undefined)",
    caughtBy: "ledger",
    seed: 609,
  },
  "failed-write-acknowledged": {
    file: "runtime/pump.ts",
    from: "this.#alarm.forget();",
    to: "if (!this.#alarm.ringing) return turn;",
    caughtBy: "acknowledged",
    seed: 18,
  },
  "retry-starts-over": {
    file: "core/evolve.ts",
    from: "flow.next = node;",
    to: "flow.next = flow.live.opener ? node : flow.live.graph.document.start;",
    caughtBy: "once",
    seed: 330,
  },
  "join-merges-twice": {
    file: "core/join.ts",
    from: "winners.slice(0, 1) : received",
    to: "winners.slice(0, 1) : [...received, ...received]",
    caughtBy: "once",
    seed: 16,
  },
  "held-for-ever": {
    file: "core/nodes/call.ts",
    from: "{ wakeAt, problem, lacked: true }",
    to: "{ wakeAt: null, problem, lacked: true }",
    caughtBy: "rest",
    seed: 105,
  },
  "needless-alarm": {
    file: "runtime/pump.ts",
    from: "wakeAt(thread, now) ?? Infinity",
    to: "wakeAt(thread, now) ?? (now - thread.updatedAt < 5 ? now + 60_000 : Infinity)",
    caughtBy: "alarms",
    seed: 2,
  },
  "snapshot-forgets-writes": {
    file: "core/upkeep/snapshot.ts",
    from: "attach(thread, stored)",
    to: "attach(thread, { ...stored, writes: {} })",
    caughtBy: "loads",
    seed: 20,
  },
  "old-summary-wins": {
    file: "cloudflare/directory/shard.ts",
    from: "known.seq >= seq",
    to: "known.seq === seq",
    caughtBy: "lists",
    seed: 30,
  },
  "summary-counted-whole": {
    file: "cloudflare/directory/totals.ts",
    from: "risen(tally, before)",
    to: "tally",
    caughtBy: "metrics",
    seed: 1,
  },
};

/** Call this before the product is imported. */
export function plant(name: string): void {
  const { file, from, to } = bugs[name] as Bug;
  const url = new URL(`../src/${file}`, import.meta.url);
  const parts = readFileSync(url, "utf8").split(from);
  if (parts.length !== 2)
    throw new Error(`The bug "${name}" no longer applies: src/${file} must have "${from}" once.`);
  registerHooks({
    load: (loading, context, next) =>
      loading === url.href
        ? { ...next(loading, context), source: parts.join(to) }
        : next(loading, context),
  });
}
