// The copy of Edgeweave that is running, and where it came from.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Stop } from "../exit.ts";

export const ownRoot = fileURLToPath(new URL("../../..", import.meta.url));

interface Manifest {
  version: string;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
}

const read = <Value>(file: string): Value | undefined =>
  existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;

export const ownManifest = (): Manifest => read(resolve(ownRoot, "package.json")) as Manifest;

/** What a package.json must say to get this same copy, from npm's record of installing it. */
export function sourceOf(root: string): string {
  const modules = dirname(root);
  if (basename(modules) !== "node_modules") return `file:${resolve(root)}`;
  const project = dirname(modules);
  type Lock = { packages: Record<string, { version: string; resolved?: string }> };
  const lock = read<Lock>(resolve(modules, ".package-lock.json"));
  const entry = lock?.packages[relative(project, root).replaceAll("\\", "/")];
  if (!entry) {
    throw new Stop(
      "There is no record of where this Edgeweave came from. Name its tarball or git URL with --from.",
    );
  }
  const { resolved = "", version } = entry;
  if (resolved.startsWith("file:")) return `file:${resolve(project, resolved.slice(5))}`;
  const isFromRegistry = resolved === "" || resolved.endsWith(`/-/edgeweave-${version}.tgz`);
  return isFromRegistry ? `^${version}` : resolved;
}
