// Values and documents of a given size.
import { chain, doc } from "../support/documents.ts";

export const MIB = 2 ** 20;
export const times = (count, make = (index) => index) =>
  Array.from({ length: count }, (_, index) => make(index));
export const named = (count, make, prefix = "n") =>
  Object.fromEntries(times(count, (index) => [prefix + index, make(index)]));
export const nested = (levels, wrap, inner) =>
  times(levels, () => 0).reduce((part) => wrap(part), inner);
export const people = (count) => times(count, (index) => `user:${index}`);

export const one = (node, more) => chain({ a: node }, more);

/** One node that runs `visits` times. */
export const loop = (node, visits, more) =>
  doc({ a: { ...node, maxVisits: visits } }, ["a > a", "a:exhausted > end"], more);
