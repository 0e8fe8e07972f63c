// What approvals and questions share: who is asked, in which order, and what they are shown.
import * as z from "zod";
import { durationSchema } from "../../base/duration.ts";
import { limits } from "../../base/limits.ts";
import { addressSchema } from "../names.ts";
import { pathsIn } from "../values.ts";
import { common, positive, value } from "./common.ts";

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
export type AskStep = z.output<typeof askStep>;

export const asking = {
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
type Asking = z.output<z.ZodObject<typeof asking>>;

const addressPaths = ({ ask }: Asking): string[] => pathsIn(ask.map(({ to }) => to));

export const askingReads = (node: Asking): string[] => [
  ...pathsIn([node.title, node.with ?? null, node.except]),
  ...addressPaths(node),
];

export const askingShows = (
  node: Asking,
  edited: string[] = [],
): { paths: string[]; as: string } => ({
  paths: [...edited, ...addressPaths(node)],
  as: "a field to edit or the address of someone asked",
});
