// An operator who forks threads, moves them between versions, and reads all that can be read of them.
import type { Client } from "../src/service/client.ts";
import type { ThreadView } from "../src/views/thread.ts";
import { insist, request } from "./callers.ts";
import { AMOUNTS } from "./graphs/state.ts";
import { type Edition, editionOf, lastName } from "./subject.ts";
import type { World } from "./world.ts";

/** The `nodes` of a migration: the new name of each node that has one. */
function renames(from: Edition, to: Edition): Record<string, string> {
  const pairs = [...from.labels].flatMap(([identity, label]) => {
    const name = lastName(to.labels.get(identity) ?? label);
    return name === lastName(label) ? [] : [[label, name]];
  });
  return Object.fromEntries(pairs);
}

export function fork(world: World, parent: ThreadView, id: string, onto?: Edition): Promise<void> {
  const { weather } = world;
  const { dice } = weather;
  const amount = dice.chance(30) ? dice.pick(AMOUNTS) : undefined;
  const forkOptions = {
    id,
    step: dice.chance(30) ? parent.steps : dice.below(parent.steps + 1),
    version: onto?.version.version,
    set: amount && { amount },
    effects: dice.pick(["reuse", "live", "live"]),
  };
  weather.trace(parent.id, "is forked", forkOptions);
  return request(world, id, { type: "fork", amount }, (client) =>
    client.thread(parent.id).fork(forkOptions),
  );
}

/** Some migrations leave out the renames, and the thread must then be refused or come to no harm. */
export function migrate(world: World, view: ThreadView, to: Edition): Promise<void> {
  const { weather, subject } = world;
  const { dice } = weather;
  const { version } = to.version;
  const amount = dice.chance(30) ? dice.pick(AMOUNTS) : undefined;
  const nodes = dice.chance(85) ? renames(editionOf(subject, view.version), to) : {};
  weather.trace(view.id, "is given the names", nodes);
  return request(world, view.id, { type: "migration", version, amount }, async (client) => {
    const plan = await client
      .thread(view.id)
      .migrate({ version, nodes, state: amount && { amount } });
    if (Object.keys(nodes).length > 0) weather.count("acknowledged: migration with renames");
    return plan;
  });
}

/** Makes one of the requests that change nothing. Its reply is searched for secrets, as all are. */
export async function inspect(world: World, id: string, other: Edition): Promise<void> {
  const { dice } = world.weather;
  const { version } = other.version;
  const reads: ((client: Client) => Promise<unknown>)[] = [
    (client) => client.thread(id).migrate({ version, dryRun: true }),
    (client) => client.thread(id).replay({ version }),
    (client) => client.thread(id).step(1 + dice.below(4)),
    (client) => client.thread(id).record(),
    async (client) => {
      const { items } = await client.approvals();
      return [items, items[0] && (await client.approval(items[0].id))];
    },
  ];
  await insist(world, dice.pick(reads), 1);
}
