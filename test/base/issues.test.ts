import { expect, test } from "vitest";
import * as z from "zod";
import { parse } from "../../src/base/issues.ts";
import { Fields } from "../../src/graph/fields.ts";

const refusal = (words) =>
  expect.objectContaining({ code: "invalid_input", message: expect.stringContaining(words) });

test("the path of a part at fault is whole, also with a quote in a key", () => {
  const sizes = { type: "object", additionalProperties: { type: "number" } };
  const state = { type: "object", properties: { sizes }, required: [] };
  const fields = new Fields({ state, input: ["sizes"], reducers: {} });
  expect(() => fields.checkInput({ sizes: { '27" screen': "many" } })).toThrow(
    expect.objectContaining({ body: expect.objectContaining({ field: 'sizes.27" screen' }) }),
  );
});

test("a value that overflows the stack of a recursive schema is refused", () => {
  const nested = z.lazy(() => z.array(nested));
  const deep = Array.from({ length: 50_000 }).reduce((inner) => [inner], []);
  expect(() => parse(nested, deep, "invalid_input")).toThrow(refusal("too many faults or levels"));
});

test("a value out of a transform's range is refused, and any other error is the schema's own", () => {
  const date = z.string().transform((text) => new Date(text).toISOString());
  expect(() => parse(date, "never", "invalid_input")).toThrow(refusal("Invalid time value"));
  const broken = z.string().transform((text) => text.missing.length);
  expect(() => parse(broken, "text", "invalid_input")).toThrow(TypeError);
});
