// All that outlives a kill: a shop with its ledger, a stand-in for Resend, the people that it reaches,
// and an operator who hears the outgoing webhook. A thread is sent only what it has asked for.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../src/base/errors.ts";
import type { ApprovalWait } from "../../src/views/approval.ts";
import type { News } from "../../src/views/outgoing.ts";
import type { Caller } from "../caller.ts";
import { type Action, chance, LEAD, type Order } from "./orders.ts";

/** A request that reached the shop. Only an effect has a key. */
export interface Entry {
  action: Action;
  item?: string;
  amount?: number;
  key?: string;
  /** Whether the shop did the work, and whether a person had said yes by then. */
  done: boolean;
  approved: boolean;
}

/** What the outside has seen of one order. */
export class Trail {
  readonly order: Order;
  readonly ledger: Entry[] = [];
  /** By their idempotency keys: the subjects of its emails, and its webhooks. */
  readonly emails = new Map<string, string>();
  readonly news = new Map<string, News>();
  /** What it was sent after its start, and those of them that were refused. */
  readonly sent: string[] = [];
  readonly refusals: string[] = [];
  readonly ended = Promise.withResolvers<void>();
  approved = false;

  constructor(order: Order) {
    this.order = order;
  }
}

const SLOWEST_REPLY_MS = 60;

export class Outside {
  readonly server = createServer((request, response) => void this.#take(request, response));
  readonly trails: Map<string, Trail>;
  /** Requests that belong to no order. */
  readonly strays: string[] = [];
  readonly #caller: () => Caller;

  constructor(orders: Order[], caller: () => Caller) {
    this.trails = new Map(orders.map((order) => [order.id, new Trail(order)]));
    this.#caller = caller;
  }

  async #take(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A kill can cut a request short.
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const [route, text] = [request.url?.slice(1), JSON.stringify(body)];
    const trail = this.trails.get(/order-\d+/.exec(text)?.[0] ?? "");
    const key = (request.headers["idempotency-key"] ?? request.headers["webhook-id"]) as string;
    if (!trail) this.strays.push(`${route} ${text}`);
    else if (route === "emails") this.#readEmail(trail, key, body as Record<string, string>);
    else if (route === "news") this.#hear(trail, key, (body as { data: News }).data);
    else return this.#serve(trail, { ...(body as Entry), action: route as Action, key }, response);
    response.end("{}");
  }

  async #serve(trail: Trail, entry: Entry, response: ServerResponse): Promise<void> {
    const { id, fate, busyAt, lostAt, cancelAt, input } = trail.order;
    const { action, key } = entry;
    const earlier = trail.ledger.filter((other) => other.action === action);
    const refused = action === { screened: "screen", unshipped: "ship" }[fate as string];
    const status = action === busyAt && earlier.length === 0 ? 429 : refused ? 402 : 200;
    trail.ledger.push({ ...entry, done: status === 200, approved: trail.approved });
    const first = status === 200 && !earlier.some(({ done }) => done);
    if (first && fate === "cancelled" && action === cancelAt)
      this.#act(trail, "cancel", ({ api }) => api("POST /threads/:id/cancel", { params: { id } }));
    if (first && input.waits && action === "charge") {
      const body = { name: "collected", id: "once" };
      this.#act(trail, "event", ({ api }) =>
        api("POST /threads/:id/events", { params: { id }, body }),
      );
    }
    await delay(chance(id, trail.ledger.length) * SLOWEST_REPLY_MS);
    if (first && action === lostAt) response.destroy();
    else response.writeHead(status).end(JSON.stringify({ receipt: key }));
  }

  #act(trail: Trail, what: string, act: (caller: Caller) => Promise<unknown>): void {
    trail.sent.push(what);
    act(this.#caller()).catch((error: unknown) => trail.refusals.push(messageOf(error)));
  }

  #readEmail(trail: Trail, key: string, { subject = "", text = "" }: Record<string, string>): void {
    const { id, fate, byLink } = trail.order;
    if (trail.emails.has(key)) return;
    trail.emails.set(key, subject);
    if (fate === "cancelled") return;
    const [asks, approved] = [subject.startsWith("A note"), fate !== "rejected"];
    this.#act(trail, asks ? "answer" : "decision", async (caller) => {
      trail.approved ||= approved && !asks;
      if (byLink && !asks) return caller.press(/http\S+/.exec(text)?.[0] as string, approved);
      const { waits } = await caller.api("GET /threads/:id", { params: { id } });
      const [wait] = waits as [ApprovalWait];
      const said = asks ? { answer: `For ${id}` } : { approved, hash: wait.hash };
      return caller.api("POST /approvals/:id", {
        params: { id: wait.id },
        body: { ...said, by: LEAD },
      });
    });
  }

  #hear(trail: Trail, key: string, news: News): void {
    if (trail.news.has(key)) return;
    trail.news.set(key, news);
    if (news.status !== "held") return trail.ended.resolve();
    this.#act(trail, "resolution", async ({ api }) => {
      const params = { id: news.id };
      for (const wait of (await api("GET /threads/:id", { params })).waits) {
        if (!("key" in wait)) continue;
        const entries = trail.ledger.filter((entry) => entry.key === wait.key);
        const refused = trail.order.fate === "unshipped" && wait.node === "ship";
        const outcome = entries.some(({ done }) => done) ? "applied" : refused ? "failed" : "retry";
        const body = { wait: wait.id, outcome, output: { receipt: wait.key } } as const;
        // A kill can take the reply to a resolution that was stored, and the repeat then finds nothing held.
        await api("POST /threads/:id/resolve", { params, body }).catch((error) => {
          if (error.code !== "not_held") throw error;
        });
      }
    });
  }
}
