// The versions that a Worker's next code must still be able to run.

import { unwrap } from "../../cloudflare/bindings.ts";
import { askDirectory } from "../../cloudflare/directory/ask.ts";
import { registryOf } from "../../cloudflare/registry/catalog.ts";
import type { EdgeweaveError } from "../../errors.ts";
import type { Use } from "./views.ts";

/** A thread can start on a bundled version that is replaced before its graph's Registry ever runs. */
export const isUnregistered = (error: unknown): boolean =>
  ["unknown_graph", "unknown_version"].includes((error as EdgeweaveError | undefined)?.code ?? "");

/** `bundled` has the version of each graph in the code about to ship. */
export async function inUse(env: Cloudflare.Env, bundled: Map<string, string>): Promise<Use[]> {
  const uses = new Map<string, Use>();
  const useOf = (graph: string, version: string): Use => {
    const use = uses.get(version) ?? { graph, version, threads: {}, roles: [] };
    uses.set(version, use);
    return use;
  };
  const [statusCounts, enrolled] = await askDirectory(env, (directory) =>
    Promise.all([directory.statusCounts(), directory.graphs()]),
  );
  for (const { graph, version, status, threads } of statusCounts)
    useOf(graph, version).threads[status] = threads;
  const graphs = [...new Set([...enrolled, ...statusCounts.map(({ graph }) => graph)])];
  await Promise.all(
    graphs.map(async (graph) => {
      const reply = await registryOf(env, graph).standing(bundled.get(graph));
      if ("error" in reply && isUnregistered(reply.error)) return;
      const { release, previous } = await unwrap(Promise.resolve(reply));
      useOf(graph, release.version).roles.push("release");
      if (release.canary) useOf(graph, release.canary.version).roles.push("canary");
      if (previous) useOf(graph, previous).roles.push("previous");
    }),
  );
  const nameOf = ({ graph, version }: Use): string => `${graph} ${version}`;
  return [...uses.values()].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}
