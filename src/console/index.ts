import type { Extra } from "../app.ts";
import { consoleRoutes } from "./routes.ts";

/**
 * The console: the inbox, threads, graphs and releases, as pages under `/console`.
 *
 * @example
 * const app = edgeweave({ graphs: [support], extras: [webConsole()] });
 */
export const webConsole = (): Extra => ({
  mount: (app, client) => void app.route("/console", consoleRoutes(client)),
});
