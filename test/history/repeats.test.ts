// An effect that has happened is recognised through any rename or move, or the request is refused.
import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import {
  $,
  chain,
  doc,
  gate,
  map,
  parallel,
  run,
  send,
  set,
  subgraph,
  throwing,
  wait,
} from "../support/documents.ts";
import { moved, publish, refusal, refused } from "./support.ts";

const http = (path, more) =>
  send({ handler: "http", with: { url: `https://pay.example.com/${path}` }, ...more });
const [pay, mail, w] = [http("pay"), http("mail"), wait("go")];
const start = (document, input) => run(document, { http: () => ({}) }, { input });
const again = refused("does_not_fit", "could do it again");
const paidThenWaiting = chain({ pay, a: set({}), w, mail });

test.for([
  ["moved later", chain({ a: set({}), w, pay, mail })],
  ["moved later under another name", chain({ a: set({}), w, charge: pay, mail })],
  [
    "moved later with another name and address",
    chain({ a: set({}), w, charge: http("v2/pay"), mail }),
  ],
  ["moved later under the name of another effect", chain({ a: set({}), w, mail: pay })],
  ["swapped with another effect", chain({ pay: mail, a: set({}), w, mail: pay })],
  ["copied", chain({ pay, a: set({}), w, again: pay, mail })],
  ["moved into a subgraph", chain({ a: set({}), w, sub: subgraph(chain({ pay })), mail })],
  [
    "moved into a lane",
    doc({ a: set({}), w, fork: parallel(["pay"]), pay, mail }, [
      "a > w > fork > mail > end",
      "pay > join",
    ]),
  ],
])("a payment that is %s is refused", async ([, next]) => {
  const { thread } = await start(paidThenWaiting);
  expect(await refusal(moved(thread, next))).toMatchObject(again);
  const onto = { step: 2, version: publish(next) };
  expect(await refusal(thread.fork({ ...onto, effects: "live" }))).toMatchObject(again);
  const experiment = await thread.fork(onto);
  expect(await refusal(experiment.fork({ step: 0, effects: "live" }))).toMatchObject(again);
});

test.for([
  ["adds an effect", chain({ pay, a: set({}), w, mail, ship: http("ship") }), {}],
  [
    "changes every address",
    chain({ pay: http("v2/pay"), a: set({}), w, mail: http("v2/mail") }),
    {},
  ],
  ["drops the payment", chain({ a: set({}), w, mail }), {}],
  [
    "renames both, and says so",
    chain({ charge: http("v2/pay"), a: set({}), w, post: http("v2/mail") }),
    { pay: "charge", mail: "post" },
  ],
])("a version that %s is taken", async ([, next, nodes]) => {
  const { world, thread } = await start(paidThenWaiting);
  await moved(thread, next, { nodes });
  await thread.send({ name: "go" });
  expect((await thread.read()).status).toBe("completed");
  expect(world.calls.filter(({ input }) => input.url?.endsWith("/pay"))).toHaveLength(1);
});

test("a mapping cannot send the thread back to a payment", async () => {
  const document = chain({ v: wait("v"), pay, w });
  const { thread } = await start(document);
  await thread.send({ name: "v" });
  expect(await refusal(moved(thread, document, { nodes: { w: "v" } }))).toMatchObject(again);
});

test("a payment is remembered through a version that lacks it, and through a rename", async () => {
  const { world, thread } = await start(chain({ pay, w }));
  await moved(thread, chain({ charge: pay, w }), { nodes: { pay: "charge" } });
  await moved(thread, chain({ w }));
  await world.restart();
  expect(await refusal(moved(thread, chain({ w, later: pay })))).toMatchObject(again);
});

test("a payment that was refused may be tried later", async () => {
  const declined = doc({ pay, w }, ["pay > end", "pay:error > w > end"]);
  const { thread } = await run(declined, { pay: throwing(new Refused("Declined.")) });
  expect((await moved(thread, chain({ w, pay }), { dryRun: true })).waits).toHaveLength(1);
});

test("a loop goes on to its next payment, but not to the same one again", async () => {
  const nodes = { pay: { ...pay, maxVisits: 9 }, w, next: set({ n: 1 }) };
  const { thread } = await start(doc(nodes, ["pay > w > next > pay", "pay:exhausted > end"]));
  expect(
    await refusal(moved(thread, doc(nodes, ["pay > next > w > pay", "pay:exhausted > end"]))),
  ).toMatchObject(again);
  await moved(
    thread,
    doc({ ...nodes, log: set({}) }, ["pay > w > log > next > pay", "pay:exhausted > end"]),
  );
  await thread.send({ name: "go" });
  expect(await thread.path()).toEqual(["pay", "w", "log", "next", "pay"]);
});

