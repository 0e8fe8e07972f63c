import { describe, expect, test } from "vitest";
import { $, ann, bob, chain, doc, eve, gate, pay, run } from "../../support/documents.ts";

const refund = (more, input = {}, options = {}) =>
  run(
    chain({ gate: gate("pay", more), pay: pay() }, { fields: { who: {}, asker: {} } }),
    {},
    { input, ...options },
  );
const told = (world) => world.notices.map(({ to, reminder }) => `${reminder ? "again " : ""}${to}`);
const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });

describe("a chain", () => {
  test("reminds once, moves on at each deadline, and expires by its own exit", async () => {
    const ask = [
      { to: [ann], remind: "1h", within: "4h" },
      { to: [bob], remind: "1h", within: "2h" },
    ];
    const edges = ["gate > pay > end", "gate:expired > end!"];
    const { world, thread, exits } = await run(
      doc({ gate: gate("pay", { ask }), pay: pay() }, edges),
    );
    const [at] = await thread.approvals();
    await world.advance("59m");
    expect(told(world)).toEqual([ann]);
    await world.advance("180m");
    expect(told(world)).toEqual([ann, `again ${ann}`]);
    await refused(thread.approve({ by: bob }), "not_asked");
    await world.advance("1m");
    expect(await thread.approvals()).toMatchObject([
      { id: at.id, to: [bob], deadline: "2030-01-01T06:00:00.000Z" },
    ]);
    await refused(thread.approve({ by: ann }), "approval_closed");
    await world.advance("2h");
    expect(told(world)).toEqual([ann, `again ${ann}`, bob, `again ${bob}`]);
    expect([await exits(), world.calls]).toEqual([["gate:expired"], []]);
    await refused(thread.approve({ at, by: bob }), "approval_closed");
  });

  test("reminds only those who have not said yes, also in a shared place", async () => {
    for (const post of [undefined, "user:room"]) {
      const { world, thread } = await refund({
        ask: [{ to: [ann, bob], need: 2, remind: "1h", post }],
      });
      await thread.approve({ by: ann });
      await world.advance("30d");
      expect(told(world).filter((line) => line.startsWith("again"))).toEqual([`again ${bob}`]);
    }
  });

  test("counts a person once, and carries no yes to the next step", async () => {
    const ask = [
      { to: [ann, bob], need: 2, within: "1h" },
      { to: [ann, eve], need: 2 },
    ];
    const { world, thread } = await refund({ ask });
    await thread.approve({ by: ann });
    await thread.approve({ by: ann });
    await world.advance("1h");
    await thread.approve({ by: eve });
    expect([(await thread.approvals())[0].approvedBy, world.calls]).toEqual([[eve], []]);
    await thread.approve({ by: ann });
    expect(world.calls).toHaveLength(1);
  });

  test("asks again after an edit, and records who, when, how and on what", async () => {
    const { world, thread } = await refund({
      ask: [{ to: [ann, bob], need: 2 }],
      editable: { amount: {} },
    });
    const [first] = await thread.approvals();
    await thread.approve({ by: ann });
    await world.advance("1h");
    await thread.approve({ by: bob, edits: { amount: 40 } });
    const [second] = await thread.approvals();
    expect(second).toMatchObject({ approvedBy: [bob], payload: { amount: 40 } });
    expect(world.notices.slice(2)).toMatchObject([{ to: [ann], payload: { amount: 40 } }]);
    await refused(thread.approve({ at: first, by: ann }), "stale_hash");
    await thread.approve({ by: ann, comment: "Better." });
    const vote = { via: "api", approved: true, at: expect.stringContaining("2030-01-01T01:00:00") };
    expect((await thread.history())[0].votes).toEqual([
      { ...vote, by: ann, hash: first.hash, at: expect.stringContaining("2030-01-01T00:00:00") },
      { ...vote, by: bob, hash: second.hash, edits: { amount: 40 } },
      { ...vote, by: ann, hash: second.hash, comment: "Better." },
    ]);
    expect(world.calls.map(({ input }) => input)).toEqual([{ amount: 40 }]);
  });

  test("that posts to a mailbox still writes to each person", async () => {
    const [lead, team] = ["email:lead@example.com", "email:team@example.com"];
    const { world } = await refund(
      { ask: [{ to: [lead], post: team }] },
      {},
      { deliver: () => {} },
    );
    expect(world.notices.map(({ to }) => to)).toEqual([[lead], []]);
  });
});

describe("recipients from state", () => {
  test.for([
    [$("who"), [ann, bob, ann], [ann, bob]],
    [$("who"), ann, [ann]],
    [[eve, $("who")], [ann], [eve, ann]],
    [[$("who")], "email:Ann@Example.com", ["email:ann@example.com"]],
  ])("%j with %j asks %j", async ([to, who, asked]) => {
    const { thread } = await refund({ ask: [{ to }] }, { who });
    expect((await thread.approvals())[0].to).toEqual(asked);
  });

  async function expectUnasked({ thread, world }) {
    const error = { code: "no_recipients", node: "gate" };
    expect(await thread.read()).toMatchObject({ status: "failed", error });
    expect([world.calls, world.notices]).toEqual([[], []]);
  }

  test.for([
    [undefined],
    [null],
    [""],
    [[]],
    [[[ann]]],
    [[ann, 7]],
    ["ann@example.com"],
    ["email:a@example.com,b@example.com"],
    ["email:a@example.com\r\nBcc: b@example.com"],
    ["slack:<!channel>"],
    [Array.from({ length: 101 }, (_, index) => `user:${index}`)],
  ])("case %# fails the node, at any step of the chain", async ([who]) => {
    await expectUnasked(await refund({ ask: [{ to: $("who") }] }, { who }));
    const ask = [{ to: [ann], within: "1h" }, { to: [bob, $("who")] }];
    await expectUnasked(await refund({ ask }, { who }));
  });

  test("one person written twice is not two", async () => {
    const who = ["email:ann@example.com", "email:ANN@example.com"];
    await expectUnasked(await refund({ ask: [{ to: $("who"), need: 2 }] }, { who }));
  });

  const except = [$("asker")];

  test("a requester is neither told nor heard", async () => {
    const { thread, world } = await refund(
      { ask: [{ to: [ann, bob] }], except },
      { asker: "user:Ann" },
    );
    expect(told(world)).toEqual([bob]);
    await refused(thread.approve({ by: ann }), "not_asked");
  });

  test("a step that only the requester could decide is passed over", async () => {
    const ask = [{ to: [ann], within: "1h" }, { to: [bob] }];
    expect(told((await refund({ ask, except }, { asker: ann })).world)).toEqual([bob]);
  });

  test.for([[ann], [undefined], ["ann"]])(
    "barring %j from Ann's approval fails it",
    async ([asker]) => {
      await expectUnasked(await refund({ except }, { asker }));
    },
  );
});
