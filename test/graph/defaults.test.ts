// A default inside a value is filled in wherever a caller gives that value.
import { expect, test } from "vitest";
import { moved } from "../history/support.ts";
import { $, ann, chain, gate, pay, run, set, subgraph, wait } from "../support/documents.ts";

const line = {
  type: "object",
  properties: { count: { type: "number", default: 1 } },
  required: ["count"],
};
const more = { fields: { order: { anyOf: [{ type: "null" }, { type: "array", items: line }] } } };
const [order, filled] = [
  [{}, { count: 2 }],
  [{ count: 1 }, { count: 2 }],
];
const idle = chain({ w: wait("go", { into: "order" }) }, more);
const started = async (document, input) => (await run(document, {}, { input })).thread;
const after = async (document, act) => {
  const thread = await started(document);
  await act(thread);
  return thread;
};

test.for([
  ["a start", () => started(idle, { order })],
  ["an event", () => after(idle, (thread) => thread.send({ name: "go", data: order }))],
  [
    "an answer",
    () =>
      after(
        chain({ q: { kind: "ask", title: "Which?", ask: [{ to: [ann] }], into: "order" } }, more),
        (thread) => thread.answer(order),
      ),
  ],
  [
    "an edit",
    () =>
      after(
        chain(
          { g: gate("p", { editable: { order: {} } }), p: pay({ with: { order: $("order") } }) },
          more,
        ),
        (thread) => thread.approve({ edits: { order } }),
      ),
  ],
  [
    "a subgraph's input",
    () =>
      started(
        chain(
          {
            sub: subgraph(chain({ a: set({}) }, more), {
              with: { order },
              returns: { order: "order" },
            }),
          },
          more,
        ),
      ),
  ],
  ["a fork", async () => (await started(idle)).fork({ step: 0, set: { order } })],
  ["a migration", () => after(idle, (thread) => moved(thread, idle, { state: { order } }))],
])("in %s", async ([, make]) => {
  const thread = await make();
  expect(await thread.read()).toMatchObject({ error: null, state: { order: filled } });
  expect(await thread.replay()).toEqual({ same: true });
});
