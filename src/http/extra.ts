import type { Hono } from "hono";
import type { Routes } from "../service/api/route.ts";
import type { Service } from "../service/service.ts";
import type { AppEnv } from "./guards.ts";

/** An optional part of the Worker: more routes under `/v1`, or pages of its own. */
export interface Extra {
  routes?: Routes;
  mount?(app: Hono<AppEnv>, serviceOf: (env: Cloudflare.Env) => Service): void;
}
