import { invokerOf } from "../../cloudflare/thread/object.ts";
import type { JsonObject } from "../../graph/json.ts";
import {
  bulkRequest,
  eventRequest,
  forkRequest,
  migrateRequest,
  pageRequest,
  readRequest,
  replayRequest,
  resolveRequest,
  startRequest,
  threadsRequest,
  watchRequest,
} from "../requests.ts";
import { liveEvents } from "../threads/live-events.ts";
import { demandScope } from "../tokens.ts";
import { route } from "./route.ts";

export const threadRoutes = {
  "POST /threads": route({
    summary: "Start a thread",
    scope: "start",
    body: startRequest,
    statuses: [201, 200],
    async run({ client, caller, body: { graph, input, ...options }, status }) {
      // A version that is not released may have a laxer gate.
      if (options.version) demandScope(caller, "operate");
      const { id, created, dropped } = await client.start(graph, input as JsonObject, options);
      status(created ? 201 : 200);
      return { id, dropped };
    },
  }),
  "GET /threads/:id": route({
    summary: "A thread's status, state and waits",
    scope: "read",
    query: readRequest,
    run({ client, caller, params, query }) {
      if (query.reveal) demandScope(caller, "admin");
      return client.thread(params.id).read(query);
    },
  }),
  "DELETE /threads/:id": route({
    summary: "Delete a thread that has ended or is waiting",
    scope: "admin",
    run: ({ client, params }) => client.thread(params.id).delete(),
  }),
  "GET /threads": route({
    summary: "List threads, newest first",
    scope: "read",
    query: threadsRequest,
    run: ({ client, query }) => client.threads(query),
  }),
  "GET /threads/:id/events": route({
    summary: "Steps and changes of status, as server-sent events that resume from Last-Event-ID",
    scope: "read",
    query: watchRequest,
    type: "text/event-stream",
    run: ({ env, params, query, request, client }) =>
      liveEvents(
        invokerOf(env),
        client.thread(params.id).id,
        request.headers.get("last-event-id") ?? String(query.after),
      ),
  }),
  "GET /threads/:id/record": route({
    summary: "The decision record: each effect, and all that it rested on",
    scope: "read",
    run: ({ client, params }) => client.thread(params.id).record(),
  }),
  "GET /threads/:id/export": route({
    summary: "The whole thread as one file, unmasked, for a test to replay",
    scope: "admin",
    type: "application/jsonl",
    run: ({ client, params }) => client.thread(params.id).export(),
  }),
  "POST /threads/:id/replay": route({
    summary: "Go through the steps again, calling nothing, and find the first that differs",
    scope: "read",
    body: replayRequest,
    run: ({ client, params, body }) => client.thread(params.id).replay(body),
  }),
  "POST /threads/:id/fork": route({
    summary: "Start a new thread from just after a step",
    scope: "operate",
    body: forkRequest,
    statuses: [201, 200],
    async run({ client, params, body, status }) {
      const { id, created } = await client.thread(params.id).fork(body);
      status(created ? 201 : 200);
      return { id };
    },
  }),
  "POST /threads/:id/migrate": route({
    summary: "Move a waiting thread to another version",
    scope: "operate",
    body: migrateRequest,
    run({ client, caller, params, body }) {
      // A mapping can copy a sensitive field into one that is shown.
      if (Object.keys(body.state).length > 0) demandScope(caller, "admin");
      return client.thread(params.id).migrate(body);
    },
  }),
  "POST /bulk/cancel": route({
    summary: "Cancel a page of the threads that a filter finds",
    scope: "operate",
    body: bulkRequest,
    run: ({ client, body }) => client.bulk("cancel", body),
  }),
  "POST /bulk/retry": route({
    summary: "Retry a page of the failed threads that a filter finds",
    scope: "operate",
    body: bulkRequest,
    run: ({ client, body }) => client.bulk("retry", body),
  }),
  "GET /threads/:id/steps": route({
    summary: "A thread's steps, in order of finishing",
    scope: "read",
    query: pageRequest,
    run: ({ client, params, query }) => client.thread(params.id).steps(query),
  }),
  "GET /threads/:id/steps/:step": route({
    summary: "One step, with the state after it",
    scope: "read",
    run: ({ client, params }) => client.thread(params.id).step(params.step),
  }),
  "GET /threads/:id/text": route({
    summary: "What handlers stream, as server-sent events",
    scope: "read",
    type: "text/event-stream",
    run: ({ client, params }) => client.thread(params.id).text(),
  }),
  "GET /threads/:id/drawing": route({
    summary: "The graph as Mermaid, with the way taken",
    scope: "read",
    type: "text/plain",
    run: ({ client, params }) => client.thread(params.id).drawing(),
  }),
  "POST /threads/:id/events": route({
    summary: "Send an event, which is kept until a wait takes it",
    scope: "start",
    body: eventRequest,
    statuses: [202],
    run: ({ client, params, body }) => client.thread(params.id).send(body),
  }),
  "POST /threads/:id/cancel": route({
    summary: "Cancel a thread, and undo its effects",
    scope: "operate",
    run: ({ client, params }) => client.thread(params.id).cancel(),
  }),
  "POST /threads/:id/retry": route({
    summary: "Take a failed thread up again",
    scope: "operate",
    run: ({ client, params }) => client.thread(params.id).retry(),
  }),
  "POST /threads/:id/resolve": route({
    summary: "Settle a held effect",
    scope: "operate",
    body: resolveRequest,
    run: ({ client, params, body }) => client.thread(params.id).resolve(body),
  }),
};
