// Someone who is signed in, for the length of one request, and the shape of what answers them.

import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type Html, hidden } from "../channels/link/markup.ts";
import type { AppEnv } from "../http/guards.ts";
import { routes } from "../service/api/routes.ts";
import { Client } from "../service/client.ts";
import type { Service } from "../service/service.ts";
import { type Caller, may } from "../service/tokens.ts";
import type { Session } from "./session.ts";

/** A route of the API. A page names the routes whose work it does, and so needs their scopes. */
export type Right = keyof typeof routes;

export type Query = Record<string, string | number | false | null | undefined>;

/** A page without its frame. */
export interface Screen {
  title: string;
  body: Html;
  section?: "inbox" | "threads" | "graphs";
  status?: ContentfulStatusCode;
  /**
   * When the page's `data-live` parts are fetched again: on each event at this address, or every few
   * seconds.
   */
  live?: { events: string } | "poll";
}

export interface Endpoint {
  rights: Right[];
  /** True if the page also takes a POST. */
  posts?: boolean;
  run(visitor: Visitor): Promise<Screen | Response>;
}

export class Visitor {
  readonly service: Service;
  readonly client: Client;
  readonly session: Session;
  readonly caller: Caller;
  /** The form that was sent, if the request is a POST. */
  readonly form: URLSearchParams | undefined;
  /** The query without empty values, which a form sends for what was left blank. */
  readonly query: Record<string, string | undefined>;
  readonly context: Context<AppEnv>;
  readonly #base: string;

  constructor(
    context: Context<AppEnv>,
    own: { service: Service; session: Session; base: string; form?: URLSearchParams },
  ) {
    this.context = context;
    this.service = own.service;
    this.client = new Client(own.service);
    this.session = own.session;
    this.caller = own.session.caller;
    this.form = own.form;
    this.#base = own.base;
    this.query = Object.fromEntries(
      Object.entries(context.req.query()).filter(([, value]) => value !== ""),
    );
  }

  param(name: string): string {
    return this.context.req.param(name) ?? "";
  }

  can(right: Right): boolean {
    return [routes[right].scope].flat().some((scope) => may(this.caller, scope));
  }

  /** The address of a page of the console. */
  to(path: (string | number)[], query: Query = {}): string {
    return [this.#base, ...path.map(encodeURIComponent)].join("/") + searchOf(query);
  }

  /** This page's address, with some of its query changed. */
  here(query: Query = {}): string {
    const { pathname } = new URL(this.context.req.url);
    return pathname + searchOf({ ...this.query, done: undefined, ...query });
  }

  redirect(address: string): Response {
    return this.context.redirect(address, 303);
  }

  /** The hidden field that each form which posts must include. */
  get csrfField(): Html {
    return hidden({ csrf: this.session.csrf });
  }
}

function searchOf(query: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    if (value || value === 0) search.set(name, String(value));
  return search.size > 0 ? `?${search}` : "";
}
