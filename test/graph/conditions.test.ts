import { expect, test } from "vitest";
import { $, doc, findings, outcome, subgraph, task } from "../support/documents.ts";

const input = {
  n: 5,
  amount: 5,
  text: "héllo 😀",
  items: ["a", { b: 1 }],
  out: { user: { name: "Ann", tags: [] }, nothing: null, rule: { $gt: 1 } },
};
const forkOptions = (when) => doc({ a: task() }, [{ from: "a", when, to: "end" }, "a > end!"]);

/** `true`, `false`, or the code that the thread fails with. */
async function judge(when) {
  const { verdict, error } = await outcome(forkOptions(when), {}, { input });
  return error?.code ?? verdict === "passed";
}

test.each([
  [{ n: 5 }, true],
  [{ n: "5" }, false],
  [{ n: { $ne: "5" } }, true],
  [{ n: 5, text: "other" }, false],
  [{ "out.user": { tags: [], name: "Ann" } }, true],
  [{ "out.user": { name: "Ann" } }, false],
  [{ items: [{ b: 1 }, "a"] }, false],
  [{ "out.nothing": null }, true],
  [{ "out.nothing": false }, false],
  [{ "out.rule": { $eq: { $literal: { $gt: 1 } } } }, true],
  [{ n: { $gte: 5, $lte: 5 } }, true],
  [{ n: { $gt: 5 } }, false],
  [{ n: { $lt: 5 } }, false],
  [{ text: { $gt: "a" } }, true],
  [{ n: $("amount") }, true],
  [{ n: { $gt: $("items.length") } }, true],
  [{ n: { $in: [1, $("amount")] } }, true],
  [{ n: { $in: ["5"] } }, false],
  [{ items: { $contains: { b: 1 } } }, true],
  [{ text: { $contains: "llo" } }, true],
  [{ text: { $glob: "h*o ?" } }, true],
  [{ text: { $glob: "h.llo*" } }, false],
  [{ text: { $glob: "llo*" } }, false],
  [{ "text.length": 7, "items.1.b": 1 }, true],
  [{ "out.nothing": { $exists: true }, item: { $exists: false } }, true],
  [{ "out.constructor": { $exists: true } }, false],
  [{ $or: [{ n: 1 }, { $and: [{ n: 5 }, { $not: { amount: 1 } }] }] }, true],
  [{ item: { $gt: 1, $exists: true } }, false],
  [{ $or: [{ item: { $exists: false } }, { item: 1 }] }, true],
])("%j is %s", async (when, holds) => {
  expect(await judge(when)).toBe(holds);
});

test.each([
  [{ item: 1 }, "missing_value"],
  [{ item: { $ne: 1 } }, "missing_value"],
  [{ $not: { "out.user.age": 1 } }, "missing_value"],
  [{ "items.2": 1 }, "missing_value"],
  [{ n: { $in: [$("item")] } }, "missing_value"],
  [{ n: { $gt: "4" } }, "wrong_type"],
  [{ "out.nothing": { $lte: 200 } }, "wrong_type"],
  [{ n: { $contains: 5 } }, "wrong_type"],
])("%j is never just false: it fails the thread with %s", async (when, code) => {
  expect(await judge(when)).toBe(code);
});

test("no error edge routes around an absent value", async () => {
  const document = doc({ sub: subgraph(forkOptions({ item: 1 })) }, [
    "sub > end",
    "sub:error > end",
  ]);
  expect((await outcome(document)).error).toMatchObject({ code: "missing_value", node: "sub/a" });
});

test.each([
  [{}, /at least one entry/],
  [{ n: { $gtt: 1 } }, /"\$gtt"/],
  [{ n: { $gt: 1, max: 2 } }, /"max"/],
  [{ $nor: [{ n: 1 }] }, /"\$nor"/],
  [{ $or: [] }, /takes a list/],
  [{ n: { $in: 5 } }, /\$in does not take 5/],
  [{ n: { $gt: null } }, /\$gt does not take null/],
  [{ n: { $gt: { state: "amount" } } }, /\$gt does not take an object/],
  [{ n: { $exists: "yes" } }, /true or false/],
])("%j is refused at publishing", (when, message) => {
  expect(findings(forkOptions(when))).toEqual([
    { code: "invalid_document", message: expect.stringMatching(message) },
  ]);
});
