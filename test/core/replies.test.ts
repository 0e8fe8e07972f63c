// No built-in kind waits on a message, so `sleep` is given a `pause` that does.
import { harness } from "edgeweave/testing";
import { beforeEach, expect, test } from "vitest";
import { sleep as kind } from "../../src/graph/kinds/sleep.ts";
import { chain, sleep } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

beforeEach(() => {
  const { pause } = kind;
  kind.pause = {
    until: pause.until,
    message: () => ({ to: "desk:one", data: "May I?" }),
    end: (_node, _view, reply = "no reply") => ({ exit: "elapsed", writes: { log: [reply] } }),
  };
  return () => Object.assign(kind, { pause });
});

function waiting() {
  const rig = new Rig(chain({ first: sleep("1h"), second: sleep("1h") })).start();
  return {
    rig,
    reply: (message, data) => rig.operations.submit({ type: "reply", message, data }),
    log: async () => (await rig.read()).state.log,
  };
}

test("a node's message is stored with its visit, and the reply ends that after a crash", async () => {
  const { rig, reply, log } = waiting();
  rig.crash();
  const message = rig.pump.open().outbox.firstTo("desk:one");
  expect(message).toMatchObject({ id: 1, payload: { data: "May I?" } });
  await rig.ring();
  await reply(1, "yes");
  rig.crash();
  expect([await log(), (await rig.read()).waits]).toMatchObject([["yes"], [{ node: "second" }]]);
});

test("a repeated reply, or one to no message, changes nothing", async () => {
  const { rig, reply, log } = waiting();
  await reply(1, "yes");
  const rows = () => rig.commits.flatMap((commit) => commit.rows);
  const before = rows();
  await reply(1, "again");
  await reply(99, "stray");
  expect([await log(), rows()]).toEqual([["yes"], before]);
});

test("a reply after the deadline changes nothing, though no alarm has rung", async () => {
  const { rig, reply, log } = waiting();
  await rig.pass(3_600_000);
  await reply(1, "late");
  expect(await log()).toEqual(["no reply"]);
});

test("a reply after a cancel changes nothing", async () => {
  const { rig, reply } = waiting();
  await rig.operations.submit({ type: "cancel" });
  await reply(1, "late");
  expect(await rig.read()).toMatchObject({ status: "cancelled", state: { log: [] } });
});

test("a service may answer as it takes the message", async () => {
  const { rig, log } = waiting();
  const fact = { type: "delivered", message: 1, result: "at once" };
  rig.pump.submit(rig.pump.open(), { type: "outbox", fact });
  expect(await log()).toEqual(["at once"]);
});

test("a test in the harness can reply in the service's place", async () => {
  const world = harness(chain({ first: sleep("1h") }));
  const thread = await world.start({});
  await world.restart();
  await thread.reply(1, "yes");
  expect(await thread.read()).toMatchObject({ status: "completed", state: { log: ["yes"] } });
});

test("a message to a service that is not listed shows as undelivered", async () => {
  const { rig } = waiting();
  await rig.ring();
  expect((await rig.read()).undelivered).toMatchObject([
    { to: "desk:one", error: { message: 'There is no service "desk".' } },
  ]);
});
