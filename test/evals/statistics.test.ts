import { expect, test } from "vitest";
import { pairedMeans, pairedProportions, proportion } from "../../src/evals/statistics.ts";

test("intervals agree with worked values", () => {
  const near = (low, high) => ({ low: expect.closeTo(low, 3), high: expect.closeTo(high, 3) });
  expect(proportion(10, 10)).toMatchObject(near(0.7225, 1));
  expect(proportion(50, 100)).toMatchObject(near(0.4038, 0.5962));
  expect(pairedMeans([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])).toMatchObject(near(3.3341, 7.6659));
});

test("the paired interval holds the true difference about 95 times in 100", () => {
  const [cases, up, down] = [40, 0.15, 0.05];
  const factorial = (n) => (n < 2 ? 1 : n * factorial(n - 1));
  let held = 0;
  for (let fixed = 0; fixed <= cases; fixed++) {
    for (let broken = 0; fixed + broken <= cases; broken++) {
      const same = cases - fixed - broken;
      const ways = factorial(cases) / factorial(fixed) / factorial(broken) / factorial(same);
      const { low, high } = pairedProportions(fixed, broken, cases);
      if (low <= up - down && up - down <= high)
        held += ways * up ** fixed * down ** broken * (1 - up - down) ** same;
    }
  }
  expect(held).toBeGreaterThan(0.94);
  expect(held).toBeLessThan(0.98);
});
