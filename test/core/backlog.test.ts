import * as fc from "fast-check";
import { expect, test } from "vitest";
import { effortSpent } from "../../src/base/effort.ts";
import { reduceInto } from "../../src/core/indexes/backlog.ts";
import { reduce } from "../../src/graph/reducers.ts";
import { chain, outcome, set } from "../support/documents.ts";

const upsert = { kind: "upsert", key: "id" };
const listOf = (ids, value) => ids.map((id) => ({ id, value }));
const objectOf = (ids, value) =>
  Object.fromEntries(ids.map((id) => [id || "__proto__", { value }]));
const many = Array.from({ length: 100 }, (_, id) => id);

const reads = {
  none: () => undefined,
  field: (own) => own.field,
  spread: (own) => ({ ...own }).field,
  text: (own) => JSON.parse(JSON.stringify(own)).field,
  clone: (own) => structuredClone(own).field,
};

test.each([
  ["append", listOf],
  [{ kind: "append", window: 80 }, listOf],
  [upsert, listOf],
  ["merge", objectOf],
])("writes by %j that were put off read as if they had not been", (reducer, of) => {
  const steps = fc.array(fc.tuple(fc.array(fc.nat(120)), fc.constantFrom(...Object.keys(reads))));
  const property = fc.property(steps, (all) => {
    let wanted = of(many, -1);
    const own = { field: wanted, other: 1 };
    const seen = [];
    for (const [at, [ids, read]] of all.entries()) {
      wanted = reduce(reducer, wanted, [of(ids, at)]);
      reduceInto(own, "field", reducer, [of(ids, at)]);
      if (read !== "none") seen.push([reads[read](own), JSON.stringify(wanted)]);
    }
    for (const [value, text] of seen) expect(JSON.stringify(value)).toBe(text);
    expect(JSON.stringify(own)).toBe(JSON.stringify({ field: wanted, other: 1 }));
    expect(all.length === 0 || Object.isFrozen(own.field)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a value that is set drops the writes before it, and takes those after", () => {
  const own = { field: many };
  reduceInto(own, "field", "append", [[1]]);
  own.field = [2];
  reduceInto(own, "field", "append", [[3]]);
  expect(own).toEqual({ field: [2, 3] });
});

test("writes that replace each other do not pile up, and their reader is not charged", () => {
  const own = { field: objectOf(many, 0) };
  const isPutOff = () => "get" in Object.getOwnPropertyDescriptor(own, "field");
  reduceInto(own, "field", "merge", [{ text: "x".repeat(600_000) }]);
  expect(isPutOff()).toBe(true);
  reduceInto(own, "field", "merge", [{ text: "y".repeat(600_000) }]);
  expect(isPutOff()).toBe(false);
  reduceInto(own, "field", "merge", [{ text: "z" }]);
  const before = effortSpent();
  expect([own.field.text, effortSpent() - before]).toEqual(["z", 0]);
});

test.each([
  [{ additionalProperties: { type: "number" } }, "merge", { a: 1 }, { b: "2" }],
  [{ maxProperties: 1 }, "merge", { a: 1 }, { b: 2 }],
  [{ items: { required: ["n"] } }, upsert, [{ id: 1, n: 1 }], [{ id: 1 }]],
  [{ maxItems: 1 }, upsert, [{ id: 1 }], [{ id: 2 }]],
])("%j still refuses a write by %j that breaks it", async (field, reducer, first, second) => {
  const document = chain(
    { a: set({ field: first }), b: set({ field: second }) },
    { fields: { field }, reducers: { field: reducer } },
  );
  expect((await outcome(document)).error).toMatchObject({ code: "invalid_write", node: "b" });
});
