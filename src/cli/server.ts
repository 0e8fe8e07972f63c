import { type Api, connect } from "../client/index.ts";
import { attempt, EdgeweaveError } from "../errors.ts";
import { Stop } from "./exit.ts";
import { dataFolder, keptSecret, servedUrl } from "./project/dev-data.ts";

export interface Server {
  url?: string;
  token?: string;
}

/** With no settings, the Worker that `dev` serves from this folder. Its token goes nowhere else. */
export function apiOf(server: Server): Api {
  const data = dataFolder(".");
  const local = servedUrl(data);
  const url = server.url || local;
  const token = server.token || (url === local && keptSecret(data, "EDGEWEAVE_TOKEN"));
  if (!token) throw new Stop(`There is no token for ${url}. Set EDGEWEAVE_TOKEN.`, "token");
  const { CF_ACCESS_CLIENT_ID: id, CF_ACCESS_CLIENT_SECRET: secret } = process.env;
  const headers =
    id && secret ? { "cf-access-client-id": id, "cf-access-client-secret": secret } : undefined;
  const api = attempt(() => connect({ url, token, headers }));
  if (api instanceof EdgeweaveError)
    throw new Stop(api.message, api.code === "unauthorized" ? "token" : "usage");
  return api;
}

export const short = (version: string): string => version.slice(0, 12);

/** The whole of a version that is named by its start, or as `release`, `canary`, `previous` or `latest`. */
export async function versionOf(api: Api, id: string, name: string): Promise<string> {
  if (/^[0-9a-f]{64}$/.test(name)) return name;
  const { release, previous, versions } = await api("GET /graphs/:id", { params: { id } });
  const named = new Map([
    ["release", release.version],
    ["canary", release.canary?.version],
    ["previous", previous],
    ["latest", versions.at(-1)?.version],
  ]).get(name);
  const matches = versions.filter(({ version }) => name.length >= 4 && version.startsWith(name));
  const found = named ?? (matches.length === 1 ? matches[0]?.version : undefined);
  if (found) return found;
  throw new Stop(
    `"${name}" names ${matches.length > 1 ? "several versions" : "no version"} of ${id}. "edgeweave versions ${id}" lists them.`,
    "no",
  );
}
