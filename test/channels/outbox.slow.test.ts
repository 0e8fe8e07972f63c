import { expect, test } from "vitest";
import { chain, eventually, served } from "../served/served.ts";
import { hostile } from "./order-form.ts";

const worker = served(() => ({ SLACK_BOT_TOKEN: "", RESEND_API_KEY: "" }));
const outboxUrl = () => /http\S+\/outbox\?key=\S+/.exec(worker.runtime.output)?.[0];
const read = async (url) => (await fetch(url)).text();
const links = async () => (await read(outboxUrl())).match(/(?<=<a href=")[^"]+/g) ?? [];

test("with no settings every address reaches the outbox, and its links outlive a restart", async () => {
  await eventually(outboxUrl).toBeDefined();
  expect(await read(outboxUrl())).toContain("Nobody has been asked yet.");
  const to = ["email:ann@example.com", "user:bob", "slack:U1", "slack:U2", "slack:U3"];
  const gate = { kind: "approval", title: { $state: "text" }, ask: [{ to, post: "slack:C1" }] };
  const id = await worker.start(chain({ gate }, { text: { type: "string" } }), { text: hostile });
  await eventually(links).toHaveLength(to.length);
  const page = await read(outboxUrl());
  for (const address of [...to, "slack:C1"]) expect(page).toContain(`To ${address},`);
  await eventually(() => worker.runtime.output).toContain("slack:C1 gets a copy");
  expect(page).toContain("&lt;!channel&gt;");
  expect(page).not.toContain("<b ");
  const [link] = await links();
  await worker.runtime.kill();
  await worker.runtime.boot();
  const [{ hash }] = (await worker.settled(id)).waits;
  await fetch(link, { method: "POST", body: new URLSearchParams({ decision: "approve", hash }) });
  expect((await worker.settled(id)).status).toBe("completed");
});

test.for(["", "?key=", "?key=wrong"])("the outbox is not found at /outbox%s", async (query) => {
  expect((await fetch(`${worker.runtime.url}/outbox${query}`)).status).toBe(404);
});
