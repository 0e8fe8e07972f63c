// The pattern matcher against RegExp, and the validator against a library's, on what those can finish.
import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Fields } from "../../src/graph/fields.ts";
import { refProblems, stateSchema } from "../../src/graph/schema/json-schema.ts";
import { Pattern, patternProblem } from "../../src/graph/schema/pattern.ts";
import { chain, findings, task } from "../support/documents.ts";
import { forAll } from "../support/property.ts";
import { spliced, splices } from "./hostile.ts";

const fieldsOf = (schema, $defs) =>
  new Fields({
    state: stateSchema.parse({ $defs, properties: { x: schema } }),
    input: [],
    reducers: {},
  });
const fits = (schema, value) => fieldsOf(schema).problem("x", value) === undefined;

describe("a pattern", () => {
  const atoms = String.raw`a b . 😀 \d \W \s \n \. \/ \0 \cJ \x61 \u0062 \u{1F600} \ud83d\ude00 \ud83d \p{L} \P{Ll} [ab] [^a] [] [^] [\]a-c] [(|*]`;
  const counts = ["", "", "", "*", "+", "?", "*?", "{0}", "{2}", "{1,}", "{0,2}", "{1,2}?"];
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc
      .array(fc.array(tie("term"), { maxLength: 3 }), { minLength: 1, maxLength: 2 })
      .map((options) => options.map((terms) => terms.join("")).join("|")),
    term: fc.oneof(
      { maxDepth: 2 },
      fc
        .tuple(fc.constantFrom(...atoms.split(" ")), fc.constantFrom(...counts))
        .map((two) => two.join("")),
      fc.constantFrom("a", "b", "^", "$", "\\b"),
      fc
        .tuple(fc.constantFrom("", "?:"), tie("pattern"), fc.constantFrom(...counts))
        .map(([kind, inner, count]) => `(${kind}${inner})${count}`),
      fc
        .tuple(fc.constantFrom("?=", "?!", "?<=", "?<!"), tie("pattern"))
        .map(([kind, inner]) => `(${kind}${inner})`),
    ),
  }));
  const unit = fc.constantFrom("a", "a", "b", "1", " ", "\n", ".", "é", "😀", "\ud83d");
  const texts = fc.array(fc.string({ unit, maxLength: 6 }), { minLength: 8, maxLength: 8 });

  /** As the standard has it: V8 by itself also tries between the halves of a pair. */
  const matches = (source, text) => new RegExp(`^[^]*?(?:${source})`, "u").test(text);

  test("matches what RegExp matches", () =>
    forAll(1500, [pattern, texts], async (source, some) => {
      for (const whole of [source, `^(?<all>${source})$`]) {
        const ours = new Pattern(whole);
        expect(some.map((text) => ours.test(text))).toEqual(
          some.map((text) => matches(whole, text)),
        );
      }
    }));

  test("that is mangled is refused, or still matches what RegExp matches", () =>
    forAll(1500, [pattern, splices, texts], async (valid, changes, some) => {
      const source = spliced(valid, changes);
      if (patternProblem(source)) return;
      const ours = new Pattern(source);
      expect(some.map((text) => ours.test(text))).toEqual(
        some.map((text) => matches(source, text)),
      );
    }));

  test.each([
    ["(a)\\1", /backreferences/],
    ["(?<x>a)\\k<x>", /backreferences/],
    ["(?i:a)", /flags|Invalid/],
    ["(", /Invalid regular expression/],
    ["((a{100}){100}){100}", /10000 places/],
    ["(){99999999999}", /10000 places/],
    [`${"(".repeat(66)}${")".repeat(66)}`, /64 levels/],
  ])("%s is refused at publishing", (source, message) => {
    for (const x of [{ pattern: source }, { patternProperties: { [source]: true } }])
      expect(findings(chain({ a: task() }, { fields: { x } }))).toEqual([
        { code: "invalid_document", message: expect.stringMatching(message) },
      ]);
  });
});

test.each([
  ["email", z.email(), "ann.lee+x@mail.example.com"],
  ["uuid", z.uuid(), "123e4567-e89b-42d3-a456-426614174000"],
  ["date", z.iso.date(), "2028-02-29"],
  ["time", z.iso.time(), "23:59:59.5"],
  ["datetime", z.iso.datetime({ offset: true }), "2030-01-31T09:00:00+01:00"],
  ["duration", z.iso.duration(), "P1Y2M3DT4H"],
  ["url", z.url(), "https://example.com/a?b=c#d"],
  ["hostname", z.hostname(), "a-b.example.com"],
  ["ipv4", z.ipv4(), "10.0.0.255"],
  ["ipv6", z.ipv6(), "2001:db8::1"],
  ["cidr", z.cidrv6(), "2001:db8::/32"],
  ["base64", z.base64(), "aGVsbG8="],
  ["emoji", z.emoji(), "👩‍💻"],
  ["e164", z.e164(), "+441134960000"],
  ["affixes", z.string().startsWith("a").includes("b").endsWith("c"), "a b c"],
])(
  "zod's %s takes a good value, and judges mangled ones as the library does",
  async (_, type, good) => {
    const { $schema: __, ...schema } = z.toJSONSchema(type);
    const [fields, library] = [fieldsOf(schema), new Validator(structuredClone(schema), "2020-12")];
    expect([fields.problem("x", good), fits(schema, "! !")]).toEqual([undefined, false]);
    await forAll(100, [splices], async (changes) => {
      const text = spliced(good, changes);
      expect(!fields.problem("x", text)).toBe(library.validate(text).valid);
    });
  },
);

