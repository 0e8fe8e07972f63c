// Each route's reply. The type checker refuses a route that has none here, or another than it gives.

import * as z from "zod";
import type { JsonName as AnyJsonName } from "../../client/types.ts";
import { type DocumentInput, documentSchema } from "../../graph/document.ts";
import * as graphs from "../../graph/shapes.ts";
import * as past from "../../history/shapes.ts";
import type { routes } from "../../http/api.ts";
import { errorBody, finding, page, text, time } from "../../shapes.ts";
import * as shape from "../../views/shapes.ts";
import * as releases from "../releases/shapes.ts";

const { step } = past;
const { release } = releases;
const receipt = shape.thread.pick({ id: true, status: true });
const bulkItem = receipt.extend({ error: errorBody.optional() });

type JsonName = AnyJsonName & keyof typeof routes;

export const named = {
  Approval: shape.approval,
  Check: shape.check,
  Failure: shape.failure,
  Finding: finding,
  Graph: releases.graph,
  GraphDocument: documentSchema,
  Metrics: shape.metrics,
  Receipt: receipt,
  Refusal: z.object({ error: errorBody }),
  Release: release,
  Rollout: releases.rollout,
  Step: step,
  Thread: shape.thread,
  Usage: shape.usage,
  Version: releases.version,
  Wait: shape.wait,
};

const triggered = z.object({ id: text, dropped: z.boolean(), ignored: z.boolean() }).partial();

export const replies = {
  "POST /graphs/:id/versions": z.object({ version: text }),
  "GET /graphs/:id": releases.graph,
  "GET /graphs/:id/versions/:version": documentSchema as z.ZodType<DocumentInput>,
  "PUT /graphs/:id/versions/:version/note": releases.version,
  "POST /graphs/:id/versions/:version/evals": releases.version,
  "GET /graphs/:id/versions/:version/coverage": graphs.coverage,
  "GET /graphs/:id/diff": z.object({ from: text, to: text, changes: z.array(graphs.change) }),
  "GET /graphs/:id/releases": page(releases.event),
  "PUT /graphs/:id/release": release,
  "POST /graphs/:id/promote": release,
  "POST /graphs/:id/rollout": releases.rollout,
  "PUT /graphs/:id/policy": releases.policy,
  "POST /in-use": z.object({ versions: z.array(releases.use) }),
  "POST /graphs/:id/rollback": release,
  "POST /threads": z.object({ id: text, dropped: z.literal(true).optional() }),
  "GET /threads/:id": shape.thread,
  "GET /threads/:id/steps": page(step),
  "GET /threads/:id/steps/:step": past.stepWithState,
  "DELETE /threads/:id": z.object({ id: text }),
  "GET /threads": page(shape.threadItem),
  "GET /threads/:id/record": past.record,
  "POST /threads/:id/replay": past.replayed,
  "POST /threads/:id/fork": z.object({ id: text }),
  "POST /threads/:id/migrate": past.migrationPlan,
  "POST /bulk/cancel": page(bulkItem),
  "POST /bulk/retry": page(bulkItem),
  "POST /threads/:id/events": receipt,
  "POST /threads/:id/cancel": receipt,
  "POST /threads/:id/retry": receipt,
  "POST /threads/:id/resolve": receipt,
  "GET /approvals": page(shape.approvalItem),
  "GET /approvals/:id": shape.approval,
  "POST /approvals/:id": receipt,
  "POST /approvals/:id/links": z.object({ url: text }),
  "GET /graphs": z.object({ items: z.array(z.object({ id: text })), next: z.null() }),
  "GET /metrics": z.object({
    items: z.array(shape.metrics),
    unfinished: z.array(shape.statusCount),
  }),
  "GET /triggers": z.object({
    items: z.array(z.object({ name: text, graph: text, schedule: text.optional() })),
  }),
  "POST /hooks/:id": triggered,
  "POST /crons/:id": triggered,
  "POST /tokens": z.object({ token: text, expiresAt: time }),
} satisfies Record<JsonName, z.ZodType>;
