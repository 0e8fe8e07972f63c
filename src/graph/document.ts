// The graph document, format 1: what users publish, what the builder compiles to and what is stored.
import * as z from "zod";
import { limits } from "../limits.ts";
import { type Condition, conditionProblem, testProblem } from "./condition.ts";
import { durationSchema, durationUpTo } from "./duration.ts";
import type { Json } from "./json.ts";
import { addressSchema, graphIdSchema, nameSchema as name } from "./names.ts";
import { reducerSchema } from "./reducers.ts";
import { stateSchema } from "./schema/json-schema.ts";
import { valueProblem } from "./values.ts";

const written = <T extends Json>(problemOf: (value: Json) => string | undefined): z.ZodType<T, T> =>
  z.custom<T>().check(({ value, issues }) => {
    const message = value === undefined ? "a value is needed" : problemOf(value);
    if (message) issues.push({ code: "custom", input: value, message });
  });

const value = written<Json>(valueProblem);
const condition = written<Condition>(conditionProblem);
const names = z.array(name).default([]);
const positive = z.int().positive();

/** From the least to the most that an effect may do. */
export const modes = ["local_write", "network", "delegated", "destructive"] as const;
export type Mode = (typeof modes)[number];

const spending = {
  tokens: positive.optional(),
  costUsd: z.number().positive().optional(),
  within: durationSchema.optional(),
};
const budget = z.strictObject(spending);

const common = {
  description: z.string().optional(),
  into: name.optional(),
  maxVisits: positive.optional(),
  /** For one visit, with its attempts and its lanes. */
  budget: budget.optional(),
  converge: z
    .strictObject({
      progress: z.string().optional(),
      patience: positive.default(1),
      ...spending,
    })
    .refine(
      ({ progress, within, tokens, costUsd }) => progress ?? within ?? tokens ?? costUsd,
      "converge needs progress or a budget",
    )
    .optional(),
};

const call = {
  handler: z.string().min(1),
  /** What the handler was built to read and write. A thread is held while the code has another. */
  contract: z.string().optional(),
  with: value.default({}),
};

const ownExit = name.refine(
  (exit) => !["completed", "error", "exhausted"].includes(exit),
  "that exit is built in",
);

const calling = {
  ...common,
  ...call,
  writes: names,
  exits: z.array(ownExit).default([]),
  retry: z
    .strictObject({
      attempts: positive.max(limits.attempts).default(3),
      delay: durationUpTo(limits.backoffMs).default("1s"),
      factor: z.number().min(1).default(2),
    })
    .prefault({}),
  timeout: durationUpTo(limits.timeoutMs).default("2m"),
};

const task = z.strictObject({ kind: z.literal("task"), ...calling });

const effect = z.strictObject({
  kind: z.literal("effect"),
  ...calling,
  mode: z.enum(modes).default("destructive"),
  onUnknown: z.enum(["hold", "retry"]).default("hold"),
  undo: z.strictObject(call).optional(),
});

const fromState = z.union([
  z.strictObject({ $state: z.string() }),
  z.strictObject({ $text: z.string() }),
]);
const person = z.union([addressSchema, fromState]);

const askStep = z
  .strictObject({
    to: z.union([z.array(person).min(1).max(limits.recipients), fromState]),
    /** A shared place, such as a Slack channel, in which the people of that channel are asked together. */
    post: addressSchema.optional(),
    need: positive.default(1),
    remind: durationSchema.optional(),
    within: durationSchema.optional(),
  })
  .refine(
    ({ to, need }) =>
      [to].flat().some((entry) => typeof entry !== "string") || need <= new Set([to].flat()).size,
    "need is more than the people asked",
  );

const asking = {
  ...common,
  with: value.optional(),
  title: value,
  ask: z
    .array(askStep)
    .min(1)
    .refine(
      (steps) => steps.slice(0, -1).every((step) => step.within),
      "each step but the last needs within",
    ),
  /** People who may not decide, such as whoever made the request. */
  except: z.array(person).default([]),
  identity: z.literal("access").optional(),
};

const approval = z
  .strictObject({
    kind: z.literal("approval"),
    ...asking,
    authorizes: name.optional(),
    /** Shown beside the payload, to decide by. The grant is not for it. */
    context: value.optional(),
    autoApprove: condition.optional(),
    /** Each field with the test that an edit must pass. `{}` admits whatever the field's schema does. */
    editable: z.record(name, written<Json>(testProblem)).default({}),
  })
  .refine(
    (node) => !(node.authorizes && node.with !== undefined),
    "give authorizes or with, not both",
  );

const ask = z
  .strictObject({ kind: z.literal("ask"), ...asking, into: name })
  .refine(
    (node) => node.ask.every(({ need }) => need === 1),
    "one person answers a question, so need is 1",
  );

