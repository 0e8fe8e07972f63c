import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const layers = [
  ...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `(\w+)\/` \| (?!\|)/gm),
].map(([, name]) => name);
const layerOf = (file) => layers.indexOf(relative("src", file).split("/")[0]);
const imports = readdirSync("src", { recursive: true })
  .filter((file) => file.endsWith(".ts") && file.includes("/"))
  .map((file) => join("src", file))
  .flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/from "([^"]+)";/g)].map(([, name]) => ({
      file,
      name,
    })),
  );

test("the architecture lists every folder", () => {
  expect(layers.toSorted()).toEqual(
    readdirSync("src")
      .filter((name) => !name.endsWith(".ts"))
      .sort(),
  );
});

test("imports point down the architecture's table", () => {
  const upward = imports.filter(({ file, name }) => {
    const target = name.startsWith(".") ? layerOf(join(dirname(file), name)) : -1;
    return target !== -1 && target < layerOf(file);
  });
  expect(upward).toEqual([]);
});

test("only cloudflare/ knows Cloudflare, and only models/ the AI SDK", () => {
  const users = (pattern) => [
    ...new Set(
      imports.filter(({ name }) => pattern.test(name)).map(({ file }) => layers[layerOf(file)]),
    ),
  ];
  expect([users(/^(cloudflare:|#workers)/), users(/^(ai$|@ai-sdk)/)]).toEqual([
    ["cloudflare"],
    ["models"],
  ]);
});

test("the service, and all below it, knows nothing of Hono", () => {
  const lowest = layers.indexOf("http");
  const users = imports.filter(({ file, name }) => /^hono\b/.test(name) && layerOf(file) > lowest);
  expect([lowest < layers.indexOf("service"), users]).toEqual([true, []]);
});
