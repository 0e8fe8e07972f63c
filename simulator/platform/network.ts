import { Injected } from "../faults.ts";
import type { Simulation } from "../simulation.ts";

/** Makes one call, which may be lost or late, between a Worker and an object, or between two objects. */
export async function transmit<Reply>(
  simulation: Simulation,
  what: string,
  deliver: () => Promise<Reply>,
): Promise<Reply> {
  if (simulation.injects("message lost", what)) throw new Injected("The message was lost.");
  if (simulation.injects("message arrives after its sender gave up", what)) {
    simulation.sleep(simulation.delay()).then(deliver).catch(simulation.report);
    throw new Injected("The sender gave up.");
  }
  if (simulation.injects("message late", what)) await simulation.sleep(simulation.delay());
  const reply = await deliver();
  if (simulation.injects("reply lost", what)) throw new Injected("The reply was lost.");
  if (simulation.injects("message late", what)) await simulation.sleep(simulation.delay());
  return reply;
}
