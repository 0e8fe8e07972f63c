// The real shards of the Directory, behind a stand-in for their binding.
import { reply } from "../../src/cloudflare/bindings.ts";
import { SHARDS } from "../../src/cloudflare/directory/directory.ts";
import { Shard } from "../../src/cloudflare/directory/shard.ts";
import type { Simulation } from "../simulation.ts";
import { transmit } from "./network.ts";
import { Database } from "./sqlite.ts";

const databases = Array.from({ length: SHARDS }, () => new Database());
const shards = databases.map(({ sql }) => new Shard(sql));

export function directoryBinding(simulation: Simulation): object {
  for (const database of databases) database.rewind();
  const getByName = (number: string) => ({
    async perform(name: keyof Shard, given: unknown[]) {
      // A summary shares its counters with the thread, which goes on while the message is on its way.
      const args = JSON.parse(JSON.stringify(given));
      const shard = shards[Number(number)] as Shard;
      await simulation.reach("Directory down");
      return transmit(simulation, `Directory.${name}`, () =>
        reply(() => Reflect.apply(shard[name], shard, args)),
      );
    },
  });
  return { getByName };
}
