import * as fc from "fast-check";
import { expect, test } from "vitest";
import { reduce } from "../../src/graph/reducers.ts";
import { forAll } from "../support/property.ts";

test.for([
  [[1100.1, 2200.2], 3300.3],
  [[300.1, 399.8, 300.1], 1000],
  [[0.3, -0.1, -0.2], 0],
  [[1e-9, 2e-9], 3e-9],
  [[1e308, 1e308, 0.5], Infinity],
])("add sums %j to %d", ([writes, sum]) => {
  expect(reduce("add", undefined, writes)).toBe(sum);
});

test("any prices in cents sum to their cents", async () => {
  const prices = fc.array(fc.integer({ min: -1e9, max: 1e9 }), { minLength: 1, maxLength: 50 });
  await forAll(300, [prices], (cents) => {
    const dollars = cents.map((one) => one / 100);
    expect(reduce("add", 0, dollars)).toBe(cents.reduce((a, b) => a + b) / 100);
  });
});
