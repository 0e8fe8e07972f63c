// The options that choose threads, the same for a list and for a change in bulk.
import type { Command, OptionValues } from "@commander-js/extra-typings";
import type { Api } from "../../client/index.ts";
import { Stop } from "../exit.ts";
import { isWholeVersion, versionOf } from "../names.ts";

export const filtered = <Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
): Command<Args, Options & Filter> =>
  command
    .option("--graph <graph>")
    .option("--version <version>")
    .option("--status <statuses>", "such as held,failed")
    .option("--since <time>", "started then or later: a date in UTC, or a time with its zone")
    .option("--until <time>", "started before then") as Command<Args, Options & Filter>;

export type Filter = Partial<Record<"graph" | "version" | "status" | "since" | "until", string>>;

export async function filterOf(api: Api, options: Filter): Promise<Filter> {
  const { graph, version, status, since, until } = options;
  const filter = { graph, version, status, since, until };
  if (version === undefined || isWholeVersion(version)) return filter;
  if (!graph) throw new Stop("--version needs --graph, unless it is the whole hash.");
  return { ...filter, version: await versionOf(api, graph, version) };
}
