// The versions that a Worker's next code must still be able to run.

import type { EdgeweaveError } from "../../base/errors.ts";
import type { Ports } from "../ports.ts";
import type { Use } from "./views.ts";

/** A thread can start on a bundled version that is replaced before its graph's Registry ever runs. */
export const isUnregistered = (error: unknown): boolean =>
  ["unknown_graph", "unknown_version"].includes((error as EdgeweaveError | undefined)?.code ?? "");

/** `bundled` has the version of each graph in the code about to ship. */
export async function inUse(ports: Ports, bundled: Map<string, string>): Promise<Use[]> {
  const uses = new Map<string, Use>();
  const useOf = (graph: string, version: string): Use => {
    const use = uses.get(version) ?? { graph, version, threads: {}, roles: [] };
    uses.set(version, use);
    return use;
  };
  const [statusCounts, enrolled] = await ports.askDirectory((directory) =>
    Promise.all([directory.statusCounts(), directory.graphs()]),
  );
  for (const { graph, version, status, threads } of statusCounts)
    useOf(graph, version).threads[status] = threads;
  const graphs = [...new Set([...enrolled, ...statusCounts.map(({ graph }) => graph)])];
  await Promise.all(
    graphs.map(async (graph) => {
      const standing = await ports
        .askRegistry(graph, "standing", bundled.get(graph))
        .catch((error: unknown) => {
          if (!isUnregistered(error)) throw error;
        });
      if (!standing) return;
      const { release, previous } = standing;
      useOf(graph, release.version).roles.push("release");
      if (release.canary) useOf(graph, release.canary.version).roles.push("canary");
      if (previous) useOf(graph, previous).roles.push("previous");
    }),
  );
  const nameOf = ({ graph, version }: Use): string => `${graph} ${version}`;
  return [...uses.values()].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}
