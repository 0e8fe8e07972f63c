// Each deploy here stops workerd and starts it again on other code, over the same storage.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkDeploy } from "edgeweave";
import { connect } from "edgeweave/client";
import type { Miniflare } from "miniflare";
import { afterEach, beforeEach, expect, test } from "vitest";
import * as z from "zod";
import { bundle, serveLocally } from "../../../scripts/local-runtime.ts";
import { chain, mockServer } from "../../served/served.ts";
import * as first from "./builds/first.ts";
import * as renamed from "./builds/renamed.ts";
import { LEAD, shop } from "./builds/shop.ts";

const mock = mockServer();
const settings = { EDGEWEAVE_TOKEN: "token", EDGEWEAVE_SECRET: "secret" };
const eventually = (read) => expect.poll(read, { timeout: 45_000, interval: 50 });
let printed = "";
const log = (line) => {
  printed += line;
};
let data: string;
let runtime: Miniflare | undefined;
let api: ReturnType<typeof connect>;

async function deploy(build) {
  const script = await bundle(join(import.meta.dirname, `builds/${build}.ts`));
  const main = join(data, "worker.js");
  // A held thread first looks again after 30 seconds. REAL_WAIT=1 keeps that.
  expect(script.split('millis("30s")')).toHaveLength(2);
  writeFileSync(main, process.env.REAL_WAIT ? script : script.replace('millis("30s")', "1000"));
  await runtime?.dispose();
  runtime = await serveLocally({ main, port: 0, data, settings, log });
  api = connect({ url: (await runtime.ready).origin, token: "token" });
}

beforeEach(() => {
  data = mkdtempSync(join(tmpdir(), "edgeweave-"));
  return deploy("first");
});
afterEach(async () => {
  await runtime?.dispose();
  runtime = undefined;
  rmSync(data, { recursive: true, force: true });
});

const read = (id) => api("GET /threads/:id", { params: { id }, query: { wait: "20s" } });
const start = async (graph, input) =>
  read((await api("POST /threads", { body: { graph, input } })).id);
const refund = (hook) => start("refunds", { amount: 500, hook: hook.url });
const approve = ({ waits: [{ id, hash }] }) =>
  api("POST /approvals/:id", { params: { id }, body: { approved: true, by: LEAD, hash } });
const publish = async (body) =>
  (await api("POST /graphs/:id/versions", { params: { id: body.id }, body })).version;
const stranded = (code, options?) => async () => (await checkDeploy(code, api, options)).stranded;

test.each([
  ["is gone", "renamed", "is not in this deployment"],
  [
    "has another contract",
    "retyped",
    "is deployed with another contract: what it reads, writes or exits by has changed. Deploy the earlier code too, as edgeweave({ retired: [graph] }) if it was inline",
  ],
])(
  "a thread whose handler %s keeps a decision, and goes on unasked when the code is back",
  async (_, build, reason) => {
    const bank = mock.route({});
    const thread = await refund(bank);
    await deploy(build);
    await approve(thread);
    const error = { code: "handler_unavailable", message: `The handler "refunds.pay" ${reason}.` };
    const waits = [{ kind: "handler", node: "pay", error }];
    expect(await read(thread.id)).toMatchObject({ status: "held", waits });
    expect(bank.calls).toEqual([]);

    await deploy("first");
    await eventually(() => bank.calls).toMatchObject([{ body: '{"build":"first","amount":500}' }]);
    expect(await read(thread.id)).toMatchObject({ status: "completed", version: thread.version });
    const { items } = await api("GET /threads/:id/steps", { params: { id: thread.id } });
    expect(items).toMatchObject([{ votes: [{ by: LEAD }] }, { node: "pay", approval: 1 }]);
    expect(bank.calls).toHaveLength(1);
  },
);

test("the check names what a deploy then does strand, and passes once those threads have ended", async () => {
  const bank = mock.route({});
  const [one, two, done] = [await refund(bank), await refund(bank), await refund(bank)];
  await approve(done);
  await read(done.id);
  const place = { graph: "refunds", version: one.version, node: "pay", handler: "refunds.pay" };
  const message = `refunds ${one.version.slice(0, 12)} has 2 threads (2 waiting) and is what a rollback goes to. At "pay": The handler "refunds.pay" is not in this deployment.`;
  await eventually(stranded(renamed)).toMatchObject([{ ...place, threads: 2, message }]);
  expect(await checkDeploy(renamed, api)).toMatchObject({ ok: false });
  const retyped = shop({ build: "retyped", amount: z.string() });
  expect(await stranded(retyped)()).toMatchObject([{ reason: expect.stringMatching(/contract/) }]);
  expect(await checkDeploy(shop({ build: "only its body differs" }), api)).toMatchObject({
    ok: true,
    warnings: [],
  });

  await deploy("renamed");
  await approve(one);
  await eventually(stranded(renamed)).toMatchObject([{ statuses: { held: 1, waiting: 1 } }]);
  expect(await checkDeploy(first, api)).toMatchObject({ ok: true });

  await deploy("first");
  await approve(two);
  await eventually(() => checkDeploy(renamed, api)).toMatchObject({
    ok: true,
    warnings: [{ ...place, threads: 0, roles: ["previous"] }],
  });
  expect(bank.calls).toHaveLength(3);
});

