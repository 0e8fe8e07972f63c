import { expect, test } from "vitest";
import { ANN, asking, call, chain, expectRefusal, publish, run, set, settled } from "./api.ts";

const LONG = "1234567890123456789";
/** Sends the digits of `LONG` as a number. */
const send = (path, body) =>
  call("POST", path, { raw: JSON.stringify(body).replaceAll(`"${LONG}"`, LONG) });
const fields = { order: { type: "string" }, count: { type: "integer" } };

test("an input keeps its digits as text, and is refused as a number", async () => {
  const document = chain({ a: set({}) }, fields);
  await publish(document);
  const start = (input) => send("/v1/threads", { graph: document.id, input });
  expect((await settled((await start({ order: LONG })).body.id)).state).toEqual({ order: LONG });
  expectRefusal(await start({ count: LONG }), 422, "invalid_input", "Declare it as text");
});

test("an event's data is refused as a number", async () => {
  const { id } = await run(chain({ a: { kind: "wait", event: "go", into: "count" } }, fields));
  const reply = await send(`/v1/threads/${id}/events`, { name: "go", data: LONG });
  expectRefusal(reply, 422, "invalid_value", '"count" does not fit its schema: It is an integer');
});

test("an edit is refused as a number, and kept as text", async () => {
  const editable = { order: { $exists: true }, count: { $exists: true } };
  const { id, wait } = await asking({ editable }, fields, { order: "1", count: 1 });
  const decide = (edits) =>
    send(`/v1/approvals/${wait.id}`, { approved: true, by: ANN, hash: wait.hash, edits });
  expectRefusal(await decide({ count: LONG }), 422, "invalid_edit", "Declare it as text");
  await decide({ order: LONG });
  expect((await settled(id)).state.order).toBe(LONG);
});

test("a document is refused by the path", async () => {
  const document = chain({ a: set({ order: LONG }) }, fields);
  const reply = await send(`/v1/graphs/${document.id}/versions`, document);
  expectRefusal(reply, 422, "invalid_value", '"nodes.a.with.order" is an integer');
});