test("an item may make its own payment, but the map's payments are not made again after it", async () => {
  const nodes = { each: map("w"), w, pay: send({ with: { item: $("item") } }) };
  const { thread } = await run(
    doc(nodes, ["each > end", "w > pay > join"]),
    {},
    { input: { items: [1, 2] } },
  );
  await thread.send({ name: "go" });
  expect(await refusal(moved(thread, doc(nodes, ["each > pay > end", "w > join"])))).toMatchObject(
    again,
  );
  await moved(thread, doc({ ...nodes, log: set({}) }, ["each > end", "w > log > pay > join"]));
  await thread.send({ name: "go" });
  expect((await thread.read()).status).toBe("completed");
});

describe("two effects of one handler that swap their names", () => {
  const of = (what, more) => send({ with: { what, ...more } });
  const [fee, refund] = [of("fee"), of("refund")];
  const [newFee, newRefund] = [of("fee", { note: "new" }), of("refund", { note: "new" })];

  test("are refused when their inputs have changed too, unless the caller says which is which", async () => {
    const { thread } = await run(chain({ a: fee, w, b: refund }));
    const swapped = chain({ a: newRefund, w, b: newFee });
    expect(await refusal(moved(thread, swapped))).toMatchObject(again);
    const onto = { step: 1, version: publish(swapped), effects: "live" };
    expect(await refusal(thread.fork(onto))).toMatchObject(again);
    await moved(thread, chain({ a: newFee, w, b: newRefund }), { nodes: { a: "a" } });
  });

  test("are remembered through a version that has both behind the thread", async () => {
    const { thread } = await run(chain({ a: fee, w, b: refund }));
    await moved(thread, chain({ b: newFee, a: newRefund, w }));
    expect(await refusal(moved(thread, chain({ a: newRefund, w, b: newFee })))).toMatchObject(
      again,
    );
  });

  test("are refused in a batch that a live fork goes through again", async () => {
    const batch = (nodes) => chain({ gate: gate("batch"), batch: subgraph(chain(nodes)) });
    const { thread } = await run(batch({ a: fee, b: refund }));
    await thread.approve();
    const [swapped, from] = [batch({ b: fee, a: refund }), { step: 2, effects: "live" }];
    expect(await refusal(thread.fork({ ...from, version: publish(swapped) }))).toMatchObject(again);
    const nodes = { "batch/a": "b", "batch/b": "a" };
    expect(await refusal(moved(await thread.fork(from), swapped, { nodes }))).toMatchObject(again);
  });
});

test("two payments on different ways cannot be merged into the later one", async () => {
  const paysFirst = { n: 1 };
  const two = doc({ s: set({}), prepay: pay, log: set({}), w, postpay: pay }, [
    { from: "s", when: paysFirst, to: "prepay" },
    "s > log > w",
    "prepay > log",
    { from: "w", when: paysFirst, to: "end" },
    "w > postpay > end",
  ]);
  const one = chain({ s: set({}), log: set({}), w, postpay: pay });
  const { thread } = await start(two, paysFirst);
  expect(await refusal(moved(thread, one))).toMatchObject(again);
  const onto = { step: 3, effects: "live", version: publish(one) };
  expect(await refusal(thread.fork(onto))).toMatchObject(again);
  expect((await moved(thread, { ...two, owner: "ops" })).applied).toBe(true);
});

describe("a payment's loop", () => {
  const loop = (mark) =>
    doc({ pay: { ...pay, maxVisits: 3 }, w, mark }, [
      "pay > w > mark",
      { from: "mark", when: { n: 0 }, to: "pay" },
      "mark > end",
      "pay:exhausted > end",
    ]);

  test("may not lose the write that ends it", async () => {
    const { thread } = await start(loop(set({ n: 1 })));
    expect(await refusal(moved(thread, loop(set({ text: "paid" }))))).toMatchObject(again);
  });

  test("may lose a task that wrote nothing", async () => {
    const nodes = { pay: { ...pay, maxVisits: 3 }, w };
    const last = "pay:exhausted > end";
    const { thread } = await start(doc({ ...nodes, log: set({}) }, ["pay > w > log > pay", last]));
    expect((await moved(thread, doc(nodes, ["pay > w > pay", last]))).applied).toBe(true);
  });
});

test("a handler that has sent one mail may be given another to send", async () => {
  const [welcome, bye] = ["Welcome", "Bye"].map((subject) => send({ with: { subject } }));
  const { thread } = await run(chain({ welcome, w }));
  expect(await refusal(moved(thread, chain({ welcome, w, bye: welcome })))).toMatchObject(again);
  expect((await moved(thread, chain({ welcome, w, bye }))).applied).toBe(true);
});

test("two effects may both move to a new prefix, but may not swap names as they do", async () => {
  const { thread } = await start(chain({ first: pay, w, second: mail }));
  const [newPay, newMail] = [http("v2/pay?async=1"), http("v2/mail")];
  const swapped = chain({ first: newMail, w, second: newPay });
  expect(await refusal(moved(thread, swapped))).toMatchObject(again);
  expect((await moved(thread, chain({ first: newPay, w, second: newMail }))).applied).toBe(true);
});
