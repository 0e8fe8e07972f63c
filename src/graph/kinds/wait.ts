// A wait for an event from outside.
import * as z from "zod";
import { durationSchema } from "../../base/duration.ts";
import { limits } from "../../base/limits.ts";
import { common } from "./common.ts";
import type { Kind } from "./kind.ts";

const shape = z.strictObject({
  kind: z.literal("wait"),
  ...common,
  event: z.string().min(1).max(limits.idLength),
  within: durationSchema.optional(),
});

export const wait = {
  shape,
  exits: ["received", "expired"] as const,
  caption: ({ event }) => `waits for ${event}`,
  outline: ["(", ")"],
} satisfies Kind<z.output<typeof shape>>;
