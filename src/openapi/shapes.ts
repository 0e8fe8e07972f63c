// The parts of replies. No reply is parsed with these: they only describe, and replies.ts holds them to the truth.
import * as z from "zod";
import { statuses } from "../core/status.ts";
import type { Failure } from "../core/visit.ts";
import type { Json, JsonObject } from "../graph/json.ts";
import type { Schema } from "../graph/schema/json-schema.ts";

export const json = z.custom<Json>();
export const object: z.ZodType<JsonObject> = z.record(z.string(), json);
export const text = z.string();
export const time = z.iso.datetime();
export const count = z.int().nonnegative();

export const page = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: text.nullable() });

export const status = z.enum(statuses);
export const verdict = z.enum(["passed", "rejected"]).nullable();

export const failure: z.ZodType<Failure> = z.object({
  code: text,
  message: text,
  node: text.optional(),
  get cause() {
    return failure.optional();
  },
});

export const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  costUsd: z.number().nullable(),
  estimated: z.boolean(),
});

const waiting = z.object({ id: text, node: text, since: time });

export const approvalWait = waiting.extend({
  kind: z.enum(["approval", "ask"]),
  title: text,
  payload: json,
  context: json.optional(),
  hash: text,
  to: z.array(text),
  need: count,
  approvedBy: z.array(text),
  deadline: time.nullable(),
  undelivered: z.array(z.object({ to: text, code: text, message: text })),
});

export const wait = z.discriminatedUnion("kind", [
  approvalWait,
  waiting.extend({ kind: z.literal("wait"), event: text, deadline: time.nullable() }),
  waiting.extend({ kind: z.literal("sleep"), deadline: time.nullable() }),
  waiting.extend({ kind: z.enum(["effect", "undo"]), key: text, payload: json, error: failure }),
  waiting.extend({ kind: z.enum(["handler", "outage"]), error: failure }),
]);

export const thread = z.object({
  id: text,
  graph: text,
  version: text,
  status,
  verdict,
  state: object,
  waits: z.array(wait),
  error: failure.nullable(),
  undoErrors: z.array(failure),
  parent: z.object({ id: text, step: count, effects: z.enum(["reuse", "live"]) }).optional(),
  successor: text.optional(),
  steps: count,
  usage: usage.optional(),
  startedAt: time,
  updatedAt: time,
});

export const receipt = thread.pick({ id: true, status: true });

const vote = z.object({
  by: text,
  at: time,
  via: text,
  hash: text,
  approved: z.boolean().optional(),
  edits: object.optional(),
  comment: text.optional(),
});

const test = z.object({ when: text, holds: z.boolean().nullable() });
export const check = test.extend({ values: object, tests: z.array(test) });

export const step = z.object({
  step: count,
  node: text,
  exit: text,
  detail: json,
  address: text,
  version: text,
  after: count.optional(),
  to: text.optional(),
  edge: count.optional(),
  why: z.array(check.partial().extend({ edge: count, to: text, taken: z.boolean() })),
  rule: check.optional(),
  lanes: z.array(check.extend({ lane: text })).optional(),
  wrote: z.array(text),
  startedAt: time,
  endedAt: time,
  attempts: count.optional(),
  model: text.optional(),
  usage: usage.optional(),
  payload: json.optional(),
  context: json.optional(),
  votes: z.array(vote).optional(),
  key: text.optional(),
  receipt: json.optional(),
  reused: z.boolean().optional(),
  approval: count.optional(),
});

export const approval = approvalWait.extend({
  thread: text,
  graph: text,
  outcome: z.enum(["approved", "rejected", "answered"]).optional(),
  decidedBy: z.array(text),
  comment: text.optional(),
  lapse: z.enum(["escalated", "expired", "withdrawn"]).optional(),
  needsAccess: z.boolean(),
  fields: z.array(
    z.object({ name: text, value: json.optional(), schema: z.custom<Schema>(), bounds: text }),
  ),
});

export const record = thread
  .omit({
    state: true,
    undoErrors: true,
    successor: true,
    steps: true,
    usage: true,
    updatedAt: true,
  })
  .extend({
    format: z.literal(1),
    effects: z.array(
      step.extend({
        payloadHash: text,
        evidence: z.record(text, z.array(count)),
        joins: z.array(count),
        choices: z.array(count),
        undoneBy: count.optional(),
        committed: z.boolean().optional(),
      }),
    ),
    abandoned: z.array(
      step.pick({ node: true, address: true, key: true, payload: true, endedAt: true }).required(),
    ),
    approvals: z.array(step),
    grounds: z.array(step),
  });

export const replayed = z.object({
  same: z.boolean(),
  divergence: z
    .object({ step: count, node: text, what: z.enum(["input", "exit", "edge"]), message: text })
    .optional(),
});

export const migration = z.object({
  from: text,
  to: text,
  applied: z.boolean(),
  state: object,
  dropped: z.array(text),
  waits: z.array(z.object({ from: text, to: text, kept: z.boolean() })),
});

export const finding = z.object({
  code: text,
  message: text,
  node: text.optional(),
  path: z.array(text).optional(),
});

export const refusal = z.object({
  error: z.object({
    code: text,
    message: text,
    field: text.optional(),
    findings: z.array(finding).optional(),
  }),
});
