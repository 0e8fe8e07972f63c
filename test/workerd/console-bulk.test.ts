import { expect, test } from "vitest";
import { effect, failing, paying, set } from "../console/documents.ts";
import { chain } from "../support/documents.ts";
import { post, run, settled, start, unique } from "./api.ts";
import { listed, marked, signedIn } from "./browsing.ts";
import { outage } from "./worker.ts";

const admin = await signedIn();

test("a failed thread is listed above the rest, and is retried in bulk or alone", async () => {
  const graph = unique("failing");
  const { id } = await run(failing(graph), {});
  await listed(`graph=${graph}&status=failed`, 1);
  expect(await admin.textAt(`/threads?graph=${graph}`)).toMatch(
    new RegExp(`Held and failed.*${id}.*All threads`),
  );
  expect(marked(await admin.open(`/threads/${id}`), "failed")).toEqual(["broken"]);
  expect((await admin.submit(`/bulk/retry?graph=${graph}`)).text).toContain("1 thread retried");
  expect((await settled(id)).steps).toBe(2);
  expect((await admin.submit(`/threads/${id}/retry`)).status).toBe(303);
  expect((await settled(id)).steps).toBe(3);
});

test("a bulk cancel acts only on threads that its dry run showed", async () => {
  const graph = unique("pay");
  const path = `/bulk/cancel?graph=${graph}`;
  const ids = [(await run(paying(graph, 50), {})).id];
  await listed(`graph=${graph}`, 1);
  const early = await admin.open(path);
  ids.push(await start(graph));
  await listed(`graph=${graph}`, 2);
  expect((await admin.post(path, early.hidden)).text).toContain("1 thread cancelled");
  const statuses = await Promise.all(ids.map(async (id) => (await settled(id)).status));
  expect(statuses).toEqual(["cancelled", "waiting"]);
  expect((await admin.open("/bulk/cancel")).status).toBe(422);
});

test("the result says which threads were left as they were, and why", async () => {
  const graph = unique("undone");
  const nodes = { book: effect({ undo: { handler: "set" } }), broken: set({ n: "many" }) };
  const { id } = await run(chain(nodes, { id: graph }), {});
  await listed(`graph=${graph}&status=failed`, 1);
  const { error } = (await post(`/v1/threads/${id}/retry`)).body;
  const { text } = await admin.submit(`/bulk/retry?graph=${graph}`);
  expect(text).toContain("0 threads retriedNothing was done to 1 thread.");
  expect(text).toContain(`${id}failed ${error.message}`);
});

test("a bulk retry is offered for held threads, and takes those that an outage holds", async () => {
  const [held, doubt] = [unique("outage"), unique("doubt")];
  const call = { handler: "down", retry: { attempts: 1 } };
  const book = effect({ undo: { handler: "set" } });
  const { id } = await run(chain({ book, look: { kind: "task", ...call } }, { id: held }), {});
  await run(chain({ pay: effect(call) }, { id: doubt }), {});
  for (const graph of [held, doubt]) await listed(`graph=${graph}&status=held`, 1);
  expect(await admin.textAt(`/threads?graph=${held}`)).toContain("Retry the failed and held…");
  expect(await admin.textAt(`/bulk/retry?graph=${doubt}`)).toContain("nothing to retry");
  outage.isOver = true;
  expect((await admin.submit(`/bulk/retry?graph=${held}`)).text).toContain("1 thread retried");
  expect((await settled(id)).status).toBe("completed");
});
