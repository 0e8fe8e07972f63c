import { expect, test } from "vitest";
import { limits } from "../../../src/base/limits.ts";
import { withEnd } from "../../../src/service/threads/streams.ts";
import { chain, task } from "../../support/documents.ts";
import { Rig } from "../../support/rig.ts";

const eventsIn = async (stream) =>
  [...(await new Response(stream).text()).matchAll(/^event: (.*)\ndata: (.*)\n\n/gm)].map(
    ([, event, data]) => `${event} ${JSON.parse(data).text ?? JSON.parse(data).status}`,
  );

/** A thread whose only handler has said something, and goes on until `finish` is called. */
async function talking() {
  const { promise, resolve } = Promise.withResolvers();
  const run = (_, context) => {
    context.stream("Hello");
    return promise;
  };
  const rig = new Rig(chain({ a: task() }), { run }).start();
  await rig.ring();
  return { rig, finish: () => resolve(null) };
}

test("text ends after a failed write, with the status that is stored", async () => {
  const { rig, finish } = await talking();
  const heard = eventsIn(rig.operations.text());
  rig.refuses = ({ rows }) => rows.length > 0;
  finish();
  expect(await heard).toEqual(["text Hello", "end running"]);
  expect(rig.pump.watchers.size).toBe(0);
});

test.each(["breaks", "closes"])(
  "text that %s inside an event has its whole ones, and an end",
  async (how) => {
    const pieces = ['event: text\ndata: {"text":"a"}\n', '\nevent: text\ndata: {"te'];
    const cut = new ReadableStream(
      {
        pull(stream) {
          if (pieces.length > 0) stream.enqueue(Buffer.from(pieces.shift()));
          else if (how === "closes") stream.close();
          else stream.error(new Error("The object was reset."));
        },
      },
      { highWaterMark: 0 },
    );
    expect(await new Response(withEnd(cut)).text()).toBe(
      'event: text\ndata: {"text":"a"}\n\nevent: end\ndata: {"status":"running"}\n\n',
    );
  },
);

test("a read that waits goes on after a failed write, and returns when the thread comes to rest", async () => {
  const { rig, finish } = await talking();
  const reading = rig.operations.read(60_000);
  const refusals = [true];
  rig.refuses = ({ rows }) => rows.length > 0 && refusals.pop();
  finish();
  await rig.pass(0);
  await rig.ring();
  expect([refusals, (await reading).status, rig.pump.watchers.size]).toEqual([[], "completed", 0]);
});

test("an export that a deletion cuts short fails", async () => {
  const rig = new Rig(chain({ a: task() })).start({ text: "x".repeat(limits.chunkLength) });
  await rig.ring();
  const lines = rig.operations.export().getReader();
  await rig.pass(0);
  rig.operations.delete();
  await lines.read();
  await expect(lines.read()).rejects.toMatchObject({ code: "unknown_thread" });
});