test("the check covers releases that outlast the deploy, with their modes and models", async () => {
  const mailer = chain({ send: { kind: "effect", mode: "network", handler: "notify" } });
  const ask = { kind: "task", handler: "llm", with: { model: "fast", prompt: "Sum up." } };
  const writing = chain({ sum: { ...ask, writes: ["text"] } }, { text: { type: "string" } });
  const [version, canary] = [await publish(mailer), await publish({ ...writing, id: mailer.id })];
  const body = { version, canary: { version: canary, percent: 5 } };
  await api("PUT /graphs/:id/release", { params: { id: mailer.id }, body });

  const released = { graph: mailer.id, version, node: "send", handler: "notify", threads: 0 };
  const because = (words) => ({ reason: expect.stringContaining(words) });
  await eventually(stranded(shop({ notify: { mode: "destructive" } }))).toMatchObject([
    { ...released, ...because("declares the mode destructive") },
  ]);
  expect(await stranded(shop({ notify: { contract: "2" } }))()).toMatchObject([
    { ...released, ...because("another contract") },
  ]);
  expect(await stranded(shop({ model: "quick" }))()).toMatchObject([
    { version: canary, handler: "llm", roles: ["canary"], ...because('No model is named "fast"') },
  ]);
});

test("the check knows that a deploy which an eval holds back leaves the old release in place", async () => {
  const params = { id: "refunds" };
  await api("PUT /graphs/:id/policy", { params, body: { requireEval: true } });
  const before = await api("GET /graphs/:id", { params });
  await eventually(stranded(renamed)).toMatchObject([{ node: "pay", roles: ["release"] }]);
  expect(await api("GET /graphs/:id", { params })).toEqual(before);
  await deploy("renamed");
  const thread = await refund(mock.route({}));
  await approve(thread);
  expect(await read(thread.id)).toMatchObject({ status: "held", version: before.release.version });
});

test("threads on a version that no Registry ever saw are not passed unchecked", async () => {
  const { version } = first.Thread.code.bundled.get("refunds");
  const body = { graph: "refunds", version, input: { amount: 1, hook: "" } };
  const params = await api("POST /threads", { body });
  // An alarm that was left for the next deploy would load the thread, and lend that isolate its document.
  // None is left once the journal has two deliveries, those of the notice and of the summary.
  await eventually(() => api.text("GET /threads/:id/export", { params })).toMatch(
    /(\["d",\d\].*){2}/s,
  );
  await deploy("renamed");
  await eventually(stranded(renamed)).toMatchObject([{ version, node: "*", threads: 1 }]);
  expect(await checkDeploy(first, api)).toMatchObject({ ok: true });
});

test("a failed thread counts, since it can be retried, unless that is waived", async () => {
  const thread = await refund(mock.route("drop"));
  await approve(thread);
  const [{ id: wait }] = (await read(thread.id)).waits;
  const body = { wait, outcome: "failed" };
  await api("POST /threads/:id/resolve", { params: { id: thread.id }, body });
  await eventually(stranded(renamed)).toMatchObject([{ statuses: { failed: 1 } }]);
  expect(await checkDeploy(renamed, api, { ignoreFailed: true })).toMatchObject({
    ok: true,
    warnings: [{ threads: 1 }],
  });
});

test("a rollout outlives a restart, and its alarm rolls it back", async () => {
  const call = (hook) => ({
    kind: "task",
    handler: "http",
    with: { url: hook },
    retry: { attempts: 1 },
  });
  const good = chain({ work: { kind: "task", handler: "set", with: {} } });
  const broken = { ...chain({ work: call(mock.route({ status: 400 }).url) }), id: good.id };
  const [from, version, params] = [await publish(good), await publish(broken), { id: good.id }];
  const body = { version, stages: [100], stageTime: "1s", minThreads: 3 };
  await api("POST /graphs/:id/rollout", { params, body });
  await start(good.id, {});
  await deploy("renamed");
  // By name, since a new isolate may find the release from before the rollout in KV.
  for (const _ of [2, 3]) await api("POST /threads", { body: { graph: good.id, version } });
  await eventually(() => printed).toContain("3 of 3 threads failed, and the bound is 5%.");
  expect((await api("GET /graphs/:id", { params })).release).toEqual({
    version: from,
    canary: null,
  });
});
