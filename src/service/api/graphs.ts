import * as z from "zod";
import { EdgeweaveError } from "../../errors.ts";
import type { DocumentInput } from "../../graph/document.ts";
import { drawing } from "../../graph/drawing/mermaid.ts";
import { graphOf } from "../../graph/version.ts";
import {
  diffRequest,
  evalRequest,
  inUseRequest,
  notedReleaseRequest,
  noteRequest,
  policyRequest,
  rolloutRequest,
} from "../releases/requests.ts";
import { pageRequest } from "../requests.ts";
import { route } from "./route.ts";

export const graphRoutes = {
  "POST /graphs/:id/versions": route({
    summary: "Check a document and store it as a version",
    scope: "publish",
    query: noteRequest,
    // Publishing checks it, so that every finding is reported together.
    body: z.custom<DocumentInput>(),
    longIntegers: "refuse",
    statuses: [201, 200],
    async run({ client, caller, params: { id }, query, body, status }) {
      if (typeof body?.id === "string" && body.id !== id) {
        const message = `The document's id is not "${id}", which the address names.`;
        throw new EdgeweaveError("invalid_graph", message, {
          findings: [{ code: "invalid_document", message }],
        });
      }
      const { version, created } = await client.publish(body, query, caller.person);
      status(created ? 201 : 200);
      return { version };
    },
  }),
  "GET /graphs/:id": route({
    summary: "A graph's release, rollout, policy and versions",
    scope: "read",
    run: ({ client, params }) => client.graph(params.id),
  }),
  "GET /graphs/:id/versions/:version": route({
    summary: "A version's document",
    scope: "read",
    run: async ({ client, params }) =>
      JSON.parse((await client.version(params.id, params.version)).text) as DocumentInput,
  }),
  "GET /graphs/:id/versions/:version/drawing": route({
    summary: "A version as Mermaid",
    scope: "read",
    type: "text/plain",
    run: async ({ client, params }) =>
      drawing(graphOf(await client.version(params.id, params.version))),
  }),
  "PUT /graphs/:id/versions/:version/note": route({
    summary: "Set a version's note",
    scope: "publish",
    body: noteRequest,
    run: ({ client, params, body }) => client.annotate(params.id, params.version, body),
  }),
  "POST /graphs/:id/versions/:version/evals": route({
    summary: "Store the summary of an eval",
    scope: "publish",
    body: evalRequest,
    statuses: [201],
    run: ({ client, caller, params, body }) =>
      client.recordEval(params.id, params.version, body, caller.person),
  }),
  "GET /graphs/:id/diff": route({
    summary: "What changes from one version to another",
    scope: "read",
    query: diffRequest,
    run: ({ client, params, query }) => client.diff(params.id, query),
  }),
  "GET /graphs/:id/releases": route({
    summary: "What has happened to the release and why, the newest first",
    scope: "read",
    query: pageRequest,
    run: ({ client, params, query }) => client.releases(params.id, query),
  }),
  "PUT /graphs/:id/release": route({
    summary: "Choose the version that new threads get",
    scope: "publish",
    body: notedReleaseRequest,
    run: ({ client, caller, params, body }) => client.release(params.id, body, caller.person),
  }),
  "POST /graphs/:id/promote": route({
    summary: "Release the canary",
    scope: "publish",
    body: noteRequest,
    run: ({ client, caller, params, body }) => client.promote(params.id, body, caller.person),
  }),
  "POST /graphs/:id/rollback": route({
    summary: "Go back to the version before",
    scope: "publish",
    body: noteRequest,
    run: ({ client, caller, params, body }) => client.rollback(params.id, body, caller.person),
  }),
  "POST /graphs/:id/rollout": route({
    summary: "Roll a version out in stages",
    scope: "publish",
    body: rolloutRequest,
    statuses: [201],
    run: ({ client, caller, params, body }) => client.rollout(params.id, body, caller.person),
  }),
  "PUT /graphs/:id/policy": route({
    summary: "Say what a release requires",
    // A token that may release must not be able to lift the requirement.
    scope: "admin",
    body: policyRequest,
    run: ({ client, caller, params, body }) => client.setPolicy(params.id, body, caller.person),
  }),
  "POST /in-use": route({
    summary: "The versions that threads and releases would still use after a deploy",
    scope: "read",
    body: inUseRequest,
    run: ({ client, body }) => client.inUse(body),
  }),
};
