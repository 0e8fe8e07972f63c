import type { Extra } from "../http/app.ts";
import { route } from "../http/routes/route.ts";
import { openapiDocument } from "./document.ts";

export { openapiDocument };

/**
 * Serves the API's description at `GET /v1/openapi.json`, with the routes of the extras given.
 *
 * @example
 * edgeweave({ graphs, extras: [evals(), openapi(evals())] })
 */
export const openapi = (...extras: Extra[]): Extra => ({
  routes: (deployment) => ({
    "GET /openapi.json": route({
      summary: "This API as OpenAPI 3.1",
      scope: "read",
      run: ({ base }) =>
        openapiDocument(
          base(),
          Object.assign({}, ...extras.map((extra) => extra.routes?.(deployment))),
        ),
    }),
  }),
});
