import { existsSync } from "node:fs";
import type { Document } from "../../graph/document.ts";
import { Graph } from "../../graph/graph.ts";
import { graphOf } from "../../graph/version.ts";
import { versionOf } from "../names.ts";
import { apiOf, type Server } from "../server.ts";
import { checked, graphIn, handlersOf, type Source } from "./graphs.ts";

export const STORED = /^([\w.-]+)@(\w+)$/;

/** The graph that an argument names: a file's, or `GRAPH@VERSION` on the server. */
export async function sourceAt(name: string, server: Server): Promise<Source> {
  const [, id, named] = (!existsSync(name) && STORED.exec(name)) || [];
  if (!id || !named) return graphIn(name);
  const api = apiOf(server);
  const params = { id, version: await versionOf(api, id, named) };
  const document = await api("GET /graphs/:id/versions/:version", { params });
  return { file: name, document, isStored: true };
}

export async function graphAt(name: string, options: Server & { worker?: string }): Promise<Graph> {
  const source = await sourceAt(name, options);
  // A stored version has passed its checks, and has its defaults filled in.
  if (source.isStored) return new Graph(source.document as Document);
  return graphOf(checked(source, await handlersOf(options.worker)));
}
