import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect } from "vitest";
import { listen, Runtime } from "../../scripts/tickets-runtime.ts";

let count = 0;
export const unique = (prefix) => `${prefix}-${++count}`;

export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 20 });

/** A document whose nodes run in the order given. Every field is an input. */
export function chain(nodes, properties = {}) {
  const names = Object.keys(nodes);
  return {
    format: 1,
    id: unique("graph"),
    state: { type: "object", properties },
    input: Object.keys(properties),
    start: names[0],
    nodes,
    edges: names.map((from, index) => ({ from, to: names[index + 1] ?? "end" })),
  };
}

/** The example Worker on the local runtime, for the tests of one file. */
export function served(settings = () => ({})) {
  const worker = {
    runtime: undefined,
    async api(path, body) {
      const response = await fetch(`${worker.runtime.url}/v1${path}`, {
        headers: { authorization: "Bearer token" },
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      const reply = await response.json();
      if (!response.ok)
        throw new Error(`${path} gave ${response.status}: ${JSON.stringify(reply)}`);
      return reply;
    },
    async start(document, input = {}) {
      await worker.api(`/graphs/${document.id}/versions`, document);
      return (await worker.api("/threads", { graph: document.id, input })).id;
    },
    /** The thread, once it is no longer running. */
    settled: (id) => worker.api(`/threads/${id}?wait=30s`),
    run: async (document, input) => worker.settled(await worker.start(document, input)),
    steps: async (id) => (await worker.api(`/threads/${id}/steps`)).items,
  };
  beforeAll(async () => {
    worker.runtime = await Runtime.start({ EDGEWEAVE_TOKEN: "token", ...settings() });
  });
  afterAll(() => worker.runtime?.close());
  return worker;
}

/** Serves on loopback for the tests of one file, and tells `listening` its host before them. */
export function onLoopback(respond, listening) {
  const server = createServer(respond);
  beforeAll(async () => void listening(`127.0.0.1:${await listen(server)}`));
  afterAll(() => void server.close().closeAllConnections());
}

/** A server whose replies each test gives. */
export function mockServer() {
  const routes = new Map();
  async function respond(request, response) {
    const { method, url, headers } = request;
    const { calls, replies } = routes.get(url.split(/[/?]/)[1]);
    const call = { method, url, headers, body: await text(request), at: Date.now() };
    const next = replies[calls.push(call) - 1] ?? replies.at(-1);
    const reply = typeof next === "function" ? next(call) : next;
    if (reply === "hang") return;
    if (reply === "drop") return request.socket.destroy();
    const { status = 200, body = {}, ...more } = reply;
    const isRaw = typeof body === "string" || Buffer.isBuffer(body);
    response.writeHead(status, more).end(isRaw ? body : JSON.stringify(body));
  }
  const mock = {
    host: "",
    /**
     * A new address that gives these replies in turn, and then the last again. A reply is
     * `{status, body, ...headers}`, "hang", "drop", or a function of the call that gives one.
     */
    route(...replies) {
      const [name, calls] = [unique("route"), []];
      routes.set(name, { calls, replies });
      return { url: `http://${mock.host}/${name}`, path: `/${name}`, calls };
    },
  };
  onLoopback(respond, (host) => Object.assign(mock, { host }));
  return mock;
}

const retry = { attempts: 3, delay: "1ms" };
export const task = (request, more) => ({
  kind: "task",
  handler: "http",
  with: request,
  retry,
  ...more,
});
export const effect = (request, more) =>
  task({ body: {}, ...request }, { kind: "effect", mode: "network", ...more });
export const keysOf = ({ calls }) => calls.map(({ headers }) => headers["idempotency-key"]);
