import { graph } from "edgeweave";
import { harness, replay } from "edgeweave/testing";
import { expect, test } from "vitest";
import * as z from "zod";
import { chain, task } from "../support/documents.ts";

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
