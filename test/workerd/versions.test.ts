import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { createHash } from "node:crypto";
import { edgeweave } from "edgeweave";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  alarmOf,
  atRest,
  call,
  chain,
  eventually,
  expectRefusal,
  get,
  post,
  publish,
  registryObject,
  set,
  settled,
  skipHours,
  start,
  threadObject,
  unique,
} from "./api.ts";

const kv = env.EDGEWEAVE_GRAPHS;
const nodes = (said) => ({ pause: { kind: "wait", event: "go" }, say: set({ said }) });
const saying = (id, said) => chain(nodes(said), { said: { type: "string" } }, id);
const release = (id, body) => call("PUT", `/v1/graphs/${id}/release`, { body });
const versionOfNew = async (id, options) => (await settled(await start(id, {}, options))).version;
const releaseInKv = async (id) => (await kv.get(`1/release/${id}`, "json"))?.release.version;

async function twoVersions() {
  const id = unique("graph");
  const [one, two] = [await publish(saying(id, "one")), await publish(saying(id, "two"))];
  return { id, one, two };
}

test("the same document is one version, whatever the order of its keys", async () => {
  const document = saying(unique("graph"), "one");
  const path = `/v1/graphs/${document.id}/versions`;
  const first = await post(path, document);
  const again = await post(path, Object.fromEntries(Object.entries(document).reverse()));
  expect([first.status, again.status, again.body]).toEqual([201, 200, first.body]);
});

test("only a graph's first version is released by publishing", async () => {
  const { id, one, two } = await twoVersions();
  expect((await get(`/v1/graphs/${id}`)).body).toMatchObject({
    release: { version: one, canary: null },
    versions: [{ version: one }, { version: two }],
  });
  expect(await versionOfNew(id)).toBe(one);
});

test("versions published at the same time are all kept", async () => {
  const id = unique("graph");
  const versions = await Promise.all([..."abcdef"].map((said) => publish(saying(id, said))));
  const { body } = await get(`/v1/graphs/${id}`);
  expect(body.versions.map(({ version }) => version).sort()).toEqual(versions.sort());
});

test("KV holds each version under the hash of its text, and the release", async () => {
  const { id, one, two } = await twoVersions();
  await release(id, { version: two });
  await eventually(() => releaseInKv(id)).toBe(two);
  for (const version of [one, two]) {
    const text = await kv.get(`1/version/${id}/${version}`);
    expect(createHash("sha256").update(text).digest("hex")).toBe(version);
    expect((await get(`/v1/graphs/${id}/versions/${version}`)).body).toEqual(JSON.parse(text));
  }
  await eventually(() => alarmOf(registryObject(id))).toBeNull();
});

test("a release and a rollback each apply to the very next thread", async () => {
  const { id, one, two } = await twoVersions();
  expect(await versionOfNew(id)).toBe(one);
  await release(id, { version: two });
  expect(await versionOfNew(id)).toBe(two);
  expect((await post(`/v1/graphs/${id}/rollback`)).body).toEqual({ version: one, canary: null });
  expect(await versionOfNew(id)).toBe(one);
  expectRefusal(await post(`/v1/graphs/${id}/rollback`), 409, "no_earlier_release");
});

test("a version of another graph can be neither released nor started", async () => {
  const [{ id, one }, other] = [await twoVersions(), await twoVersions()];
  await versionOfNew(other.id);
  const canary = { version: other.one, percent: 5 };
  expectRefusal(await release(id, { version: other.one }), 404, "unknown_version");
  expectRefusal(await release(id, { version: one, canary }), 404, "unknown_version");
  expectRefusal(
    await post("/v1/threads", { graph: id, version: other.one }),
    404,
    "unknown_version",
  );
});

test("a thread ends on the version that it started on, with KV emptied", async () => {
  const { id, one, two } = await twoVersions();
  const thread = (await settled(await start(id))).id;
  await release(id, { version: two });
  await eventually(() => releaseInKv(id)).toBe(two);
  await kv.delete(`1/version/${id}/${one}`);
  // Ten idle seconds may have passed, and only an object that is in memory can be evicted.
  await atRest(thread);
  await evictDurableObject(threadObject(thread));
  await post(`/v1/threads/${thread}/events`, { name: "go" });
  expect(await settled(thread)).toMatchObject({ version: one, state: { said: "one" } });
});

test("a start repeated after a release is still the same start", async () => {
  const { id: graph, two } = await twoVersions();
  const id = await start(graph);
  await release(graph, { version: two });
  expect(await post("/v1/threads", { graph, id })).toMatchObject({ status: 200, body: { id } });
  expectRefusal(await post("/v1/threads", { graph, id, version: two }), 409, "id_taken");
});

test("a place where KV is still empty asks the Registry", async () => {
  const { id, one } = await twoVersions();
  const settings = { EDGEWEAVE_GRAPHS: { get: async () => null } };
  expect(await versionOfNew(id, { via: edgeweave(), settings })).toBe(one);
});

test("a place where KV has the graph does not need the Registry", async () => {
  const { id, one } = await twoVersions();
  await eventually(() => releaseInKv(id)).toBe(one);
  const settings = { EDGEWEAVE_REGISTRY: undefined };
  expect(await versionOfNew(id, { via: edgeweave(), settings })).toBe(one);
});

test("a stale KV never takes back a release where it was made", async () => {
  const { id, one, two } = await twoVersions();
  await eventually(() => releaseInKv(id)).toBe(one);
  const stale = await kv.get(`1/release/${id}`);
  await release(id, { version: two });
  await eventually(() => releaseInKv(id)).toBe(two);
  await kv.put(`1/release/${id}`, stale);
  skipHours(1);
  expect(await versionOfNew(id)).toBe(two);
});

test("another place follows a release once KV has it", async () => {
  const { id, one, two } = await twoVersions();
  const via = edgeweave();
  expect(await versionOfNew(id, { via })).toBe(one);
  await release(id, { version: two });
  await eventually(() => releaseInKv(id)).toBe(two);
  // Another isolate reads KV again after a few seconds.
  skipHours(1);
  expect(await versionOfNew(id, { via })).toBe(two);
});

test("a write that KV refuses is made again", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const put = vi.spyOn(kv, "put").mockRejectedValue(new Error("429 Too Many Requests"));
  onTestFinished(() => vi.restoreAllMocks());
  const id = unique("graph");
  const version = await publish(saying(id, "one"));
  await eventually(() => logged.mock.calls).toContainEqual([
    expect.objectContaining({ event: "kv_push_failed", graph: id }),
  ]);
  put.mockRestore();
  await eventually(() => releaseInKv(id)).toBe(version);
  expect(await kv.get(`1/version/${id}/${version}`)).not.toBeNull();
});

test("a graph stored by a newer release is refused, and left as it was", async () => {
  const { id, one, two } = await twoVersions();
  await eventually(() => releaseInKv(id)).toBe(one);
  await eventually(() => alarmOf(registryObject(id))).toBeNull();
  const inside = (work) =>
    runInDurableObject(registryObject(id), (_, { storage }) => work(storage.kv));
  await inside((store) => store.put("record", { ...store.get("record"), format: 3 }));
  const before = await inside((store) => [...store.list()]);
  for (const reply of [
    await get(`/v1/graphs/${id}`),
    await release(id, { version: two }),
    await post(`/v1/graphs/${id}/versions`, saying(id, "three")),
  ])
    expectRefusal(reply, 500, "newer_format", "format 3");
  expect(await inside((store) => [...store.list()])).toEqual(before);
});
