import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, vi } from "vitest";
import { app, ringing } from "./worker.ts";

export const ORIGIN = "https://flows.test";
export const ANN = "email:ann@example.com";
export const BOB = "email:bob@example.com";

export const unique = (prefix) => `${prefix}-${crypto.randomUUID().slice(0, 8)}`;

/** `body` is sent as JSON and `raw` as it is. `via` is another app, and `settings` overlay the env. */
export async function call(method, path, options = {}) {
  const { body, raw = JSON.stringify(body), settings, via = app } = options;
  const { headers = { authorization: `Bearer ${env.EDGEWEAVE_TOKEN}` } } = options;
  const request = new Request(new URL(path, ORIGIN), { method, headers, body: raw });
  const response = await via.fetch(request, { ...env, ...settings });
  const text = await response.text();
  const isJson = text && response.headers.get("content-type")?.includes("json");
  return {
    status: response.status,
    headers: response.headers,
    body: isJson ? JSON.parse(text) : text,
  };
}

export const get = (path, options) => call("GET", path, options);
export const post = (path, body, options) => call("POST", path, { ...options, body });

export function expectRefusal(reply, status, code, words = "") {
  expect({ status: reply.status, ...reply.body.error }).toMatchObject({
    status,
    code,
    message: expect.stringContaining(words),
  });
}

/** A document whose nodes run in the order given. Every field is an input. */
export function chain(nodes, properties = {}, id = unique("graph")) {
  const names = Object.keys(nodes);
  return {
    format: 1,
    id,
    state: { type: "object", properties },
    input: Object.keys(properties),
    start: names[0],
    nodes,
    edges: names.map((from, index) => ({ from, to: names[index + 1] ?? "end" })),
  };
}

export const set = (values) => ({
  kind: "task",
  handler: "set",
  with: values,
  writes: Object.keys(values),
});

export async function publish(document) {
  const { body } = await post(`/v1/graphs/${document.id}/versions`, document);
  expect(body).toEqual({ version: expect.any(String) });
  return body.version;
}

export async function start(graph, input = {}, options = {}) {
  const { body } = await post("/v1/threads", { graph, input, id: options.id }, options);
  expect(body).toEqual({ id: expect.any(String) });
  return body.id;
}

export const threadPath = (id) => `/v1/threads/${encodeURIComponent(id)}`;

/** The thread, once it is no longer running. */
export const settled = async (id) => (await get(`${threadPath(id)}?wait=20s`)).body;

export async function run(document, input, options) {
  await publish(document);
  return settled(await start(document.id, input, options));
}

export const threadObject = (id) => env.EDGEWEAVE_THREADS.getByName(id);
export const registryObject = (id) => env.EDGEWEAVE_REGISTRY.getByName(id);

export const query = (stub, sql, ...values) =>
  runInDurableObject(stub, (_, { storage }) => storage.sql.exec(sql, ...values).toArray());
export const tablesOf = (stub) => query(stub, "SELECT name FROM sqlite_master");

/** Its time, or "ringing". Null means that the object has nothing left to do. */
export const alarmOf = (stub) =>
  runInDurableObject(stub, async (_, context) => {
    const time = await context.storage.getAlarm();
    return ringing.has(context) ? "ringing" : time;
  });

export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });

/**
 * A thread with no deadline, once its notices are out and the Directory has it. Until then, its journal
 * and its `updatedAt` change with no request.
 */
export async function atRest(id) {
  await eventually(() => alarmOf(threadObject(id))).toBeNull();
  return settled(id);
}

/** Runs the object's next alarm now, once one that is running has ended. */
export async function ring(stub) {
  await eventually(() => alarmOf(stub)).toBeTypeOf("number");
  await runDurableObjectAlarm(stub);
}

/** Moves `Date` on, and stops it there for the rest of the test. Alarms keep to the real time. */
export function skipHours(hours) {
  vi.setSystemTime(Date.now() + hours * 3_600_000);
  onTestFinished(() => vi.useRealTimers());
}

/** A thread that waits at an approval, with a link for Ann. */
export async function asking(gate = {}, properties = {}, input = {}) {
  const node = { kind: "approval", title: "Go on?", ask: [{ to: [ANN, BOB] }], ...gate };
  const { id, waits } = await run(chain({ gate: node }, properties), input);
  const [wait] = waits;
  const linkFor = async (to) => (await post(`/v1/approvals/${wait.id}/links`, { to })).body.url;
  return { id, wait, linkFor, url: await linkFor(ANN) };
}

export const open = (url, method = "GET") => call(method, url, { headers: {} });
export const submit = (url, form) =>
  call("POST", url, { headers: {}, raw: new URLSearchParams(form) });
export const headingOf = ({ body }) => /<h1.*?>(.*?)<\/h1>/s.exec(body)[1].replace(/<.*?>/g, "");
