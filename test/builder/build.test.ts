import { edgeweave, graph } from "edgeweave";
import { harness } from "edgeweave/testing";
import { expect, test } from "vitest";
import * as z from "zod";

function echo(value, options = {}) {
  const g = graph("echo", {
    state: z.object({ value, copy: z.unknown().optional(), ...options.more }),
    input: ["value"],
  });
  const copy = g.task({ reads: ["value"], writes: ["copy"] }, (state) => ({ copy: state.value }));
  return g.build({ start: "copy", nodes: { copy }, edges: { copy: "end" } });
}
const contract = (built) => built.handlers.get("echo.copy").contract;

test.each([
  ["a refinement", z.string().refine((text) => text !== "x")],
  ["a refinement", z.array(z.object({ n: z.number().superRefine(() => {}) }))],
  [
    "a refinement",
    z
      .number()
      .refine((n) => n > 0)
      .max(5)
      .optional(),
  ],
  ["ransform", z.string().transform(Number)],
  ["a transform", z.preprocess(String, z.string())],
  ["trim", z.string().trim()],
  ["coercion", z.coerce.number()],
  ["catch", z.number().catch(0)],
  ["flags", z.string().regex(/^a$/i)],
  ["jwt", z.jwt()],
  ["URL", z.url({ protocol: /^https$/ })],
  ["varies", z.string().default(() => crypto.randomUUID())],
  ["Date", z.date()],
])("a schema that JSON Schema cannot hold is refused at build: %s", (cause, schema) => {
  expect(() => echo(schema)).toThrow(cause);
});

test.each([
  [z.email(), "a@example.com", "a"],
  [z.url(), "https://example.com/a", "not a url"],
  [z.uuid(), "123e4567-e89b-42d3-a456-426614174000", "123"],
  [z.iso.datetime(), "2030-01-01T00:00:00Z", "tomorrow"],
  [z.int().positive(), 3, 0.5],
  [z.string().startsWith("a-").endsWith("z").max(5), "a-z", "a-y"],
  [z.tuple([z.string(), z.number()]), ["a", 1], ["a", 1, 2]],
  [z.record(z.string(), z.number()), { a: 1 }, { a: "1" }],
  [
    z.discriminatedUnion("is", [
      z.object({ is: z.literal("a") }),
      z.object({ is: z.literal("b"), n: z.number() }),
    ]),
    { is: "a" },
    { is: "b" },
  ],
  [z.array(z.json()), [{ a: [null] }], {}],
  [z.object({ n: z.number() }).meta({ id: "Named" }).nullable(), null, { n: "1" }],
])("the document enforces what the zod schema did (%#)", async (schema, good, bad) => {
  const world = harness({
    ...echo(schema).document,
    nodes: { copy: { kind: "task", handler: "set" } },
  });
  expect((await (await world.start({ value: good })).read()).state.value).toEqual(good);
  await expect(world.start({ value: bad })).rejects.toMatchObject({ code: "invalid_input" });
});

test("a start is read as zod reads it: unknown keys are stripped and inner defaults filled", async () => {
  const world = harness(echo(z.object({ id: z.string(), tries: z.number().default(1) })));
  const thread = await world.start({ value: { id: "a", extra: true } });
  expect((await thread.read()).state.copy).toEqual({ id: "a", tries: 1 });
});

test("build gives every finding, and says what to do", () => {
  const g = graph("support", { state: z.object({}) });
  const nodes = {
    classify: g.task({}, () => {}),
    refund: g.effect({ reads: [] }, () => {}),
    stray: g.task({}, () => {}),
  };
  expect(() =>
    g.build({
      start: "classify",
      nodes,
      edges: { classify: "refund", refund: "end", stray: "end" },
    }),
  ).toThrow(
    'support: Nothing leads to "stray". Add an edge to it, or remove it.\n' +
      'support: "refund" can run without approval, by classify → refund. Route it through an approval that authorizes "refund", or declare a lower mode.',
  );
});

test("a handler's contract follows the types that it uses, and nothing else", () => {
  const before = contract(echo(z.string()));
  expect(contract(echo(z.string().max(9).describe("Some text")))).toBe(before);
  expect(contract(echo(z.string(), { more: { other: z.number().default(0) } }))).toBe(before);
  expect(contract(echo(z.number()))).not.toBe(before);
});

test("the same graph built twice is the same version", () => {
  expect(echo(z.string()).version.version).toBe(echo(z.string()).version.version);
  expect(echo(z.string()).version.version).not.toBe(echo(z.string().max(9)).version.version);
});

test("a handler cannot change the state that it is given", async () => {
  const g = graph("sort", { state: z.object({ list: z.array(z.number()).default([2, 1]) }) });
  const sort = g.task({ retry: { attempts: 1 } }, ({ list }) => void list.sort());
  const thread = await harness(
    g.build({ start: "sort", nodes: { sort }, edges: { sort: "end" } }),
  ).start({});
  expect(await thread.read()).toMatchObject({ status: "failed", state: { list: [2, 1] } });
});

test("two graphs with one id are refused", () => {
  expect(() => edgeweave({ graphs: [echo(z.string()), echo(z.number())] })).toThrow(
    'Two graphs are named "echo"',
  );
});

test("a node in a document's form runs among the others, and is checked at build", async () => {
  const g = graph("mixed", { state: z.object({ n: z.number().default(0) }) });
  const build = (field) =>
    g.build({
      start: "raw",
      nodes: {
        raw: g.node({ kind: "task", handler: "set", with: { [field]: 7 }, writes: [field] }),
      },
      edges: { raw: "end" },
    });
  const thread = await harness(build("n")).start({});
  expect((await thread.read()).state).toEqual({ n: 7 });
  expect(() => build("m")).toThrow('writes "m", which is not a field of the state');
});
