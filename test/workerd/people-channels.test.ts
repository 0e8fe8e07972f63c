import { graph } from "edgeweave";
import { expect, test } from "vitest";
import * as z from "zod";
import { outboxKey } from "../../src/service/signing.ts";
import { chain, eventually, expectRefusal, get, post, run, settled, unique } from "./api.ts";
import { channels, load } from "./worker.ts";

const gate = (...ask) => ({ kind: "approval", title: "Go on?", ask });

test("a channel of one's own sends, and gets back what it returned", async () => {
  const [sent, updates] = [[], []];
  channels.sms = {
    send: (message) => ({ sid: sent.push(message) }),
    update: ({ request }, ref) => void updates.push([request.outcome, ref]),
  };
  load([]);
  const { waits } = await run(chain({ gate: gate({ to: ["sms:+15550100"] }) }));
  await eventually(() => sent).toMatchObject([
    { recipient: "+15550100", request: { title: "Go on?" } },
  ]);
  await post(`/v1/approvals/${waits[0].id}`, {
    approved: true,
    by: "sms:+15550100",
    hash: waits[0].hash,
  });
  await eventually(() => updates).toEqual([["approved", { sid: 1 }]]);
});

test.for([
  [{ to: ["pigeon:ann"] }, 'no channel "pigeon"'],
  [{ to: ["slack:U1"] }, "SLACK_BOT_TOKEN, SLACK_SIGNING_SECRET, EDGEWEAVE_URL"],
  [{ to: ["user:ann"], post: "slack:C1" }, "SLACK_BOT_TOKEN"],
])("asking %j is refused at publishing, also in a subgraph", async ([step, words]) => {
  const inner = chain({ gate: gate(step) });
  for (const [document, node] of [
    [inner, "gate"],
    [chain({ sub: { kind: "subgraph", graph: inner } }), "sub/gate"],
  ]) {
    const { status, body } = await post(`/v1/graphs/${document.id}/versions`, document);
    expect([status, body.error.findings]).toMatchObject([
      422,
      [{ code: "unknown_channel", node, message: expect.stringContaining(words) }],
    ]);
  }
});

test("a bundled graph whose channel is not set up starts no thread", async () => {
  const g = graph(unique("bundled"), { state: z.object({}), input: [] });
  const nodes = { gate: g.approval({ title: "Go on?", ask: [{ to: ["slack:U1"] }] }) };
  const built = g.build({ start: "gate", nodes, edges: { gate: "end" } });
  load([built]);
  const reply = await post("/v1/threads", { graph: built.id, id: built.id, input: {} });
  expectRefusal(reply, 503, "not_configured", "SLACK_BOT_TOKEN");
  expect((await get(`/v1/threads/${built.id}`)).status).toBe(404);
});

test("an unknown channel that comes from state shows on the wait, and the chain moves on", async () => {
  const nodes = { gate: gate({ to: { $state: "who" }, within: "1h" }, { to: ["user:bob"] }) };
  const { id } = await run(chain(nodes, { who: {} }), { who: "pigeon:ann" });
  await eventually(async () => (await settled(id)).waits).toMatchObject([
    { to: ["user:bob"], undelivered: [{ to: "pigeon:ann", code: "undeliverable" }] },
  ]);
});

test("a deployed Worker has no outbox", async () => {
  expect((await get(`/outbox?key=${outboxKey("secret")}`)).status).toBe(404);
});