describe("a schema", () => {
  const key = fc.constantFrom("a", "b", "ab", "constructor");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, true, 0, 1, 2, -0.3, 1.5, "", "a", "1", "ab", "😀", "null"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.array(fc.tuple(key, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
    ),
  }));
  const type = fc.constantFrom("null", "boolean", "integer", "number", "string", "array", "object");
  const each = (names, arbitrary) =>
    names.split(" ").map((name) => fc.tuple(fc.constant(name), arbitrary));
  const keyed = (keys, arbitrary) =>
    fc.array(fc.tuple(keys, arbitrary), { maxLength: 2 }).map(Object.fromEntries);
  const simple = [
    ...each("type", fc.oneof(type, fc.array(type, { minLength: 1, maxLength: 3 }))),
    ...each("const", value),
    ...each("enum", fc.array(value, { maxLength: 4 })),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum", fc.nat(2)),
    ...each("minLength maxLength minItems maxItems minProperties maxProperties", fc.nat(2)),
    ...each("minContains maxContains", fc.nat(2)),
    ...each("multipleOf", fc.constantFrom(0.1, 0.5, 2)),
    ...each("uniqueItems", fc.boolean()),
    ...each("pattern", fc.constantFrom("^a", "b$")),
    ...each("required", fc.array(key, { maxLength: 2 })),
    ...each("dependentRequired", keyed(key, fc.array(key, { maxLength: 2 }))),
    ...each("$ref", fc.constant("#/$defs/d")),
  ];
  const schemaAt = (depth) => {
    const inner = depth > 0 && schemaAt(depth - 1);
    const nested = inner
      ? [
          ...each("items contains additionalProperties propertyNames not if then else", inner),
          ...each("unevaluatedItems unevaluatedProperties", inner),
          ...each("prefixItems allOf anyOf oneOf", fc.array(inner, { minLength: 1, maxLength: 2 })),
          ...each("properties dependentSchemas", keyed(key, inner)),
          ...each("patternProperties", keyed(fc.constantFrom("^a", "b$"), inner)),
        ]
      : [];
    const keywords = fc.array(fc.oneof(...simple, ...nested, ...nested), {
      minLength: 1,
      maxLength: 3,
    });
    return fc.oneof(fc.boolean(), { weight: 6, arbitrary: keywords.map(Object.fromEntries) });
  };
  const values = fc.array(value, { minLength: 12, maxLength: 12 });

  /** The library lets an `unevaluated…` below see what the schemas around it judged, which the standard does not. */
  const isBuried = (schema) => JSON.stringify(Object.values(schema)).includes('"unevaluated');

  test("takes what the library takes", () =>
    forAll(2500, [schemaAt(2), schemaAt(1), values], async (x, d, some) => {
      const state = stateSchema.parse({ $defs: { d }, properties: { x } });
      if (refProblems(state).length > 0 || isBuried(x) || isBuried({ d })) return;
      const [fields, library] = [
        fieldsOf(x, { d }),
        new Validator(structuredClone(state), "2020-12", false),
      ];
      for (const one of some)
        expect([one, !fields.problem("x", one)]).toEqual([one, library.validate({ x: one }).valid]);
    }));

  test("judges `unevaluatedProperties` by its own keywords, and not by those around it", () => {
    const inner = { properties: { a: true }, unevaluatedProperties: false };
    expect(
      [{ a: 1 }, { b: 1 }].map((one) => fits({ properties: { b: true }, allOf: [inner] }, one)),
    ).toEqual([true, false]);
  });

  test.each(["__proto__", "constructor", "hasOwnProperty", "valueOf"])(
    "with the format %s, which nobody knows, takes any text",
    (format) => expect(fits({ format }, "a")).toBe(true),
  );

  test("may name a key that is half of a surrogate pair", () => {
    const schema = { properties: { "\ud800": { type: "null" } } };
    expect([null, 1].map((part) => fits(schema, { "\ud800": part }))).toEqual([true, false]);
  });

  test.each([
    [
      z.string().min(3).nullable(),
      "a",
      '"x" does not fit its schema: It must have at least 3 characters.',
    ],
    [z.enum(["a", "b"]), "c", 'It must be one of "a", "b".'],
    [z.union([z.literal(1), z.literal("a")]), 2, "It must be 1."],
    [
      z.object({ a: z.number() }),
      { a: 1, b: 1 },
      '"x.b" does not fit its schema: It is not allowed.',
    ],
    [
      z.discriminatedUnion("kind", [
        z.object({ kind: z.literal("a"), n: z.number() }),
        z.object({ kind: z.literal("b"), n: z.string() }),
      ]),
      { kind: "b", n: 1 },
      '"x.n" does not fit its schema: It must be text, not a number.',
    ],
  ])("says what is wrong by the branch that was meant (%#)", (type, one, words) => {
    const { $schema: _, ...schema } = z.toJSONSchema(type);
    expect(fieldsOf(schema).problem("x", one)).toContain(words);
  });
});
