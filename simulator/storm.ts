// The first part of a seed: commands and faults at random moments.
import { unwrap } from "../src/cloudflare/bindings.ts";
import { registryOf } from "../src/cloudflare/registry/catalog.ts";
import { EdgeweaveError } from "../src/errors.ts";
import { insist, request } from "./callers.ts";
import { compareLoads } from "./checks/loads.ts";
import { EVENTS } from "./graphs.ts";
import { AMOUNTS } from "./outside.ts";
import { cancel, respond, sendEvent } from "./people.ts";
import { HANDLERS } from "./subject.ts";
import { HOUR, MINUTE, SECOND } from "./weather.ts";
import type { World } from "./world.ts";

/** A fork may make one more. */
const MOST_THREADS = 3;

export class Storm {
  readonly #world: World;
  readonly #ids: string[] = [];
  /** Waits that someone has in hand. */
  readonly #taken = new Set<string>();
  #published = 1;

  constructor(world: World) {
    this.#world = world;
  }

  #version(): string {
    const { weather, subject } = this.#world;
    return weather.dice.pick(subject.versions.slice(0, this.#published)).version;
  }

  async #start(): Promise<void> {
    const world = this.#world;
    const { dice } = world.weather;
    if (this.#ids.length >= MOST_THREADS) return;
    const [id, graph] = [`t${this.#ids.length}`, world.subject.document.id];
    const items = [1, 2, 3].slice(0, dice.pick([0, 1, 2, 2, 2, 3]));
    const input = { amount: dice.pick(AMOUNTS), items, tenant: dice.pick(["a", "a", "b"]) };
    const version = dice.chance(30) ? this.#version() : undefined;
    this.#ids.push(id);
    if (dice.chance(10)) {
      const unnamed = await insist(world, (client) => client.start(graph, input), 1);
      if (unnamed && "id" in unnamed) this.#ids[this.#ids.indexOf(id)] = unnamed.id;
      return;
    }
    await request(world, id, { type: "start", input, version }, async (client) => {
      const started = await client.start(graph, input, { id, version }).catch((error) => {
        if (error.code === "unknown_version")
          world.breach("acknowledged", "A published version was not found.");
        throw error;
      });
      return !started.dropped;
    });
  }

  async #release(): Promise<void> {
    const world = this.#world;
    const [first, second] = world.subject.versions;
    const published = await insist(world, () =>
      unwrap(registryOf(world.env, first.graph).publish(second, {})),
    );
    if (published === undefined) return;
    this.#published = 2;
    const canary = world.weather.dice.chance(30) ? { version: first.version, percent: 50 } : null;
    const release = { version: this.#version(), canary };
    if (await insist(world, (client) => client.release(first.graph, release)))
      world.weather.count("acknowledged: release");
  }

  /** Reads a thread, and does what its status calls for. */
  async #attend(id: string): Promise<void> {
    const world = this.#world;
    const { dice } = world.weather;
    const within = dice.chance(10) ? "5s" : undefined;
    const view = await insist(world, (client) => client.thread(id).read({ wait: within }), 1);
    if (!view || view instanceof EdgeweaveError) return;
    world.witness.sawLog(id, view.state.log);
    if (view.status === "failed" && dice.chance(40))
      await request(world, id, { type: "retry" }, (client) => client.thread(id).retry());
    const open = view.waits.filter((wait) => !this.#taken.has(wait.id) || dice.chance(10));
    const each = open.map(async (wait) => {
      this.#taken.add(wait.id);
      await respond(world, id, wait);
      this.#taken.delete(wait.id);
    });
    await Promise.all(each);
  }

  async #fork(parent: string): Promise<void> {
    const world = this.#world;
    const { dice } = world.weather;
    const view = await insist(world, (client) => client.thread(parent).read(), 1);
    if (!view || view instanceof EdgeweaveError || this.#ids.length > MOST_THREADS) return;
    const fork = {
      id: `t${this.#ids.length}`,
      step: dice.below(view.steps + 1),
      version: dice.chance(30) ? this.#version() : undefined,
      set: dice.chance(30) ? { amount: dice.pick(AMOUNTS) } : undefined,
      effects: dice.pick(["reuse", "live"]),
    };
    this.#ids.push(fork.id);
    world.weather.trace(parent, "is forked", fork);
    await request(world, fork.id, { type: "fork" }, (client) => client.thread(parent).fork(fork));
  }

  async #migrate(id: string): Promise<void> {
    const world = this.#world;
    const { dice } = world.weather;
    if (this.#published === 1) await this.#release();
    const [version, state] = [
      this.#version(),
      dice.chance(30) ? { amount: dice.pick(AMOUNTS) } : undefined,
    ];
    await request(world, id, { type: "migration", version }, (client) =>
      client.thread(id).migrate({ version, state }),
    );
  }

  #command(): Promise<void> {
    const world = this.#world;
    const { dice } = world.weather;
    const id = dice.pick(this.#ids);
    const commands: [percent: number, run: () => Promise<void>][] = [
      [5, () => this.#start()],
      [3, () => this.#release()],
      [3, () => this.#fork(id)],
      [5, () => this.#migrate(id)],
      [5, () => sendEvent(world, id, dice.pick(EVENTS))],
      [1, () => cancel(world, id)],
      [1, () => request(world, id, { type: "delete" }, (client) => client.thread(id).delete())],
      [7, () => compareLoads(world, id)],
    ];
    let roll = dice.below(100);
    for (const [percent, run] of commands) {
      roll -= percent;
      if (roll < 0) return run();
    }
    return this.#attend(id);
  }

  #mischief(): void {
    const world = this.#world;
    const { weather } = world;
    const { dice } = weather;
    for (const outage of ["Directory down", "channel down", "KV down"] as const)
      weather.mayGoDown(outage);
    if (world.missing ? dice.chance(25) : weather.strikes("deploy removes a handler"))
      world.deploy(world.missing ? undefined : dice.pick(HANDLERS));
    if (weather.strikes("clock jumps ahead"))
      weather.clock.jump(dice.pick([3 * SECOND, 3 * MINUTE, 2 * HOUR]));
    const machine = world.machines.get(dice.pick(this.#ids));
    if (!machine) return;
    if (weather.strikes("crash at any time", machine.id)) machine.kill();
    if (weather.strikes("thread unloaded", machine.id)) machine.host.unload();
    if (weather.strikes("clock stands still", machine.id)) machine.stopClock(0);
    if (weather.strikes("clock jumps back", machine.id))
      machine.stopClock(dice.pick([2, 3 * SECOND]));
  }

  /** Requests that are on their way at the end still arrive. */
  async blow(): Promise<void> {
    const { weather, subject, env } = this.#world;
    const { dice, clock } = weather;
    const [first] = subject.versions;
    weather.healed = true;
    await registryOf(env, first.graph).publish(first, {});
    weather.healed = false;
    this.#start().catch(weather.report);
    for (let left = 4 + dice.below(32); left > 0; left--) {
      const gapMs = dice.pick([0, 0, 1, 1, 5, 30, SECOND, 3 * SECOND, 40 * SECOND, 4 * MINUTE]);
      if (!(await weather.run(clock.now() + gapMs))) return;
      this.#mischief();
      this.#command().catch(weather.report);
    }
  }
}
