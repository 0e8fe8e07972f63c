import { expect, test } from "vitest";
import { chain, effect, eventually, keysOf, mockServer, served, task } from "./served.ts";

const mock = mockServer();
const worker = served(() => ({ EDGEWEAVE_ALLOW_HOSTS: mock.host }));
const ANN = "email:ann@example.com";
const counts = (...routes) => routes.map(({ calls }) => calls.length);

const crash = () => worker.runtime.restart();

test("a killed thread goes on with no request, and repeats only the node that was cut off", async () => {
  const [before, cut, after] = [
    mock.route({ body: { n: 7 } }),
    mock.route("hang", {}),
    mock.route({}),
  ];
  const nodes = {
    before: task({ url: before.url }, { writes: ["n"] }),
    cut: task({ url: cut.url }, { retry: { attempts: 1 } }),
    after: task({ url: after.url, body: { $state: "n" } }),
  };
  const id = await worker.start(chain(nodes, { n: { type: "number" } }));
  await eventually(() => counts(cut)).toEqual([1]);
  await crash();
  await eventually(() => after.calls).toMatchObject([{ body: "7" }]);
  expect(counts(before, cut, after)).toEqual([1, 2, 1]);
  expect(await worker.settled(id)).toMatchObject({ status: "completed", steps: 3 });
});

test("an effect that is cut off twice is sent again under the key that it had", async () => {
  const [pay, mail] = [mock.route("hang", "hang", {}), mock.route({})];
  const nodes = {
    pay: effect({ url: pay.url }, { onUnknown: "retry" }),
    mail: effect({ url: mail.url }),
  };
  const id = await worker.start(chain(nodes));
  for (const sent of [1, 2]) {
    await eventually(() => counts(pay)).toEqual([sent]);
    await crash();
  }
  await eventually(() => counts(pay, mail)).toEqual([3, 1]);
  const [{ key }] = await worker.steps(id);
  expect(keysOf(pay)).toEqual([key, key, key]);
  expect(keysOf(mail)).not.toContain(key);
});

test("an effect that may not be sent again is held until an operator settles it", async () => {
  const pay = mock.route("hang");
  const nodes = { pay: effect({ url: pay.url }, { writes: ["receipt"] }) };
  const id = await worker.start(chain(nodes, { receipt: { type: "string" } }));
  await eventually(() => counts(pay)).toEqual([1]);
  await crash();
  const { status, waits } = await worker.settled(id);
  expect([status, waits]).toMatchObject(["held", [{ kind: "effect", key: keysOf(pay)[0] }]]);
  const output = { receipt: "found" };
  await worker.api(`/threads/${id}/resolve`, { wait: waits[0].id, outcome: "applied", output });
  expect(await worker.settled(id)).toMatchObject({ status: "completed", state: output });
  expect(counts(pay)).toEqual([1]);
});

/** The runtime's clock cannot be stopped, so a kill that came too late is made again in a longer sleep. */
async function killedAsleep(sleepMs) {
  const done = mock.route({});
  const nodes = { nap: { kind: "sleep", for: `${sleepMs}ms` }, done: task({ url: done.url }) };
  const wakesAfter = Date.now() + sleepMs;
  await worker.start(chain(nodes));
  await worker.runtime.kill();
  const wasAsleep = Date.now() < wakesAfter;
  await worker.runtime.boot();
  return wasAsleep ? done : killedAsleep(4 * sleepMs);
}

test("a sleep, and a start that was acknowledged just before the kill, outlive it", async () => {
  const done = await killedAsleep(500);
  await eventually(() => counts(done)).toEqual([1]);
});

test("the link that was printed before a kill decides after it", async () => {
  const gate = { kind: "approval", title: "Still there?", ask: [{ to: [ANN] }] };
  const { id, waits } = await worker.run(chain({ gate }));
  const printed = () => /Still there\?\s+(http\S+)/.exec(worker.runtime.output)?.[1];
  await eventually(printed).toBeDefined();
  await crash();
  const body = new URLSearchParams({ decision: "approve", hash: waits[0].hash });
  expect((await fetch(printed(), { method: "POST", body })).status).toBe(200);
  await crash();
  expect(await worker.settled(id)).toMatchObject({ status: "completed", verdict: "passed" });
});
