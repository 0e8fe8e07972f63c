import { Refused } from "edgeweave";
import { expect, test } from "vitest";
import { chain, gate, run } from "../../support/documents.ts";
import { Rig } from "../../support/rig.ts";

const asking = (...ask) => chain({ g: gate(undefined, { ask }) });
const told = (world) => world.notices.flatMap(({ to }) => to);

test("the next step is told though the last one's notice is still being tried", async () => {
  const document = asking({ to: ["sms:down"], within: "5m" }, { to: ["sms:up"], within: "5m" });
  const deliver = (outgoing) => {
    if (outgoing.notice?.to === "sms:down") throw new Error("503");
  };
  const { world } = await run(document, {}, { deliver });
  await world.advance("1h");
  expect(told(world)).toEqual(["sms:up"]);
});

test("notices that fail hold up no other, and each gets its half hour across restarts", async () => {
  const tries = [];
  const deliver = ({ notice }) => {
    tries.push(notice.to);
    if (notice.to !== "sms:up") throw new Error("503");
  };
  const document = asking({ to: ["sms:a", "sms:b", "sms:up"] });
  const { world, thread } = await run(document, {}, { deliver });
  expect([tries.splice(0), told(world)]).toEqual([["sms:a", "sms:b", "sms:up"], ["sms:up"]]);
  for (let minute = 0; minute < 45; minute++) {
    if (minute === 30) expect((await thread.read()).undelivered).toEqual([]);
    expect((await thread.read()).status).toBe("waiting");
    await world.restart();
    await world.advance("1m");
  }
  const counts = ["sms:a", "sms:b", "sms:up"].map((one) => tries.filter((to) => to === one).length);
  expect(counts).toEqual([19, 19, 0]);
  expect((await thread.approvals())[0].undelivered).toHaveLength(2);
});

test("a notice that made way keeps its key", async () => {
  const tries = [];
  const rig = new Rig(asking({ to: ["sms:a", "sms:b"] }));
  rig.deliver = (_, { notice }, { key, attempt }) => {
    if (tries.push([notice.to, key, attempt]) === 1) throw new Error("503");
  };
  await rig.start().ring();
  rig.crash();
  await rig.ring();
  expect(tries.map(([to]) => to)).toEqual(["sms:a", "sms:b", "sms:a"]);
  expect([tries[2], rig.store.alarm]).toEqual([["sms:a", tries[0][1], 2], null]);
});

test("a service that says how long to wait is sent nothing meanwhile", async () => {
  let tries = 0;
  const deliver = () => {
    if (++tries === 1) throw new Refused("Too many.", { retryAfter: "30s" });
  };
  const { world } = await run(asking({ to: ["sms:a", "sms:b"] }), {}, { deliver });
  await world.advance("29s");
  expect(tries).toBe(1);
  await world.advance("1s");
  expect(tries).toBe(3);
});
