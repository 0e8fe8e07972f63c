// Webhooks and crons, set off by hand: to try one, or to make up a lost delivery or a missed tick.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { EdgeweaveError, quoted } from "../../errors.ts";
import { idSchema } from "../../graph/names.ts";
import { type Cron, fire } from "../../triggers/cron.ts";
import type { Hook } from "../../triggers/webhooks/hook.ts";
import { route } from "./route.ts";

export interface Triggers {
  hooks: ReadonlyMap<string, Hook>;
  crons: ReadonlyMap<string, Cron>;
}

export interface Trigger {
  name: string;
  graph: string;
  /** A cron's. A webhook has none. */
  schedule?: string;
}

/** As a webhook answers its sender. */
export interface Triggered {
  id?: string;
  dropped?: boolean;
  ignored?: boolean;
}

function named<One>(all: ReadonlyMap<string, One>, kind: string, name: string): One {
  const found = all.get(name);
  if (found) return found;
  const others = all.size > 0 ? `It has ${quoted([...all.keys()])}.` : "It has none.";
  throw new EdgeweaveError("unknown_hook", `The Worker has no ${kind} "${name}". ${others}`);
}

export const triggerRoutes = {
  "GET /triggers": route({
    summary: "The Worker's webhooks and crons",
    scope: "read",
    run: ({ triggers }): { items: Trigger[] } => ({
      items: [
        ...Array.from(triggers.hooks, ([name, { graph }]) => ({ name, graph: graph.id })),
        ...Array.from(triggers.crons, ([name, { graph, schedule }]) => ({
          name,
          graph: graph.id,
          schedule,
        })),
      ],
    }),
  }),
  "POST /hooks/:id": route({
    summary: "Give a webhook a body, with no signature",
    scope: "admin",
    body: z.strictObject({ body: z.unknown(), delivery: idSchema.optional() }),
    async run({ client, triggers, params: { id }, body: { body, delivery = randomUUID() } }) {
      const hook = named(triggers.hooks, "webhook", id);
      return (await hook.accept(id, delivery, body, client)).json<Triggered>();
    },
  }),
  "POST /crons/:id": route({
    summary: "Fire a cron, for now or for a tick that was missed",
    scope: "admin",
    body: z.strictObject({ time: z.iso.datetime({ offset: true }).optional() }),
    async run({ client, triggers, params, body: { time } }): Promise<Triggered> {
      const cron = named(triggers.crons, "cron", params.id);
      const at = time ? Date.parse(time) : Date.now();
      const { id, dropped } = await fire(params.id, cron, at, client);
      return { id, dropped };
    },
  }),
};
