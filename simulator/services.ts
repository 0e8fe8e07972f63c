// Stand-ins for the channels and the outgoing webhook. Each may be down, throttle, or refuse for good.

import type { Json } from "../src/base/json.ts";
import { WEBHOOK } from "../src/core/messages.ts";
import { type Context, Refused } from "../src/runtime/handler.ts";
import type { Outgoing } from "../src/views/outgoing.ts";
import { HOUR, Injected, MINUTE, SECOND } from "./faults.ts";
import type { Simulation } from "./simulation.ts";
import type { Delivery } from "./witness.ts";
import type { World } from "./world.ts";

/** The channels of the people in the graphs, and the webhook. */
const SERVICES = ["user", "email", WEBHOOK];
const STATED_DELAYS_MS = [SECOND, 20 * SECOND, 10 * MINUTE, 3 * HOUR];

const kindOf = (service: string): "webhook" | "channel" =>
  service === WEBHOOK ? "webhook" : "channel";

export function beginServiceOutages(simulation: Simulation): void {
  for (const service of SERVICES)
    for (const how of ["down", "throttles", "refuses"] as const)
      simulation.mayBegin(`${kindOf(service)} ${how}`, service);
}

/** Takes one attempt to send a message, and records it for the checkers. */
export async function deliver(
  { simulation, witness }: World,
  service: string,
  outgoing: Outgoing,
  { thread, key, signal }: Context,
): Promise<Json> {
  const [kind, order, at] = [kindOf(service), witness.next(), simulation.clock.now()];
  const delivery: Delivery = { order, at, service, key, outgoing, isTaken: false };
  witness.of(thread).deliveries.push(delivery);
  simulation.trace(thread, "sends", service, outgoing.kind, key.slice(0, 6));
  if (simulation.injects("delivery slow", service))
    await simulation.sleep(simulation.random.pick([1, 20, SECOND, 5 * SECOND]));
  if (simulation.meets(`${kind} refuses`, service)) throw new Refused("The address is unknown.");
  if (simulation.meets(`${kind} throttles`, service)) {
    const delayMs = simulation.random.pick(STATED_DELAYS_MS);
    if (!signal.aborted) delivery.throttled = { at: simulation.clock.now(), delayMs };
    throw new Refused("Too many requests.", { retryAfter: `${delayMs}ms` });
  }
  if (simulation.meets(`${kind} down`, service)) await simulation.failCall(`${kind} down`);
  delivery.isTaken = true;
  if (simulation.injects("delivery's reply lost", service)) throw new Injected("No reply.");
  return "message";
}
