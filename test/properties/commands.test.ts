// A random walk of commands, in any order and whether or not they make sense, over graphs with
// every kind of node. Transactions and snapshots are made small, so that their seams fall everywhere.
import { afterEach, expect, test, vi } from "vitest";
import { limits } from "../../src/base/limits.ts";
import { toSnapshot } from "../../src/core/snapshot.ts";
import { Journal } from "../../src/runtime/journal.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { findings } from "../support/documents.ts";
import { hasEnded, nameIn } from "../support/drive.ts";
import { caseCounter, diceOf, graphFrom, outline, tapes } from "../support/generate.ts";
import { forAll } from "../support/property.ts";
import { enrich, walk } from "../support/walk.ts";

const usual = { ...limits };
afterEach(() => {
  Object.assign(limits, usual);
  vi.restoreAllMocks();
});

/** All that is stored of a thread, and all that is derived from that. */
function picture(thread) {
  const ids = (flows) => [...flows].map(({ id }) => id).sort();
  return {
    stored: JSON.parse(toSnapshot(thread)),
    phases: Object.values(thread.live.phases).map(ids),
    flows: [...thread.flows.values()].map(({ live: { path, calls, fork } }) => [
      [path, calls],
      fork && [fork.opened, fork.undo?.id, fork.ended, fork.working],
    ]),
  };
}

test("whatever is asked of a thread, it ends, owes nothing, and loads as it stood", async () => {
  const { count, rarerThan } = caseCounter();
  const journal = vi.spyOn(Journal.prototype, "commit");
  const storage = vi.spyOn(MemoryStore.prototype, "commit");
  await forAll(500, [tapes, tapes], async (shape, schedule) => {
    const dice = diceOf(schedule);
    const generated = graphFrom(shape, { wild: dice.chance(70) });
    const document = enrich(generated, dice);
    if (findings(document).length > 0) return;
    const transactionFacts = dice.pick([usual.transactionFacts, 1, 4]);
    Object.assign(limits, {
      transactionFacts,
      snapshotLength: dice.pick([usual.snapshotLength, 1]),
    });
    journal.mockClear();
    storage.mockClear();
    const live = () => journal.mock.lastCall[0];
    const store = () => storage.mock.contexts[0];
    const { world, thread, view, met } = await walk(document, dice, () =>
      expect(picture(new Journal(store()).load())).toEqual(picture(live())),
    );

    expect(view).toSatisfy(hasEnded);
    expect(view.error?.code).not.toBe("no_grant");
    expect(store().alarm).toBeNull();
    expect(Object.values(live().live.phases).flatMap((flows) => [...flows])).toEqual([]);

    const nodes = outline(document);
    const steps = await thread.history();
    const effects = steps.filter(({ key, exit }) => key && exit === "completed");
    expect(new Set(effects.map(({ key }) => key)).size).toBe(effects.length);
    const inputs = new Map(world.calls.map(({ key, input }) => [key, input]));
    for (const { node, key, input } of world.calls)
      if (nodes[nameIn(node)]?.node.kind === "effect") expect(input).toEqual(inputs.get(key));

    const cases = ["a retry", "a retry refused", "a late command", "approval", "ask", "wait"];
    count({
      ...Object.fromEntries([...cases, "effect"].map((name) => [name, met.has(name)])),
      "a snapshot": store().snapshots.length > 0,
      "a reminder": world.notices.some(({ reminder }) => reminder),
      "an undo": steps.some(({ exit }) => exit === "undone"),
      "a spent budget": view.error?.code === "budget_exhausted",
      cancelled: view.status === "cancelled",
      completed: view.status === "completed",
    });
  });
  expect(rarerThan(3)).toEqual([]);
});
