// The second part of a seed: the faults stop, and every thread must get on with no help but answers.
import { storedView } from "./checks/loads.ts";
import { unrest } from "./checks/rest.ts";
import { respond } from "./people.ts";
import { HOUR } from "./simulation.ts";
import type { World } from "./world.ts";

const MOST_ROUNDS = 200;

/** Only a request can repair a dropped alarm, so those threads alone get one. */
async function nudge(world: World): Promise<void> {
  const dropped = [...world.machines.values()].filter(({ alarmDropped }) => alarmDropped);
  if (dropped.length > 0) await world.simulation.run(world.simulation.clock.now() + HOUR);
  for (const machine of dropped) await machine.perform("read", [0]);
}

/** People learn what to answer from storage, since a read would hide a missing alarm by repairing it. */
export async function recover(world: World): Promise<void> {
  const { simulation, machines } = world;
  simulation.healed = true;
  simulation.trace("healed");
  if (world.missing) world.deploy();
  await simulation.run(simulation.clock.now());
  await nudge(world);
  const seen = new Map<string, number>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    if (!(await simulation.run())) break;
    let answered = false;
    for (const { id, host } of machines.values()) {
      if (seen.get(id) === host.store.rows.length) continue;
      seen.set(id, host.store.rows.length);
      const view = storedView(host.store);
      const problem = view && unrest(view);
      if (problem) return world.violation("rest", `${id}: ${problem}`);
      // Some threads are left waiting for good.
      if (!view?.waits.length || simulation.random.chance(10)) continue;
      answered = true;
      for (const wait of view.waits) respond(world, id, wait).catch(simulation.report);
    }
    if (!answered) return;
  }
  world.violation("alarms", "It never comes to rest.");
}
