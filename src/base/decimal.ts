// Arithmetic that takes numbers as the decimals that they are written as, and not as binary fractions.
import { spend } from "./effort.ts";

function decimalOf(number: number): { digits: bigint; power: number } {
  const [mantissa = "", power] = number.toExponential().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), power: Number(power) - fraction.length };
}

/** Returns two numbers as whole multiples of one power of ten. */
export function aligned(a: number, b: number): [a: bigint, b: bigint, power: number] {
  const [x, y] = [decimalOf(a), decimalOf(b)];
  const power = Math.min(x.power, y.power);
  spend(100 + Math.abs(x.power - y.power));
  const scaled = (one: typeof x): bigint => one.digits * 10n ** BigInt(one.power - power);
  return [scaled(x), scaled(y), power];
}

export type Sum = (a: number, b: number) => number;

/** Adds in decimal, so that 1100.1 and 2200.2 make 3300.3. */
export const exactSum: Sum = (a, b) => {
  if ((Number.isInteger(a) && Number.isInteger(b)) || !Number.isFinite(a + b)) return a + b;
  const [x, y, power] = aligned(a, b);
  return Number(`${x + y}e${power}`);
};
