import type { Extra } from "../http/extra.ts";
import { route } from "../service/api/route.ts";
import { describeRoutes, openapiDocument } from "./document.ts";

export { openapiDocument };

/**
 * Serves the API's description at `GET /v1/openapi.json`, with the routes of the app's other extras.
 *
 * @example
 * edgeweave({ graphs, extras: [openapi()] })
 */
export const openapi = (): Extra => ({
  routes: {
    "GET /openapi.json": route({
      summary: "This API as OpenAPI 3.1",
      scope: "read",
      run: ({ base, routes }) => describeRoutes(routes, base()),
    }),
  },
});
