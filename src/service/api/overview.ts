import { directoryOf } from "../../cloudflare/directory/directory.ts";
import { prometheus } from "../prometheus.ts";
import { metricsRequest } from "../requests.ts";
import { mint, tokenRequest } from "../tokens.ts";
import { route } from "./route.ts";

export const overviewRoutes = {
  "GET /graphs": route({
    summary: "List the graphs",
    scope: "read",
    run: async ({ client }) => ({ items: await client.graphs(), next: null }),
  }),
  "GET /metrics": route({
    summary: "Totals for each graph, or by version and labels",
    scope: "read",
    query: metricsRequest,
    run: ({ client, query }) => client.metrics(query),
  }),
  "GET /metrics/prometheus": route({
    summary: "The same totals as Prometheus text",
    scope: "read",
    type: "text/plain; version=0.0.4",
    run: ({ env }) => prometheus(directoryOf(env)),
  }),
  "GET /graphs/:id/versions/:version/coverage": route({
    summary: "The nodes, edges, exits and join outcomes that live threads have been through",
    scope: "read",
    run: ({ client, params }) => client.coverage(params.id, params.version),
  }),
  "POST /tokens": route({
    summary: "Make a token with fewer rights",
    scope: "admin",
    body: tokenRequest,
    statuses: [201],
    run: ({ env, caller, body }) => mint(env, caller, body),
  }),
};
