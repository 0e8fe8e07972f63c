import type { Extra } from "../http/extra.ts";
import { consoleRoutes } from "./routes.ts";

/**
 * The console: the inbox, threads, graphs and releases, as pages under `/console`.
 *
 * @example
 * const app = edgeweave({ graphs: [support], extras: [webConsole()] });
 */
export const webConsole = (): Extra => ({
  mount: (app, serviceOf) => void app.route("/console", consoleRoutes(serviceOf)),
});
