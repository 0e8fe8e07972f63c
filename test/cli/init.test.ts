import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sourceOf } from "../../src/cli/project/own-package.ts";
import { folder } from "./support.ts";

const { path, file } = folder();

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
