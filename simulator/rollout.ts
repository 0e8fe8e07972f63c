// A storm of another kind: a staged rollout, while the receiver has one ailment that the seed picks.
import { unwrap } from "../src/cloudflare/bindings.ts";
import { registryOf } from "../src/cloudflare/registry/catalog.ts";
import { look, request } from "./callers.ts";
import { PLAN } from "./checks/rollout.ts";
import type { Trouble } from "./outside.ts";
import { retry } from "./people.ts";
import type { Edition } from "./subject.ts";
import { type Fault, MINUTE, SECOND } from "./weather.ts";
import type { World } from "./world.ts";

const THREADS = 11;
const RETRIES = 4;

/** These would make threads fail by themselves, or leave them unfinished when the rollout is judged. */
const confounding: Fault[] = [
  "handler outlasts its timeout",
  "handler hangs",
  "handler throws",
  "handler refuses",
  "effect's reply lost",
  "alarm dropped",
];

const ailments = {
  "no ailment": () => undefined,
  "the new version is held": ({ input }) => (input.revised ? "unanswered" : undefined),
  "the new version fails": ({ input }) => (input.revised ? "refused" : undefined),
  "an outage holds both": () => "unanswered",
  "an outage fails both": () => "busy",
  "one thread fails again and again": (_, thread) => (thread === "first" ? "refused" : undefined),
} satisfies Record<string, Trouble>;

function start(world: World, id: string, amount: number, version?: string): Promise<void> {
  const input = { amount, items: [], tenant: "a" };
  return request(world, id, { type: "start", input, version }, (client) =>
    client.start(world.subject.document.id, input, { id, version }),
  );
}

/** Runs `work` with no faults, and then lets the threads come to rest and be listed. */
async function inFairWeather({ weather }: World, work: () => Promise<unknown>): Promise<void> {
  weather.healed = true;
  await work();
  await weather.run(weather.clock.now() + 2 * MINUTE);
  weather.healed = false;
}

async function failAgainAndAgain(world: World, version: string): Promise<void> {
  await start(world, "first", 50, version);
  for (let left = RETRIES; left > 0; left--) {
    await world.weather.sleep(10 * SECOND);
    if ((await look(world, "first"))?.status === "failed") await retry(world, "first");
  }
}

export async function rollOut(world: World): Promise<void> {
  const { weather, subject, env } = world;
  const { dice, clock } = weather;
  const [{ version: old }, { version: next }] = subject.editions as [Edition, Edition];
  const ailment = dice.pick(Object.keys(ailments) as (keyof typeof ailments)[]);
  const hitsBoth = ailment.startsWith("an outage");
  weather.count(`rollouts: ${ailment}`);
  weather.trace("ailment:", ailment);
  for (const fault of confounding) weather.mix.delete(fault);
  world.outside.trouble = ailments[ailment];

  await inFairWeather(world, async () => {
    for (const version of [old, next])
      await unwrap(registryOf(env, old.graph).publish(version, {}));
    await world.client().rollout(old.graph, { ...PLAN, version: next.version });
    // An outage can be told from a bad version only once the old version has met it too.
    for (let index = 0; hitsBoth && index < PLAN.minThreads; index++)
      await start(world, `old${index}`, 50, old.version);
  });
  if (ailment === "one thread fails again and again") {
    failAgainAndAgain(world, next.version).catch(weather.report);
    await weather.run(clock.now() + dice.pick([MINUTE, 40 * MINUTE]));
  }
  for (let index = 0; index < THREADS; index++) {
    const id = `t${index}-${dice.below(1000)}`;
    start(world, id, hitsBoth || dice.chance(50) ? 50 : 5).catch(weather.report);
    await weather.run(clock.now() + dice.pick([0, 5, SECOND]));
    for (const outage of ["Directory down", "KV down"] as const) weather.mayGoDown(outage);
    if (weather.strikes("crash at any time", id)) world.machines.get(id)?.kill();
  }
}
