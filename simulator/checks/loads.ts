// What is stored adds up to what the live object shows, with its snapshots and without them.
import { canonical } from "../../src/base/json.ts";
import { Journal } from "../../src/runtime/journal.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { type ThreadView, threadView } from "../../src/views/thread.ts";
import type { World } from "../world.ts";

/** A thread as its storage alone has it, with no request made to its object. */
export function storedView(store: MemoryStore): ThreadView | undefined {
  const thread = new Journal(store).load();
  // A load marks every flow that ever moved as having more to do, which reads as running.
  thread?.live.unsettled.splice(0);
  return thread && threadView(thread);
}

/** What has yet to settle is not stored, so only a load's own transaction tells running from waiting. */
const comparable = (view: ThreadView | undefined): string =>
  canonical({ ...view, status: view?.status.replace("running", "waiting") });

export const isAlike = (one: ThreadView | undefined, other: ThreadView): boolean =>
  comparable(one) === comparable(other);

export async function compareLoads(world: World, id: string): Promise<void> {
  const machine = world.machines.get(id);
  if (!machine) return;
  const { store } = machine.host;
  const reading = machine.perform("read", [0]);
  const rows = store.rows.length;
  const live = await reading;
  if (!("value" in live) || rows !== store.rows.length) return;
  const bare = new MemoryStore();
  bare.rows.push(...store.rows);
  for (const cold of store.snapshots.length > 0 ? [store, bare] : [store]) {
    world.simulation.count("compared: cold loads");
    if (!isAlike(storedView(cold), live.value as ThreadView))
      world.violation("loads", `${id}: A cold load differs from the live thread.`);
  }
}
