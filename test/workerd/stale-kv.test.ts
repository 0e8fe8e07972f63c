import { env } from "cloudflare:workers";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { sha256 } from "../../src/base/json.ts";
import { Catalog, versionFor } from "../../src/cloudflare/registry/catalog.ts";
import { releaseKey, versionKey } from "../../src/cloudflare/registry/kv.ts";
import { chain, expectRefusal, get, post, publish, skipHours, start, unique } from "./api.ts";
import { routesOf } from "./releasing.ts";
import { StaleKv } from "./stale-kv.ts";

let kv: StaleKv;
const waiting = (id, event) => chain({ pause: { kind: "wait", event } }, {}, id);
const pass = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

beforeEach(() => {
  // The clock stands still, ahead of the real one, so an alarm rings only when a test rings it.
  skipHours(1);
  kv = new StaleKv();
});

async function pushed() {
  const id = unique("graph");
  const [one, two] = [await publish(waiting(id, "one")), await publish(waiting(id, "two"))];
  const g = routesOf(id);
  const push = () => pass(2) && g.ring();
  // KV is left to rest after the first release, so the second version follows in the next alarm.
  await push();
  await push();
  const versionAt = async (place) =>
    (await get(`/v1/threads/${await start(id, {}, place)}`)).body.version;
  return { ...g, one, two, push, versionAt };
}

test("a place that cached a miss starts a graph as soon as it is published", async () => {
  const [id, place] = [unique("graph"), kv.place()];
  expectRefusal(await post("/v1/threads", { graph: id }, place), 404, "unknown_graph");
  await publish(waiting(id, "go"));
  await routesOf(id).ring();
  expect(await place.settings.EDGEWEAVE_GRAPHS.get(releaseKey(id))).toBeNull();
  expect((await post("/v1/threads", { graph: id }, place)).status).toBe(201);
});

test("a place that cached the miss of a version still finds it", async () => {
  const g = await pushed();
  const text = JSON.stringify(waiting(g.id, "three"));
  const version = sha256(text);
  const there = { ...env, ...kv.place().settings };
  const find = () => new Catalog(new Map()).version(there, g.id, version);
  await expect(find()).rejects.toMatchObject({ code: "unknown_version" });
  // Straight to the Registry, so that this isolate's memory cannot answer.
  await env.EDGEWEAVE_REGISTRY.getByName(g.id).publish({ graph: g.id, version, text }, {});
  await g.push();
  expect(await there.EDGEWEAVE_GRAPHS.get(versionKey(g.id, version))).toBeNull();
  expect((await find()).text).toBe(text);
});

test("a release applies at once where it was made, and elsewhere when KV's cache runs out", async () => {
  const [g, here, there] = [await pushed(), kv.place(), kv.place()];
  const versions = async () => [await g.versionAt(here), await g.versionAt(there)];
  expect(await versions()).toEqual([g.one, g.one]);
  await g.put("release", { version: g.two }, here);
  await g.push();
  pass(30);
  expect(await versions()).toEqual([g.two, g.one]);
  pass(30);
  expect(await versions()).toEqual([g.two, g.two]);
});

test("a canary that is withdrawn is gone everywhere in five seconds, though KV still shows it", async () => {
  const [g, there] = [await pushed(), kv.place()];
  await g.release(g.one, g.two, 100);
  await g.push();
  expect(await g.versionAt(there)).toBe(g.two);
  await g.post("rollback");
  for (let reads = 0; reads < 2; reads++) {
    pass(5);
    expect(await g.versionAt(there)).toBe(g.one);
  }
  expect(kv.latest(releaseKey(g.id)).release.canary.version).toBe(g.two);
});

test("with a canary out and the Registry down, threads start from KV's copy", async () => {
  const [g, there] = [await pushed(), kv.place()];
  await g.release(g.one, g.two, 100);
  await g.push();
  const released = () => Promise.reject(new Error("Overloaded."));
  there.settings.EDGEWEAVE_REGISTRY = { getByName: () => ({ released }) };
  expect(await g.versionAt(there)).toBe(g.two);
});

test("with KV refusing reads, threads start from the Registry", async () => {
  const warned = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warned.mockRestore());
  const [g, there] = [await pushed(), kv.place()];
  const kvDown = { get: () => Promise.reject(new Error("KV GET failed: 503")) };
  there.settings.EDGEWEAVE_GRAPHS = kvDown;
  expect(await g.versionAt(there)).toBe(g.one);
  const unknown = new Catalog(new Map()).version({ ...env, ...there.settings }, g.id, sha256(""));
  await expect(unknown).rejects.toMatchObject({ code: "unknown_version" });
});

test("ten releases a second stay within KV's rate, and the last one arrives", async () => {
  const g = await pushed();
  for (let percent = 1; percent <= 30; percent++) {
    await g.release(g.one, g.two, percent);
    pass(0.1);
    await g.ring();
  }
  await g.push();
  expect(kv.refused).toEqual([]);
  expect(kv.latest(releaseKey(g.id)).release.canary.percent).toBe(30);
});

test("what KV missed while it was down follows, a version before the release that names it", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const g = await pushed();
  kv.down = true;
  const three = await publish(waiting(g.id, "three"));
  await g.release(three);
  // The gaps between tries grow, so the clock moves twice as far each time.
  for (let tries = 0; tries < 10; tries++) {
    pass(2 ** tries);
    expect(await g.push()).toBe(true);
  }
  expect(kv.refused).toEqual(Array(10).fill(versionKey(g.id, three)));
  kv.down = false;
  pass(2 ** 10);
  await g.push();
  expect(kv.taken.filter((key) => key.includes(g.id)).slice(3)).toEqual([
    versionKey(g.id, three),
    releaseKey(g.id),
  ]);
});

test("a canary gets its share of ids, and keeps those that it has as it grows", () => {
  const ids = Array.from({ length: 20_000 }, (_, index) => `order-${index}`);
  const taken = (percent) =>
    ids.filter(
      (id) => versionFor({ version: "old", canary: { version: "new", percent } }, id) === "new",
    );
  for (const percent of [5, 25, 50])
    expect(Math.abs(taken(percent).length / 200 - percent)).toBeLessThan(1);
  expect([taken(0), taken(100)]).toEqual([[], ids]);
  const larger = new Set(taken(25));
  expect(taken(5).filter((id) => !larger.has(id))).toEqual([]);
});
