import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { release } from "../../examples/release.ts";
import { research } from "../../examples/research.ts";
import { support } from "../../examples/support.ts";
import { readValue } from "../../src/cli/files/data.ts";
import { asJson, cli, flaky, folder, sorter, spawned } from "./support.ts";

const { file } = folder();
const document = sorter("sizes");
const [yaml, json] = [stringify(document), JSON.stringify(document, null, 2)];
const lineWith = (text, words) => text.split("\n").findIndex((line) => line.includes(words)) + 1;
const versionOf = async (name, text) => (await asJson("check", file(name, text)))[0]?.version;

test.each([
  ["YAML", "a.yaml", yaml],
  ["YAML with a mark and Windows line ends", "b.yml", `\ufeff${yaml.replaceAll("\n", "\r\n")}`],
  ["YAML with a comment and a last separator", "c.yaml", `# Sizes\n---\n${yaml}---\n`],
  ["JSON with tabs and a mark", "d.json", `\ufeff${JSON.stringify(document, null, "\t")}`],
  ["JSON that names its schema", "e.json", { $schema: "./graph.schema.json", ...document }],
])("%s gives the version that plain JSON does", async (_, name, text) => {
  const plain = await versionOf("plain.json", json);
  expect([plain.length, await versionOf(name, text)]).toEqual([64, plain]);
});

test.each([
  ["a.yaml", yaml, "1234567890123456789"],
  ["a.yaml", yaml, "0x112210F47DE98115"],
  ["a.json", json, "1234567890123456789"],
])("%s with an integer that would be rounded is refused at its line", async (name, text, long) => {
  const { code, err } = await cli("check", file(name, text.replace("100", long)));
  expect([code, err]).toEqual([
    2,
    expect.stringMatching(
      `:${lineWith(text, "100")}:\\d+: "edges.0.when.amount.\\$gt" .* in quotes`,
    ),
  ]);
});

test("a value keeps the digits of a long integer, as an argument and in a file", async () => {
  const text = '{"id": 1234567890123456789, "count": 7}';
  for (const given of [text, `@${file("v.json", text)}`, `@${file("v.yaml", text)}`])
    expect(await readValue("It", given)).toEqual({ id: "1234567890123456789", count: 7 });
});

test.each([
  ["to: small", "to: smal", "unknown_node"],
  ["from: large", "from: lorge", "unknown_node"],
  ["start: sort", "start: srot", "unknown_node"],
  ["title: Pay?", "title: { $text: '{{amuont}}' }", "unknown_field"],
  ["  - note", "  - nota", "unknown_field"],
  ["title: Pay?", "titel: Pay?\n    title: Pay?", "invalid_document"],
  ["- to:", "- within: 2 days\n        to:", "invalid_document"],
  ["kind: effect", "kind: efect", "invalid_document"],
  ["format: 1", "ownr: us\nformat: 1", "invalid_document"],
  ["kind: effect\n    handler: set", "handler: pay\n    kind: effect", "unknown_handler"],
])("YAML in which %j becomes %j has its finding on that line", async (right, wrong, code) => {
  const text = `# A comment\n${yaml.replace(right, wrong)}`;
  const { error } = await asJson("check", file("typo.yaml", text));
  const line = lineWith(text, wrong.split("\n")[0]);
  expect(error.findings).toContainEqual(expect.objectContaining({ code, line }));
});

test("a finding in a subgraph of a JSON file has its line, and every file is checked", async () => {
  const child = {
    ...document,
    edges: document.edges.with(0, { ...document.edges[0], to: "large" }),
  };
  const nodes = { only: { kind: "subgraph", graph: child } };
  const text = JSON.stringify({ ...flaky, nodes }, null, 2);
  const [first, second] = [file("nested.json", text), file("list.json", [])];
  const { code, out, err } = await cli("check", first, second);
  expect([code, out]).toEqual([1, ""]);
  expect(err).toContain(`${first}:${lineWith(text, '"large": {')}: "only/large" can run without`);
  expect(err).toContain(`${second}:1: `);
});

test.each([
  ["twice.yaml", "id: a\nid: b\n", ":2:1: Map keys must be unique."],
  ["twice.json", '{\n"id": "a",\n"id": "b"}', ":3:1: Map keys must be unique."],
  ["bare.json", '{\n  "format": tru\n}', ':2:13: "tru" is not JSON.'],
  [
    "noted.json",
    '// Sizes\n{\n  "format": 1\n}',
    ":1:1: This is not JSON, which has no comments or fences.",
  ],
  ["endless.yaml", "id: a\nlimit: .inf\n", ': "limit" is Infinity, which JSON cannot hold.'],
  ["tag.yaml", "id: a\nowner: !env USER\n", ":2:8: Unresolved tag: !env."],
  ["wide.yaml", Buffer.from("\ufeffid: a", "utf16le"), ": It is not in UTF-8. Save it as UTF-8."],
  ["empty.yaml", "# Nothing\n", ": It is empty."],
])("%s is refused in one line", async (name, content, words) => {
  const path = file(name, content);
  expect(await cli("check", path)).toEqual({ code: 2, out: "", err: `${path}${words}\n` });
});

test("JSON that only YAML would accept is refused, with its line", async () => {
  const { code, err } = await cli(
    "check",
    file("folded.json", json.replace("Pay?", "Pay\n      now?")),
  );
  expect([code, err]).toEqual([2, expect.stringContaining(`line ${lineWith(json, "Pay?")} `)]);
});

test("of several graphs in a file, one is named by its id", async () => {
  const path = file("two.yaml", `${yaml}---\n${stringify(sorter("other", { limit: 5 }))}`);
  expect((await cli("draw", path)).err).toContain("has several graphs (sizes, other)");
  expect((await cli("draw", `${path}#other`)).out).toContain("amount #62; 5");
  expect(await cli("diff", `${path}#sizes`, `${path}#sizes`)).toMatchObject({
    code: 0,
    out: "They are the same.\n",
  });
});

test("a module's graphs are checked, and --worker makes its handlers known", async () => {
  const path = file("flaky.json", flaky);
  expect((await cli("check", path)).err).toContain("--worker FILE");
  const { code, out } = await spawned([
    "check",
    path,
    "examples/support.ts",
    "--worker",
    "test/cli/worker.ts",
    "--json",
  ]);
  expect(code).toBe(0);
  expect(JSON.parse(out)).toMatchObject([{ graph: "flaky" }, { version: support.version.version }]);
});

test("a module's imports need no extension, and a document may come on standard input", async () => {
  file("package.json", { type: "module" });
  file(
    "inner.ts",
    `enum Format { One = 1 }\nexport const graph = { ...${json}, format: Format.One };`,
  );
  const path = file("outer.ts", 'export * from "./inner";');
  const { out } = await spawned(["check", path, "-", "--json"], { input: yaml });
  expect(JSON.parse(out).map(({ graph }) => graph)).toEqual(["sizes", "sizes"]);
});

test("the JSON Schema admits the examples, and refuses what an editor can see", async () => {
  const valid = new Ajv2020({ strict: false }).compile(JSON.parse((await cli("schema")).out));
  const examples = [support, release, research].flatMap((one) => [
    one.document,
    JSON.parse(one.version.text),
  ]);
  for (const example of [document, ...examples])
    expect(valid(JSON.parse(JSON.stringify(example))), JSON.stringify(valid.errors)).toBe(true);
  const wrong = [{ titel: "x" }, { ask: [{ to: ["user:a"], within: "2 days" }] }, { kind: "gate" }];
  expect(wrong.map((gate) => valid(sorter("a", { gate })))).toEqual([false, false, false]);
});
