// The parts of replies about versions and releases.
import * as z from "zod";
import { durationSchema } from "../graph/duration.ts";
import { lacks } from "../service/releases/rollout.ts";
import { count, json, text, time } from "./shapes.ts";

const author = { by: text.optional(), note: text.optional() };

export const release = z.object({
  version: text,
  canary: z.object({ version: text, percent: z.number() }).nullable(),
});

export const policy = z.object({
  requireEval: z.boolean(),
  suites: z.array(text),
  releaseOnDeploy: z.boolean(),
});

const outcomes = z.object({ ended: count, failed: count, rejected: count, held: count });

export const rollout = z.object({
  status: z.enum(["running", "finished", "rolled_back", "stopped"]),
  version: text,
  from: text,
  stages: z.array(z.number()),
  stage: count,
  stageStartedAt: time,
  periods: z.array(time),
  readyAt: time.optional(),
  stageTime: durationSchema,
  stageTimeout: durationSchema,
  minThreads: count,
  maxFailureRate: z.number(),
  maxRejectionRate: z.number(),
  totals: z.object({ start: outcomes, stage: outcomes, latest: outcomes }),
  baseline: outcomes,
  waitingFor: z.enum(lacks).optional(),
});

const evalResult = z.object({
  suite: text,
  passed: z.boolean(),
  cases: count.optional(),
  passRate: z.number().optional(),
  costUsd: z.number().optional(),
  latencyMs: z.number().optional(),
  at: time,
  by: text.optional(),
});

export const version = z.object({
  version: text,
  owner: text.optional(),
  publishedAt: time,
  source: z.enum(["api", "deploy"]),
  evals: z.array(evalResult),
  ...author,
});

export const graph = z.object({
  id: text,
  release,
  previous: text.nullable(),
  rollout: rollout.nullable(),
  policy,
  versions: z.array(version),
});

export const event = z.object({
  number: count,
  at: time,
  cause: text,
  why: text,
  release,
  ...author,
});

export const change = z.object({
  kind: z.enum(["structure", "condition", "prompt", "model", "policy"]),
  node: text.optional(),
  path: text,
  before: json,
  after: json,
  message: text,
  weakens: text.optional(),
});

export const use = z.object({
  graph: text,
  version: text,
  roles: z.array(z.enum(["release", "canary", "previous"])),
  threads: z.record(text, count),
});

const covered = <Item extends z.ZodRawShape>(item: Item) =>
  z.object({ covered: count, total: count, items: z.array(z.object({ ...item, count })) });
const edge = { node: text, edge: count, exit: text, to: text, when: text.optional() };

export const coverage = z.object({
  nodes: covered({ node: text }),
  edges: covered(edge),
  exits: covered({ node: text, exit: text }),
  joins: covered({ node: text, outcome: text }),
  untakenErrorEdges: z.array(z.object(edge)),
});
