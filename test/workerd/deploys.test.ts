import { env } from "cloudflare:workers";
import { edgeweave } from "edgeweave";
import { beforeEach, expect, test } from "vitest";
import { call, eventually, get, post, settled, start, unique } from "./api.ts";
import { deployGreeter } from "./releasing.ts";
import { greeter } from "./worker.ts";

let id: string;
const bundle = (greeting) => greeter(id, greeting).version.version;
const described = async () => (await get(`/v1/graphs/${id}`)).body;
const greeting = async (options) =>
  (await settled(await start(id, { person: { name: "Ada" } }, options))).state.said;
const deploy = (word) => deployGreeter(id, word);

beforeEach(() => {
  id = unique("greeter");
});

test("a bundled graph registers itself with its first thread, and reaches KV", async () => {
  await deploy("Hi");
  expect(await greeting()).toBe("Hi, Ada");
  await eventually(() => env.EDGEWEAVE_GRAPHS.get(`1/release/${id}`, "json")).toMatchObject({
    release: { version: bundle("Hi") },
  });
});

test("a cold start registers nothing again", async () => {
  await deploy("Hi");
  const first = await described();
  await deploy("Hi");
  await greeting();
  expect(first.versions).toHaveLength(1);
  expect(await described()).toEqual(first);
});

test("a deploy that changes the graph releases it, though KV has the old release", async () => {
  await deploy("Hi");
  await greeting();
  await eventually(() => env.EDGEWEAVE_GRAPHS.get(`1/release/${id}`)).not.toBeNull();
  await deploy("Hey");
  expect(await greeting()).toBe("Hey, Ada");
  expect(await described()).toMatchObject({
    release: { version: bundle("Hey") },
    versions: [{ version: bundle("Hi") }, { version: bundle("Hey") }],
  });
});

test("a cold start does not undo a rollback", async () => {
  for (const word of ["Hi", "Hey"]) {
    await deploy(word);
    await greeting();
  }
  await post(`/v1/graphs/${id}/rollback`);
  await eventually(() => env.EDGEWEAVE_GRAPHS.get(`1/release/${id}`, "json")).toMatchObject({
    release: { version: bundle("Hi") },
    bundled: bundle("Hey"),
  });
  await deploy("Hey");
  expect(await greeting()).toBe("Hi, Ada");
  expect((await described()).release.version).toBe(bundle("Hi"));
});

test("a cold start does not move a release that was made through the API", async () => {
  await deploy("Hi");
  const document = JSON.parse(greeter(id, "Howdy").version.text);
  const { body } = await post(`/v1/graphs/${id}/versions`, document);
  await call("PUT", `/v1/graphs/${id}/release`, { body });
  await deploy("Hi");
  expect((await described()).release.version).toBe(bundle("Howdy"));
});

test("an isolate of the deploy before runs its own graph, and moves no release", async () => {
  await deploy("Hi");
  await greeting();
  await deploy("Hey");
  await greeting();
  expect(await greeting({ via: edgeweave({ graphs: [greeter(id, "Hi")] }) })).toBe("Hi, Ada");
  expect((await described()).release.version).toBe(bundle("Hey"));
});

test("deploying the earlier code again releases its version again", async () => {
  for (const word of ["Hi", "Hey", "Hi"]) {
    await deploy(word);
    await described();
  }
  const { release, versions } = await described();
  expect([release.version, versions.length]).toEqual([bundle("Hi"), 2]);
});
