// Each view passes once through `scrubbed`, which spares only the fields that are declared as the engine's own.
import { Refused } from "edgeweave";
import { expect, test } from "vitest";
import { compile } from "../../src/graph/check/compile.ts";
import { mapLeaves } from "../../src/graph/sensitive.ts";
import { scrubbed } from "../../src/views/mask.ts";
import { outgoingOf } from "../../src/views/outgoing.ts";
import { $, ann, chain, doc, gate, pay, run, task, wait } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

const [SECRET, MASK] = ["hunter2", "[masked]"];
const marked = { sensitive: ["text"] };

test("a field that no declaration knows is masked, at any depth of a view", async () => {
  const refusing = { run: () => Promise.reject(new Refused("No.")) };
  const rig = new Rig(chain({ call: task() }, marked), refusing).start({ text: SECRET });
  await rig.ring();
  const { error } = rig.pump.open().end;
  error.hint = `Try ${SECRET}`;
  error.cause = { code: "refused", message: "No.", given: { code: SECRET } };
  expect((await rig.read()).error).toMatchObject({
    hint: `Try ${MASK}`,
    cause: { given: { code: MASK } },
  });

  const view = {
    id: SECRET,
    added: SECRET,
    constructor: SECRET,
    parts: [{ id: SECRET, added: SECRET }],
  };
  expect(scrubbed(rig.pump.open(), view, { id: true, parts: { id: true } })).toEqual({
    id: SECRET,
    added: MASK,
    constructor: MASK,
    parts: [{ id: SECRET, added: MASK }],
  });
});

test("a user's value is masked under the keys that the engine uses for its own", async () => {
  const under = (value) => ({
    id: value,
    node: value,
    error: { code: value },
    waits: [{ hash: value }],
  });
  const nodes = { gate: gate("pay"), pay: pay({ with: $("out") }) };
  const input = { text: SECRET, out: under(SECRET) };
  const { thread } = await run(chain(nodes, marked), { pay: (given) => given }, { input });
  const { state, waits } = await thread.read();
  await thread.approve();
  const [{ payload, receipt }] = (await thread.record()).effects;
  for (const value of [state.out, waits[0].payload, payload, receipt])
    expect(value).toEqual(under(MASK));
});

test("a text is masked before it is cut short", async () => {
  const document = doc(
    { gate: gate(undefined, { title: { $text: "{{out}}" }, autoApprove: { item: "" } }) },
    ["gate > end"],
    marked,
  );
  const input = { text: SECRET, out: "x".repeat(296) + SECRET, item: "x".repeat(197) + SECRET };
  const rig = new Rig(document).start(input);
  await rig.ring();
  const [{ id, hash, title }] = rig.pump.journal.summaryOf(rig.pump.open()).entry.approvals;
  expect([title, hash]).toEqual([`${"x".repeat(296)}[ma…`, undefined]);
  await approve(rig, id);
  expect(rig.operations.step(1).rule.values.item).toBe(`${"x".repeat(197)}[ma…`);
});

async function approve(rig, id) {
  const { hash } = rig.operations.approval(id);
  rig.operations.submit({ type: "decide", wait: id, hash, by: ann, via: "link", approved: true });
  if (rig.store.alarm !== null) await rig.ring();
}

/** The names of the outermost fields in `users` that lead to a mask, and the full paths of other masks. */
function maskedIn(value, users, path = []) {
  if (typeof value !== "object" || value === null)
    return String(value).includes(MASK)
      ? [path.find((key) => users.includes(key)) ?? path.join(".")]
      : [];
  return Object.entries(value).flatMap(([key, part]) => maskedIn(part, users, [...path, key]));
}

test("a secret that equals an id, a name, a time or a status spoils nothing", async () => {
  const nodes = {
    gate: gate("charge", { editable: { amount: {} } }),
    charge: pay({ with: { amount: $("amount"), note: $("text") } }),
    pause: wait("shipped"),
  };
  const edges = [
    "gate > charge",
    { from: "charge", when: { text: { $ne: "" } }, to: "pause" },
    "charge > end",
    "pause > end",
  ];
  const document = doc(nodes, edges, { labels: { note: "text" } });
  const rig = new Rig(document, { run: () => "paid" }).start({ text: "Some words" });
  const { operations, pump } = rig;
  const users = [
    "state",
    "detail",
    "title",
    "payload",
    "receipt",
    "when",
    "values",
    "labels",
    "message",
  ];
  const found = new Set();
  async function check(read) {
    const { secrets } = pump.open();
    mapLeaves(await read(), [], (leaf) => secrets.add(String(leaf).slice(0, 48)));
    for (const name of maskedIn(await read(), users)) found.add(name);
    secrets.clear();
  }
  const summary = () => pump.journal.summaryOf(pump.open());

  await rig.ring();
  const [{ id }] = (await rig.read()).waits;
  await check(async () => [await rig.read(), operations.approval(id), summary()]);
  const notice = { to: ann, payload: { kind: "ask", wait: pump.open().counts.visits, level: 0 } };
  await check(() => outgoingOf(pump.open(), notice));
  await approve(rig, id);
  const other = compile(
    {
      ...document,
      edges: document.edges.map((edge) => (edge.when ? { ...edge, when: { text: "" } } : edge)),
    },
    rig.handlers,
  );
  await check(async () => [
    await rig.read(),
    operations.approval(id),
    operations.steps(0, 10),
    operations.step(2),
    operations.record(),
    operations.replay(other),
    operations.migrate({ version: other, nodes: {}, state: {}, dryRun: true }),
    outgoingOf(pump.open(), { payload: { kind: "news", at: rig.now, status: "held" } }),
    summary(),
  ]);
  expect([...found].sort()).toEqual(users.sort());
});
