import { crc32 } from "node:zlib";
import { audit } from "./audit.ts";
import { calm } from "./calm.ts";
import { occupy } from "./platform/ambient.ts";
import { rollOut } from "./rollout.ts";
import { Storm } from "./storm.ts";
import { subjectOf } from "./subject.ts";
import { type Counts, Weather } from "./weather.ts";
import { type Breach, World } from "./world.ts";

export interface Outcome {
  breaches: Breach[];
  counts: Counts;
  /** Of all that the threads stored. The same seed always gives the same. */
  digest: number;
}

export async function simulate(seed: number, print?: (line: string) => void): Promise<Outcome> {
  const subject = subjectOf(seed);
  const weather = new Weather(seed, print);
  const versions = subject.editions.map(({ version }) => version);
  const vacate = occupy(weather, versions, (line) => world.shown("The log", line));
  const world = new World(weather, subject);
  try {
    await (subject.rollsOut ? rollOut(world) : new Storm(world).blow());
    await calm(world);
    if (world.breaches.length === 0) await audit(world);
  } catch (error) {
    weather.errors.push(error);
  } finally {
    vacate();
  }
  for (const error of weather.errors)
    world.breach("errors", (error as Error).stack ?? String(error));
  const rows = [...world.machines.values()].flatMap(
    ({ host, remains }) => (remains ?? host).store.rows,
  );
  return { breaches: world.breaches, counts: weather.counts, digest: crc32(rows.join()) };
}
