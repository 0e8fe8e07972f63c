import { Refused } from "edgeweave";
import { expect, test } from "vitest";
import { hashJitter } from "../../src/core/backoff.ts";
import { chain, gate, run, task, throwing } from "../support/documents.ts";
import { EPOCH, Rig } from "../support/rig.ts";

const MINUTE = 60_000;
const busy = (retryAfter) => new Refused("Too many.", { retryAfter });

/** Threads with a deployment's jitter. Each nonce is fixed, so that every run is the same. */
function started(count, document, work, deliver?) {
  return Array.from({ length: count }, (_, index) => {
    const rig = new Rig(document, { run: () => work(rig) });
    rig.jitter = hashJitter;
    rig.deliver = (_, outgoing) => deliver(rig, outgoing);
    rig.start().pump.open().nonce = `nonce-${index}`;
    return rig;
  });
}

/** Rings the threads' alarms in the order of their times, until none is left. */
async function ringAll(rigs) {
  for (;;) {
    const armed = rigs.filter(({ store }) => store.alarm !== null);
    if (armed.length === 0) return;
    await armed.reduce((a, b) => (b.store.alarm < a.store.alarm ? b : a)).ring();
  }
}

/** A stand-in for a service that takes `most` requests in each second, and throttles the rest. */
function limited(most) {
  const service = { taken: [], refused: 0 };
  const take = ({ now }) => {
    if (service.taken.at(-most) > now - 1000) {
      service.refused++;
      throw busy("1s");
    }
    service.taken.push(now);
  };
  return Object.assign(service, { take });
}

test("200 approvals at once are all told by a service that takes five a second", async () => {
  const mail = limited(5);
  await ringAll(started(200, chain({ gate: gate() }), undefined, mail.take));
  expect(mail.taken).toHaveLength(200);
  expect(mail.taken.at(-1) - EPOCH).toBeLessThan(2 * MINUTE);
  expect(mail.refused).toBeLessThan(1500);
});

test("100 people of one approval are all told by a service that takes one a second", async () => {
  const slack = limited(1);
  const to = Array.from({ length: 100 }, (_, index) => `slack:U${index}`);
  await ringAll(started(1, chain({ gate: gate(undefined, { ask: [{ to }] }) }), null, slack.take));
  expect(slack.taken).toHaveLength(100);
  expect(slack.taken.at(-1) - EPOCH).toBeLessThan(3 * MINUTE);
  expect(slack.refused).toBeLessThan(100);
});

test("200 tasks of three attempts all get through such a service", async () => {
  const api = limited(5);
  await ringAll(started(200, chain({ get: task({ retry: { attempts: 3 } }) }), api.take));
  expect(api.taken).toHaveLength(200);
  expect(api.taken.at(-1) - EPOCH).toBeLessThan(2 * MINUTE);
});

const retried = chain({ get: task({ retry: { attempts: 2, delay: "8s" } }) });

test.for([
  ["a task that failed", retried, new Error("Down."), 6000, 8000],
  ["a task that was throttled", retried, busy("40s"), 40_000, 50_000],
  ["a notice that failed", chain({ gate: gate() }), new Error("Down."), 750, 1000],
  ["a notice that was throttled", chain({ gate: gate() }), busy("40s"), 40_000, 50_000],
])("the retries of %s are spread over their range", async ([, document, error, least, most]) => {
  const rigs = started(40, document, throwing(error), throwing(error));
  for (const rig of rigs) await rig.ring();
  const delays = rigs.map(({ store }) => store.alarm - EPOCH).sort((a, b) => a - b);
  expect(delays[0]).toBeGreaterThanOrEqual(least);
  expect(delays.at(-1)).toBeLessThanOrEqual(most);
  expect(delays.at(-1) - delays[0]).toBeGreaterThan(0.8 * (most - least));
});

test("being throttled uses up a task's attempts only after a quarter of an hour", async () => {
  const { world, thread } = await run(retried, { work: throwing(busy("1m")) });
  await world.advance("15m");
  expect([(await thread.read()).status, world.calls.length]).toEqual(["running", 16]);
  await world.advance("1m");
  expect([(await thread.read()).status, world.calls.length]).toEqual(["failed", 17]);
});

test("in the harness, the first thread's delays are exact, and the others' are the same in each run", async () => {
  async function delays() {
    const times = [];
    const work = (_, { attempt }) => {
      if (attempt === 1) throw busy("40s");
      times.push(world.now.getTime() - EPOCH);
    };
    const { world } = await run(retried, { work });
    for (const _ of [1, 2]) await world.start({});
    await world.advance("1m");
    return times;
  }
  const times = await delays();
  expect([times[0], new Set(times).size, await delays()]).toEqual([40_000, 3, times]);
});
