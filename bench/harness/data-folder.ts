import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { root } from "../../scripts/local-runtime.ts";

/** A new one. It is not in the system's temporary folder, which is often in memory. */
export async function dataFolder(): Promise<string> {
  const parent = join(root, ".data");
  await mkdir(parent, { recursive: true });
  return mkdtemp(join(parent, "bench-"));
}
