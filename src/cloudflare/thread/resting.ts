// Objects share an isolate's 128 MB, and each would keep its thread until the platform evicts it.
import { limits } from "../../base/limits.ts";
import type { Pump } from "../../runtime/pump.ts";

/** The large threads of this isolate by their length, the one that was used longest ago first. */
const resting = new Map<Pump, number>();
let restingLength = 0;

function remove(pump: Pump): void {
  restingLength -= resting.get(pump) ?? 0;
  resting.delete(pump);
}

/** After each request and alarm. A thread that is at work stays, and comes back here when that ends. */
export function makeRoom(used: Pump): void {
  remove(used);
  const { length } = used.journal;
  if (length < limits.snapshotLength) return;
  for (const [pump] of resting) {
    if (restingLength + length <= limits.restingLength) break;
    remove(pump);
    pump.unload();
  }
  resting.set(used, length);
  restingLength += length;
}
