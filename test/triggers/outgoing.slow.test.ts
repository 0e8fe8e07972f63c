import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { chain, effect, eventually, mockServer, served, task, unique } from "../served/served.ts";
import { KEY, OLD_KEY, OTHER_KEY } from "./senders.ts";

const mock = mockServer();
/** By graph, the replies that its news gets in turn. After them it gets 200. */
const scripts = new Map();
let endpoint: ReturnType<typeof mock.route>;
const worker = served(() => {
  endpoint = mock.route(({ body }) => scripts.get(JSON.parse(body).data.graph)?.shift() ?? {});
  return {
    EDGEWEAVE_ALLOW_HOSTS: "127.0.0.1",
    EDGEWEAVE_WEBHOOK_URL: endpoint.url,
    EDGEWEAVE_WEBHOOK_SECRET: KEY,
    EDGEWEAVE_WEBHOOK_SECRET_PREVIOUS: OLD_KEY,
  };
});

const callsFor = (id) => endpoint.calls.filter(({ body }) => JSON.parse(body).data.id === id);
const idsFor = (id) => callsFor(id).map(({ headers }) => headers["webhook-id"]);
async function news(id, count) {
  await eventually(() => callsFor(id).length).toBe(count);
  return callsFor(id).map(({ body, headers }) => new Webhook(KEY).verify(body, headers));
}
const typesOf = async (id, count) => (await news(id, count)).map(({ type }) => type);

const done = () => chain({ note: { kind: "task", handler: "set", with: {} } });
const doubtful = () => chain({ pay: effect({ url: mock.route({ status: 500 }).url }) });

test("a completed thread is announced, signed with both keys of a rotation", async () => {
  const { id, graph, version } = await worker.run(done());
  expect(await news(id, 1)).toEqual([
    {
      type: "thread.completed",
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      data: { id, graph, version, status: "completed", verdict: "passed", error: null },
    },
  ]);
  const [{ method, body, headers }] = callsFor(id);
  expect([method, headers["content-type"]]).toEqual(["POST", "application/json"]);
  expect(new Webhook(OLD_KEY).verify(body, headers)).toEqual(JSON.parse(body));
  expect(() => new Webhook(OTHER_KEY).verify(body, headers)).toThrow();
});

test("each failure of a thread is news of its own, and so is its end after a retry", async () => {
  const { url } = mock.route({ status: 404 }, { status: 404 }, {});
  const { id, error } = await worker.run(chain({ look: task({ url }) }));
  expect(error).toMatchObject({ code: "http_error", node: "look" });
  expect(await news(id, 1)).toMatchObject([
    { type: "thread.failed", data: { verdict: null, error } },
  ]);
  for (const _ of [1, 2]) {
    await worker.api(`/threads/${id}/retry`, {});
    await worker.settled(id);
  }
  expect(await typesOf(id, 3)).toEqual(["thread.failed", "thread.failed", "thread.completed"]);
  expect(new Set(idsFor(id)).size).toBe(3);
});

test("a waiting thread is no news, and a cancelled or superseded one is", async () => {
  const document = {
    ...chain({ nap: { kind: "sleep", for: "1h" } }),
    key: { value: unique("key"), onConflict: "cancel" },
  };
  const [first, second] = [await worker.run(document), await worker.run(document)];
  await worker.api(`/threads/${second.id}/cancel`, {});
  for (const { id } of [first, second]) expect(await typesOf(id, 1)).toEqual(["thread.cancelled"]);
  expect(idsFor(first.id)).not.toEqual(idsFor(second.id));
  expect((await news(first.id, 1))[0].data.successor).toBe(second.id);
  expect((await news(second.id, 1))[0].data).not.toHaveProperty("successor");
});

test("a held thread is announced with its node, and 410 ends the tries for that message", async () => {
  const document = doubtful();
  scripts.set(document.id, [{ status: 410 }]);
  const { id, waits } = await worker.run(document);
  expect(await news(id, 1)).toMatchObject([{ data: { status: "held", error: { node: "pay" } } }]);
  await worker.api(`/threads/${id}/resolve`, { wait: waits[0].id, outcome: "applied" });
  // A thread's messages go in order, so a second try would come before the next.
  expect(await typesOf(id, 2)).toEqual(["thread.held", "thread.completed"]);
  expect(new Set(idsFor(id)).size).toBe(2);
});

test("news that was given up is listed on its thread, and a resend has the same id and body", async () => {
  const document = done();
  scripts.set(document.id, [{ status: 429 }, { status: 410 }]);
  const { id } = await worker.run(document);
  await eventually(async () => (await worker.settled(id)).undelivered).toMatchObject([
    { to: "webhook", about: "thread.completed", attempts: 2, retryAt: null },
  ]);
  await worker.api(`/threads/${id}/resend`, {});
  const [first, ...later] = await news(id, 3);
  expect([later, new Set(idsFor(id)).size]).toEqual([[first, first], 1]);
  expect((await worker.settled(id)).undelivered).toEqual([]);
});

test("news that is on its way when its thread is deleted keeps its id, and loses its error", async () => {
  const document = chain({ look: task({ url: mock.route({ status: 404 }).url }) });
  scripts.set(document.id, ["hang"]);
  const { id } = await worker.run(document);
  const [first] = await news(id, 1);
  const headers = { authorization: "Bearer token" };
  await fetch(`${worker.runtime.url}/v1/threads/${id}`, { method: "DELETE", headers });
  const [, second] = await news(id, 2);
  expect(first.data.error).toMatchObject({ node: "look" });
  expect(second).toEqual({ ...first, data: { ...first.data, error: null } });
  expect(new Set(idsFor(id)).size).toBe(1);
});

/**
 * A thread whose news is redirected, and whose second try hangs. The runtime's clock cannot be stopped,
 * so a kill that came too late is made again in a longer wait.
 */
async function killedBetweenTries(location, seconds) {
  const [document, from] = [done(), worker.runtime.output.length];
  scripts.set(document.id, [{ status: 307, location, "retry-after": seconds }, "hang"]);
  const dueAfter = Date.now() + 1000 * seconds;
  const id = await worker.start(document);
  await eventually(() => worker.runtime.output.slice(from)).toContain("gave 307");
  expect((await worker.settled(id)).status).toBe("completed");
  await worker.runtime.kill();
  const wasBetween = Date.now() < dueAfter;
  await worker.runtime.boot();
  return wasBetween ? id : killedBetweenTries(location, 4 * seconds);
}

test("one message is tried through a redirect, a SIGKILL between tries and one during a try", async () => {
  const elsewhere = mock.route({});
  const id = await killedBetweenTries(elsewhere.url, 5);
  // No request follows the boot: the alarm alone brings the second try.
  await eventually(() => callsFor(id)).toHaveLength(2);
  await worker.runtime.restart();
  expect((await worker.settled(id)).status).toBe("completed");
  const [first, ...later] = await news(id, 3);
  expect(later).toEqual([first, first]);
  expect(new Set(idsFor(id)).size).toBe(1);
  const times = callsFor(id).map(({ headers }) => Number(headers["webhook-timestamp"]));
  expect(times[2]).toBeGreaterThan(times[0]);
  expect(elsewhere.calls).toEqual([]);
});
