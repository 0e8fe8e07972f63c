import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { build } from "esbuild";
import { afterEach, expect, test, vi } from "vitest";
import { listen } from "../../scripts/tickets-runtime.ts";
import { program } from "../../src/cli/program.ts";
import { sourceOf } from "../../src/cli/project/own-package.ts";
import { mockServer } from "../served/served.ts";
import { cli, folder, spawned } from "./support.ts";

const mock = mockServer();
const { path, file } = folder();
afterEach(() => vi.unstubAllEnvs());

test("a stopped server gets one line and no stack", async () => {
  const server = createServer();
  const url = `http://127.0.0.1:${await listen(server)}`;
  await once(server.close(), "close");
  expect(await spawned(["watch", "t", "--url", url, "--token", "t"])).toEqual({
    code: 3,
    out: "",
    err: `No answer from ${url} (ECONNREFUSED). Check the address, and that the server is running.\n`,
  });
});

test.each([
  [{ body: "<h1>Shop</h1>", "content-type": "text/html" }, "answered 200 with text/html"],
  [{ body: "OK", "content-type": "text/plain" }, "answered 200 with text/plain"],
  [
    { body: { hello: 1 }, "content-type": "application/json" },
    "answered 200 with application/json",
  ],
  [{ status: 502, body: "Bad gateway" }, "answered 502"],
  [{ status: 302, location: "/login?secret=1" }, "a redirect to /login, which"],
  ["drop", "No answer from"],
])("another server, which replies %j, gets one line", async (reply, words) => {
  const { url, calls } = mock.route(reply);
  const { code, out, err } = await cli("threads", "--url", url, "--token", "t");
  expect([code, out, err.split("\n").length, calls.length]).toEqual([3, "", 2, 1]);
  expect(err).toContain(words);
});

test("the token that dev made up goes to dev's address alone", async () => {
  file("edgeweave_token.txt", "kept");
  const { url, calls } = mock.route();
  vi.stubEnv("EDGEWEAVE_DATA", path);
  vi.stubEnv("EDGEWEAVE_TOKEN", "");
  expect(await cli("threads", "--url", url)).toMatchObject({
    code: 4,
    err: expect.stringContaining("no token"),
  });
  expect(calls).toEqual([]);
});

test.each([
  [["threads", "--url", "flows.test", "--token", "t"], "is not an address"],
  [["shwo"], "Did you mean show?"],
  [["fork", "t", "x"], "A whole number"],
  [["release", "g", "v", "--canary", "120"], "from 0 to 100"],
  [["start", "g", "{order: 1}"], "takes JSON, @FILE or -"],
  [["start", "g", "@absent.yaml"], "absent.yaml: There is no such file."],
  [["init", "."], "is not empty"],
])("%j is bad usage", async (args, words) => {
  expect(await cli(...args)).toEqual({ code: 2, out: "", err: expect.stringContaining(words) });
});

test.each(program.commands.map((command) => [command.name(), command]))(
  "%s is in the manual, and has examples whose options exist",
  async (name, command) => {
    const { code, out } = await cli(name, "--help");
    const examples = out.split("Examples:\n")[1].trimEnd().split("\n");
    const known = command.options.flatMap(({ long, short }) => [long, short]);
    const used = name === "exec" ? [] : (examples.join(" ").match(/(?<= )--?[a-z][\w-]*/g) ?? []);
    expect([code, used.filter((flag) => !known.includes(flag))]).toEqual([0, []]);
    for (const example of examples) expect(example).toMatch(new RegExp(`^  edgeweave ${name}\\b`));
    expect(readFileSync("docs/cli.md", "utf8")).toMatch(new RegExp(`\`${name}[ \`]`));
  },
);

test("starting the command loads none of the slow parts", async () => {
  const { metafile } = await build({
    ...{ entryPoints: ["src/cli/main.ts"], bundle: true, write: false, metafile: true },
    ...{ format: "esm", packages: "external", platform: "node" },
  });
  const loaded = new Set(["src/cli/main.ts"]);
  for (const name of loaded)
    for (const { path, kind } of metafile.inputs[name]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  expect([...loaded].filter((name) => !/^(node:|src\/(cli|client)\/)/.test(name)).sort()).toEqual([
    "@commander-js/extra-typings",
    "eventsource-parser/stream",
    "src/errors.ts",
    "src/history/telling.ts",
    "src/limits.ts",
  ]);
});

test("a new project depends on the source that this copy came from", () => {
  mkdirSync(join(path, "node_modules"));
  const source = (resolved) => {
    file("node_modules/.package-lock.json", {
      packages: { "node_modules/edgeweave": { version: "1.2.3", resolved } },
    });
    return sourceOf(join(path, "node_modules", "edgeweave"));
  };
  expect(() => sourceOf(join(path, "node_modules", "edgeweave"))).toThrow("--from");
  expect(source("file:packs/e.tgz")).toBe(`file:${join(path, "packs/e.tgz")}`);
  expect(source("git+file:///repo#abc")).toBe("git+file:///repo#abc");
  expect(source("https://example.com/e.tgz")).toBe("https://example.com/e.tgz");
  expect([source("https://example.com/edgeweave/-/edgeweave-1.2.3.tgz"), source()]).toEqual([
    "^1.2.3",
    "^1.2.3",
  ]);
  expect(sourceOf(path)).toBe(`file:${path}`);
});