const wait = z.strictObject({
  kind: z.literal("wait"),
  ...common,
  event: z.string().min(1).max(limits.idLength),
  within: durationSchema.optional(),
});

const sleep = z
  .strictObject({
    kind: z.literal("sleep"),
    ...common,
    for: durationSchema.optional(),
    until: value.optional(),
  })
  .refine((node) => (node.for === undefined) !== (node.until === undefined), "give for or until");

const join = z
  .strictObject({
    policy: z.enum(["all", "any", "first_success", "quorum", "all_required"]).default("all"),
    quorum: positive.optional(),
    required: names,
    veto: names,
    within: durationSchema.optional(),
  })
  .prefault({});

const lane = z.preprocess(
  (given: string | { start: string; after?: string[]; when?: Condition }) =>
    typeof given === "string" ? { start: given } : given,
  z.strictObject({ start: name, after: names, when: condition.optional() }),
);

const parallel = z.strictObject({
  kind: z.literal("parallel"),
  ...common,
  lanes: z.array(lane).min(1),
  join,
});

const map = z.strictObject({
  kind: z.literal("map"),
  ...common,
  over: z.string(),
  as: name,
  start: name,
  locals: names,
  concurrency: positive.max(limits.mapItems).default(6),
  maxItems: positive.max(limits.mapItems).default(limits.mapItems),
  join,
});

const subgraph = z.strictObject({
  kind: z.literal("subgraph"),
  ...common,
  get graph(): z.ZodType<Document, DocumentInput> {
    return documentSchema;
  },
  with: value.default({}),
  returns: z.record(name, name).default({}),
  /** Exits of its own, each taken when that field of the child has a value, which is its detail. */
  exits: z.record(ownExit, name).default({}),
});

const node = z.discriminatedUnion("kind", [
  task,
  effect,
  approval,
  ask,
  wait,
  sleep,
  parallel,
  map,
  subgraph,
]);

const edge = z
  .strictObject({
    from: name,
    on: name.optional(),
    when: condition.optional(),
    to: name,
    verdict: z.literal("rejected").optional(),
  })
  .refine(
    ({ to, verdict }) => !verdict || isEnding(to),
    "only an edge to end or join has a verdict",
  );

const labelName = name
  .regex(/^[a-zA-Z][a-zA-Z0-9_]*$/, "a label's name has only ASCII letters, digits and _")
  .refine(
    (label) => !["graph", "version", "outcome", "model", "direction", "le"].includes(label),
    "metrics have a label of that name already",
  );

const head = z.strictObject({
  format: z.literal(1),
  id: graphIdSchema,
  owner: z.string().max(limits.idLength).optional(),
  description: z.string().optional(),
  state: stateSchema,
  input: names,
  reducers: z.record(name, reducerSchema).default({}),
  budget: budget.extend({ steps: positive.max(limits.steps).optional() }).default({}),
  /** Of the threads with one key, one at most is live: a new one cancels it, or is dropped. */
  key: z
    .strictObject({ value, onConflict: z.enum(["cancel", "drop"]), order: z.string().optional() })
    .optional(),
  /** Paths whose values are masked in all that people and logs see. */
  sensitive: z.array(z.string()).max(limits.sensitivePaths).optional(),
  /** Paths by which its metrics can be told apart, each under a name of your own. */
  labels: z
    .record(labelName, z.string())
    .refine(
      (labels) => Object.keys(labels).length <= limits.labels,
      `at most ${limits.labels} labels`,
    )
    .optional(),
  /** How long after its end a thread is deleted. Without it, none is. */
  retention: durationSchema.optional(),
  start: name,
  edges: z.array(edge),
});

export const documentSchema: z.ZodType<Document, DocumentInput> = head.extend({
  nodes: z.record(
    name.refine((id) => !isEnding(id), "end and join are not names for a node"),
    node,
  ),
});

export const isEnding = (to: string): boolean => to === "end" || to === "join";

export type Node = z.output<typeof node>;
export type NodeInput = z.input<typeof node>;
export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { kind: Kind }>;
export type Edge = z.output<typeof edge>;
export type PeopleNode = NodeOf<"approval" | "ask">;
export type AskStep = z.output<typeof askStep>;
export type Budget = z.output<typeof budget>;
export type Join = z.output<typeof join>;
export type Call = z.output<z.ZodObject<typeof call>>;

/** A document with its defaults filled in. */
export interface Document extends z.output<typeof head> {
  nodes: Record<string, Node>;
}

/** A document as it is written. */
export interface DocumentInput extends z.input<typeof head> {
  nodes: Record<string, NodeInput>;
}
