// A route is described once. The server, the OpenAPI document and the typed client all come from that.

import type * as z from "zod";
import type { LongIntegers } from "../../graph/long-integers.ts";
import type { Client } from "../client.ts";
import type { Caller, Scope } from "../tokens.ts";
import type { Triggers } from "./triggers.ts";

/** What a route is given, all of it validated but `params`, which the client checks. */
export interface RouteContext<Query, Body> {
  client: Client;
  caller: Caller;
  /** All that the app serves. */
  routes: Routes;
  triggers: Triggers;
  env: Cloudflare.Env;
  request: Request;
  params: Record<"id" | "version" | "step", string>;
  query: Query;
  body: Body;
  /** The address at which the app is served. */
  base(): string;
  /** Sets the status of the reply, which is otherwise the first of the route's `statuses`. */
  status(code: 200 | 201): void;
}

export interface Route<
  Query extends z.ZodType = z.ZodType,
  Body extends z.ZodType = z.ZodType,
  Reply = unknown,
> {
  summary: string;
  /** Of several, any one will do. */
  scope: Scope | Scope[];
  query?: Query;
  body?: Body;
  /** What becomes of an integer in the body that a number cannot hold. By default it is kept as text. */
  longIntegers?: LongIntegers;
  /** Of a success. By default 200. */
  statuses?: (200 | 201 | 202)[];
  /** The media type of a reply that is text or a stream. Without it, the reply is JSON. */
  type?: string;
  run(call: RouteContext<z.output<Query>, z.output<Body>>): Reply | Promise<Reply>;
}

/** By method and path under `/v1`, such as `GET /threads/:id`. */
export type Routes = Record<`${"GET" | "POST" | "PUT" | "DELETE"} /${string}`, Route>;

export const route = <
  Reply,
  Query extends z.ZodType = z.ZodUndefined,
  Body extends z.ZodType = z.ZodUndefined,
>(
  described: Route<Query, Body, Reply>,
): Route<Query, Body, Reply> => described;
