// Starts the orders, kills the runtime on the way, and audits what came of it.
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type { ThreadView } from "../../src/views/thread.ts";
import { Caller, PATIENCE_MS, pooled } from "../caller.ts";
import { listen, Runtime } from "../tickets-runtime.ts";
import { auditDirectory, auditOrders, type Listing } from "./audit.ts";
import { chance, documentOf, orderOf } from "./orders.ts";
import { Outside, type Trail } from "./outside.ts";

const LIVE_AT_ONCE = 40;
const LATEST_KILL_MS = 400;

export interface Options {
  seed: number;
  threads: number;
  kills: number;
  progress?(ended: number, kills: number): void;
}

export interface Result {
  trails: Trail[];
  threads: ThreadView[];
  listing: Listing;
  /** For each kill, how many threads had been sent their start and had not ended. */
  caught: number[];
  violations: string[];
}

async function all<Item>(source: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of source) items.push(item);
  return items;
}

/** The Directory, once it agrees or has had its time. */
async function settled({ api }: Caller, trails: Trail[]): Promise<Listing> {
  const query = { limit: 1000 };
  for (const giveUp = Date.now() + PATIENCE_MS; ; await delay(200)) {
    const listing = {
      threads: await all(api.items("GET /threads", { query })),
      approvals: await all(api.items("GET /approvals", { query })),
      metrics: (await api("GET /metrics")).items,
    };
    if (auditDirectory(trails, listing).length === 0 || Date.now() > giveUp) return listing;
  }
}

/** A kill comes a seeded delay after a seeded order's turn, or after the restart before it. */
async function drive(
  runtime: Runtime,
  caller: Caller,
  trails: Trail[],
  { seed, kills, progress }: Options,
): Promise<{ caught: number[]; stuck: string[] }> {
  const moments = Map.groupBy(Array(kills).keys(), (kill) =>
    Math.floor(chance(seed, "kill", kill) * trails.length),
  );
  const [caught, stuck]: [number[], string[]] = [[], []];
  let [live, ended, killing] = [0, 0, Promise.resolve()];
  await pooled(trails, LIVE_AT_ONCE, async (trail, index) => {
    for (const kill of moments.get(index) ?? [])
      killing = killing.then(async () => {
        await delay(chance(seed, "delay", kill) * LATEST_KILL_MS);
        caught.push(live);
        await runtime.restart();
      });
    const { id, graph, input } = trail.order;
    live++;
    await caller.api("POST /threads", { body: { id, graph, input } });
    for (let over = false; !over; ) {
      const kills = await runtime.serving();
      over = await Promise.race([
        trail.ended.promise.then(() => true),
        delay(PATIENCE_MS, false, { ref: false }),
      ]);
      if (over || kills !== (await runtime.serving())) continue;
      stuck.push(`${id} did not end by itself.`);
      over = true;
    }
    live--;
    progress?.(++ended, caught.length);
  });
  await killing;
  return { caught, stuck };
}

export async function killTest(options: Options): Promise<Result> {
  const orders = Array.from({ length: options.threads }, (_, index) =>
    orderOf(options.seed, index),
  );
  const outside = new Outside(orders, () => caller);
  const host = `127.0.0.1:${await listen(outside.server)}`;
  const token = randomBytes(24).toString("hex");
  const runtime = await Runtime.start({
    EDGEWEAVE_TOKEN: token,
    EDGEWEAVE_ALLOW_HOSTS: host,
    EDGEWEAVE_WEBHOOK_URL: `http://${host}/news`,
    EDGEWEAVE_WEBHOOK_SECRET: `whsec_${randomBytes(24).toString("base64")}`,
    EDGEWEAVE_EMAIL_FROM: "orders@example.com",
    RESEND_BASE_URL: `http://${host}`,
    RESEND_API_KEY: "stand-in",
  });
  const caller = new Caller(runtime, token);
  try {
    for (const graph of ["plain", "careful"] as const)
      await caller.api("POST /graphs/:id/versions", {
        params: { id: graph },
        body: documentOf(graph, `http://${host}`),
      });
    const trails = [...outside.trails.values()];
    const { caught, stuck } = await drive(runtime, caller, trails, options);
    // A read repairs a thread's alarm, so the Directory is judged before any thread is read.
    const listing = await settled(caller, trails);
    const violations = [...stuck, ...auditDirectory(trails, listing)];
    const listed = new Map(listing.threads.map(({ id, steps }) => [id, steps]));
    const threads = await pooled(orders, 8, async ({ id }) => {
      const thread = await caller.api("GET /threads/:id", { params: { id } });
      const { same } = await caller.api("POST /threads/:id/replay", { params: { id } });
      if (!same) violations.push(`${id} does not replay.`);
      if (listed.get(id) !== thread.steps) violations.push(`${id} is listed with other steps.`);
      return thread;
    });
    violations.push(...auditOrders(trails, threads));
    for (const stray of outside.strays) violations.push(`No order sent this: ${stray}`);
    return { trails, threads, listing, caught, violations };
  } catch (cause) {
    throw new Error(`The runtime's last output:\n${runtime.output.slice(-2000)}`, { cause });
  } finally {
    await runtime.close();
    outside.server.closeAllConnections();
    outside.server.close();
  }
}
