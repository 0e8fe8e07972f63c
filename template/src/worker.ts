import { edgeweave } from "edgeweave";
import { webConsole } from "edgeweave/console";
import { evals } from "edgeweave/evals";
import { openapi } from "edgeweave/openapi";
import { refunds } from "./refunds.ts";

const app = edgeweave({
  graphs: [refunds],
  // Each is optional: the console, the routes that run evals, and GET /v1/openapi.json.
  extras: [webConsole(), evals(), openapi()],
});

export const { Thread, Registry, Directory } = app;
export default app;
