import { graph } from "edgeweave";
import { harness, replay } from "edgeweave/testing";
import { expect, test } from "vitest";
import * as z from "zod";
import {
  chain,
  doc,
  gate,
  inTurn,
  lanes,
  outcome,
  parallel,
  run,
  slowly,
  task,
} from "../support/documents.ts";

test("a replacement with a misspelt name is refused, so the real handler cannot run", async () => {
  await expect(run(chain({ refund: task() }), { refnud: () => null })).rejects.toThrow(/"refnud"/);
});

test("a replacement for a node goes before one for its handler", async () => {
  const writing = task({ writes: ["log"] });
  const handlers = { work: () => ({ log: ["handler"] }), b: () => ({ log: ["node"] }) };
  const { state } = await outcome(chain({ a: writing, b: writing }), handlers);
  expect(state.log).toEqual(["handler", "node"]);
});

test("with several approvals open, an answer must say which", async () => {
  const { thread } = await run(lanes({ a: gate(), b: gate() }));
  await expect(thread.approve()).rejects.toThrow(/"a", "b" are open/);
});

test("an instance that was crashed asks nobody afterwards", async () => {
  const document = doc({ a: task(), ask: gate() }, ["a > end", "a:error > ask > end"]);
  const a = inTurn(
    (_, { hang }) => hang(),
    () => null,
  );
  const { world, thread } = await run(document, { a });
  await world.restart();
  await world.advance("1h");
  expect([(await thread.read()).status, world.notices]).toEqual(["completed", []]);
});

test("a restart after every step does not fail a slow lane beside a busy one", async () => {
  const document = doc(
    { fork: parallel(["slow", "busy"]), slow: task(), busy: task({ maxVisits: 10 }) },
    ["fork > end", "slow > join", "busy > busy", "busy:exhausted > join"],
  );
  const { world, thread } = await run(
    document,
    { slow: slowly("1m") },
    { restartAfter: () => true },
  );
  await world.advance("1h");
  expect(await thread.read()).toMatchObject({ status: "completed", error: null });
});

test("threads that are started together each come to their end", async () => {
  const work = async () => {
    // Long enough for both starts to be waiting for this handler.
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
  };
  const world = harness(chain({ a: task() }), { handlers: { work } });
  const threads = await Promise.all([world.start({}), world.start({})]);
  const views = await Promise.all(threads.map((thread) => thread.read()));
  expect(views.map(({ status }) => status)).toEqual(["completed", "completed"]);
});

test("an export is replayed against the document of a graph with inline code", async () => {
  const g = graph("inline", { state: z.object({ n: z.number() }), input: ["n"] });
  const built = g.build({ start: "a", nodes: { a: g.task({}, () => null) }, edges: { a: "end" } });
  const thread = await harness(built).start({ n: 1 });
  expect(replay(await new Response(await thread.export()).text(), built.document)).toEqual({
    same: true,
  });
});
