// A rule says yes only on values that something supplied, in this pass.
import { graph } from "edgeweave";
import { harness } from "edgeweave/testing";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { moved } from "../history/support.ts";
import {
  $,
  chain,
  doc,
  gate,
  inTurn,
  map,
  parallel,
  pay,
  run,
  set,
  subgraph,
  task,
  throwing,
  wait,
} from "../support/documents.ts";

const small = { amount: { $lte: 200 } };
const ruled = (autoApprove = small) => ({ gate: gate("pay", { autoApprove }), pay: pay() });
const price = (more) => task({ writes: ["amount"], ...more });
const down = throwing(new Error("Down."));

/** Whether the rule paid. It must otherwise have asked a person, and come to the same in a replay. */
async function pays(document, handlers = {}, input = {}) {
  const { thread, called } = await run(document, handlers, { input });
  const paid = called().some((node) => node.endsWith("pay"));
  expect((await thread.approvals()).length).toBe(paid ? 0 : 1);
  expect(await thread.replay()).toEqual({ same: true });
  return paid;
}

describe("a rule judges only values that were given", () => {
  test("by the start", async () => {
    const document = chain(ruled());
    expect([await pays(document, {}, { amount: 100 }), await pays(document)]).toEqual([
      true,
      false,
    ]);
  });

  test("on either side of a comparison, and under $not", async () => {
    expect(await pays(chain(ruled({ n: { $lte: $("amount") } })), {}, { n: 1 })).toBe(false);
    expect(await pays(chain(ruled({ $not: { amount: { $gt: 200 } } })))).toBe(false);
    expect(await pays(chain(ruled({ amount: { $exists: true } })))).toBe(false);
    expect(await pays(chain(ruled({ out: { $exists: false } })))).toBe(true);
  });

  test("by the last node to declare them", async () => {
    const document = chain({ price: price(), ...ruled() });
    expect(await pays(document, { price: () => ({ amount: 100 }) })).toBe(true);
    expect(await pays(document, { price: () => ({}) }, { amount: 5 })).toBe(false);
  });

  test("in this pass, and the person is told why", async () => {
    const document = doc({ price: price({ maxVisits: 2 }), ...ruled() }, [
      "price > gate > pay > price",
    ]);
    const { thread, called } = await run(document, {
      price: inTurn(
        () => ({ amount: 5 }),
        () => ({}),
      ),
    });
    expect(called()).toEqual(["price", "pay", "price"]);
    expect((await thread.approvals())[0].context.whyAsked).toContain('Nothing supplied "amount"');
  });

  test("and not by a node that left by error", async () => {
    const document = doc({ price: price(), ...ruled() }, [
      "price > gate > pay > end",
      "price:error > gate",
    ]);
    expect(await pays(document, { price: down }, { amount: 5 })).toBe(false);
  });

  const inner = (nodes) =>
    subgraph(chain(nodes), { with: { amount: $("amount") }, returns: { amount: "amount" } });
  test.for([
    ["a set", chain({ copy: set({ n: $("amount") }), ...ruled({ n: { $lte: 200 } }) })],
    [
      "a part of a set",
      chain({ copy: set({ out: { a: $("amount") } }), ...ruled({ "out.a": { $lte: 200 } }) }),
    ],
    [
      "a template",
      chain({ copy: set({ text: { $text: "{{amount}}" } }), ...ruled({ text: "100" }) }),
    ],
    ["a subgraph's input", chain({ sub: inner(ruled()) })],
    ["a subgraph's returns", chain({ sub: inner({ a: set({}) }), ...ruled() })],
    [
      "a map's item",
      doc(
        {
          list: set({ items: [$("amount")] }),
          each: map("gate"),
          ...ruled({ item: { $lte: 200 } }),
        },
        ["list > each > end", "gate > pay > join"],
      ),
    ],
  ])("through %s", async ([, document]) => {
    expect([await pays(document, {}, { amount: 100 }), await pays(document)]).toEqual([
      true,
      false,
    ]);
  });

  test("to each item of a total", async () => {
    const nodes = { each: map("price"), price: price({ with: { item: $("item") } }), ...ruled() };
    const document = doc(nodes, ["each > gate > pay > end", "price > join"], {
      reducers: { amount: "add" },
    });
    const handlers = { price: ({ item }) => ({ amount: item ?? undefined }) };
    const lists = [[1, 2], [1, null, 2], []];
    expect(await Promise.all(lists.map((items) => pays(document, handlers, { items })))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("by a lane that the join has", async () => {
    const nodes = {
      fork: parallel(["price", "other"], { policy: "first_success" }),
      price: price(),
      other: task(),
      ...ruled(),
    };
    const document = doc(nodes, ["fork > gate > pay > end", "price > join", "other > join"]);
    expect(await pays(document, { price: () => ({ amount: 1 }), other: down })).toBe(true);
    expect(await pays(document, { price: down }, { amount: 5 })).toBe(false);
  });

  test("to the key of a merged object", async () => {
    const more = {
      fields: { quote: { type: "object", default: { amount: 0 } } },
      reducers: { quote: "merge" },
    };
    const document = chain(
      { price: task({ writes: ["quote"] }), ...ruled({ "quote.amount": { $lte: 200 } }) },
      more,
    );
    expect(await pays(document, { price: () => ({ quote: { amount: 1 } }) })).toBe(true);
    expect(await pays(document, { price: () => ({ quote: { note: "none" } }) })).toBe(false);
  });

  test("which a default inside a typed start is not", async () => {
    const g = graph("refunds", {
      state: z.object({ order: z.object({ amount: z.number().default(0) }) }),
      input: ["order"],
    });
    const refunds = g.build({
      start: "gate",
      nodes: {
        gate: g.approval({
          authorizes: "pay",
          title: "Pay?",
          autoApprove: { "order.amount": { $lte: 200 } },
          ask: [{ to: ["user:ann"] }],
        }),
        pay: g.effect({ reads: ["order"] }, () => null),
      },
      edges: { gate: "pay", pay: "end" },
    });
    const read = async (order) => (await harness(refunds).start({ order })).read();
    expect(await read({})).toMatchObject({ status: "waiting", state: { order: { amount: 0 } } });
    expect(await read({ amount: 0 })).toMatchObject({ status: "completed" });
  });

  test("which a fork's edit is, and a new version's default is not", async () => {
    const { thread } = await run(chain({ w: wait("go"), ...ruled() }), {}, { input: { n: 1 } });
    const fork = await thread.fork({ step: 0, effects: "live", set: { amount: 5 } });
    await moved(
      thread,
      chain({ w: wait("go"), ...ruled({ risk: 0 }) }, { fields: { risk: { default: 0 } } }),
    );
    for (const each of [fork, thread]) await each.send({ name: "go" });
    expect([(await fork.read()).status, (await thread.read()).status]).toEqual([
      "completed",
      "waiting",
    ]);
  });

  test("and asks a person when it cannot be worked out", async () => {
    const document = chain(ruled({ out: { $lte: 200 } }));
    expect([await pays(document), await pays(document, {}, { out: null })]).toEqual([false, false]);
  });
});

describe("a total", () => {
  const more = { fields: { total: { type: "number", default: 0 } }, reducers: { total: "add" } };
  const tail = { shipping: set({ total: 5 }), ...ruled({ total: { $lte: 50 } }) };
  const goods = task({ writes: ["total"], with: { item: $("item") } });

  test("that lacks a part is not judged, though another is added later", async () => {
    const document = chain({ goods, ...tail }, more);
    expect(await pays(document, { goods: () => ({ total: 10 }) })).toBe(true);
    expect(await pays(document, { goods: () => ({}) })).toBe(false);
  });

  test("that lacks an item's part is not judged", async () => {
    const edges = ["each > shipping > gate > pay > end", "goods > join"];
    const document = doc({ each: map("goods"), goods, ...tail }, edges, more);
    const priced = ({ item }) => (item === 1 ? { total: 10 } : {});
    expect(await pays(document, { goods: priced }, { items: [1, 1] })).toBe(true);
    expect(await pays(document, { goods: priced }, { items: [1, 2] })).toBe(false);
  });

  test("over a list that nothing supplied is not judged", async () => {
    const nodes = { list: task({ writes: ["items"] }), each: map("goods"), goods, ...tail };
    const { shipping: _, ...rest } = nodes;
    const document = doc(rest, ["list > each > gate > pay > end", "goods > join"], more);
    const [handlers, input] = [{ goods: () => ({ total: 1 }) }, { items: [1] }];
    expect(await pays(document, { ...handlers, list: () => ({ items: [2] }) }, input)).toBe(true);
    expect(await pays(document, { ...handlers, list: () => ({}) }, input)).toBe(false);
  });
});

describe("a default does not count as given", () => {
  test.for([
    ["add", { default: 0 }, $("n"), 5, { out: { $lte: 200 } }],
    ["append", { default: [] }, [$("n")], [5], { "out.0": { $lte: 200 } }],
    ["merge", { default: {} }, $("item"), { note: "Rush." }, { "out.price": { $lte: 200 } }],
  ])("once a copy of it is followed by another %s", async ([reducer, out, copy, more, rule]) => {
    const document = chain(
      { copy: set({ out: copy }), more: set({ out: more }), ...ruled(rule) },
      { fields: { out, item: { default: { price: 0 } } }, reducers: { out: reducer } },
    );
    expect(await pays(document)).toBe(false);
    expect(await pays(document, {}, { n: 1, item: { price: 1 } })).toBe(true);
  });

  test.for([
    ["min", 500, false],
    ["min", 100, true],
    ["min", 50, true],
    ["max", 50, false],
    ["max", 150, true],
  ])("where %s keeps it over a write (%d)", async ([reducer, amount, isPaid]) => {
    const document = chain({ price: price(), ...ruled() }, { reducers: { amount: reducer } });
    expect(await pays(document, { price: () => ({ amount }) })).toBe(isPaid);
  });
});

test("a pass that goes round the writer is not approved on the value of the pass before", async () => {
  const nodes = { top: task({ maxVisits: 2, writes: ["n"] }), price: price(), ...ruled() };
  const edges = [{ from: "top", when: { n: 1 }, to: "price" }, "top > gate"];
  const document = doc(nodes, [...edges, "price > gate > pay > top", "top:exhausted > end"]);
  const payments = async (second) => {
    const top = inTurn(
      () => ({ n: 1 }),
      () => ({ n: second }),
    );
    const { called } = await run(document, { top, price: () => ({ amount: 5 }) });
    return called().filter((node) => node === "pay").length;
  };
  expect([await payments(1), await payments(2)]).toEqual([2, 1]);
});

test("a null passes $ne only where the rule names null", async () => {
  const input = { out: null };
  expect(await pays(chain(ruled({ out: { $ne: "high" } })), {}, input)).toBe(false);
  expect(await pays(chain(ruled({ out: null })), {}, input)).toBe(true);
});

test("a migration's function does not turn a default into a given value", async () => {
  const more = { fields: { cost: { type: "number", default: 0 } } };
  const next = chain({ w: wait("go"), ...ruled({ cost: { $lte: 200 } }) }, more);
  const asksAfter = async (input) => {
    const { thread } = await run(chain({ w: wait("go"), ...ruled() }), {}, { input });
    await moved(thread, next, { state: ({ amount }) => ({ cost: amount }) });
    await thread.send({ name: "go" });
    return (await thread.approvals()).length;
  };
  expect([await asksAfter({ amount: 100 }), await asksAfter({})]).toEqual([0, 1]);
});

test("a given value is still given after a race drops a lane that could only have edited it", async () => {
  const review = gate(undefined, { with: { amount: $("amount") }, editable: { amount: {} } });
  const race = parallel(["review", "skip"], { policy: "any" });
  const edges = ["race > gate > pay > end", "review > join", "skip > join"];
  const document = doc({ race, review, skip: set({}), ...ruled() }, edges);
  expect([await pays(document, {}, { amount: 5 }), await pays(document)]).toEqual([true, false]);
});

test("a default inside an approver's edit is not a given value", async () => {
  const properties = { id: { type: "string" }, amount: { type: "number", default: 0 } };
  const fields = { order: { type: "object", properties, required: ["id", "amount"] } };
  const review = gate(undefined, { with: $("order"), editable: { order: {} } });
  const document = chain({ review, ...ruled({ "order.amount": { $lt: 50 } }) }, { fields });
  const paysAfter = async (order) => {
    const { thread, called } = await run(document, {}, { input: { order: { id: "a" } } });
    await thread.approve({ edits: { order } });
    expect(await thread.replay()).toEqual({ same: true });
    return called().includes("pay");
  };
  expect([await paysAfter({ id: "b", amount: 0 }), await paysAfter({ id: "b" })]).toEqual([
    true,
    false,
  ]);
});
