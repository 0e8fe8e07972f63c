// A pause for a duration, or until a time.
import * as z from "zod";
import { after, durationSchema } from "../../base/duration.ts";
import { EdgeweaveError } from "../../base/errors.ts";
import { describe, type Json } from "../../base/json.ts";
import { limits } from "../../base/limits.ts";
import { pathsIn, resolve } from "../values.ts";
import { common, value } from "./common.ts";
import type { Kind } from "./kind.ts";

const shape = z
  .strictObject({
    kind: z.literal("sleep"),
    ...common,
    for: durationSchema.optional(),
    until: value.optional(),
  })
  .refine((node) => (node.for === undefined) !== (node.until === undefined), "give for or until");

/** A smaller number is before 1973, so it was meant as seconds. */
const LEAST_EPOCH_MS = 1e11;

const zoned = z.union([
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

function instantOf(until: Json | undefined, now: number): number {
  const time =
    typeof until === "number" ? Math.ceil(until) : Date.parse(zoned.safeParse(until).data ?? "");
  if (time >= LEAST_EPOCH_MS && time <= now + limits.durationMs) return time;
  const message = `until is ${describe(until)}. It takes a time within ten years: with its zone, as in 2030-01-31T09:00:00Z, or in milliseconds since 1970.`;
  throw new EdgeweaveError("invalid_value", message);
}

export const sleep = {
  shape,
  exits: ["elapsed"] as const,
  reads: (node) => pathsIn(node.until),
  shows: (node) => ({ paths: pathsIn(node.until), as: "its deadline" }),
  caption: (node) => (node.for ? `sleeps ${node.for}` : "sleeps"),
  outline: ["(", ")"],
  pause: {
    until: (node, view, now) =>
      node.for ? after(now, node.for) : instantOf(resolve(node.until ?? null, view), now),
    end: () => ({ exit: "elapsed" }),
  },
} satisfies Kind<z.output<typeof shape>>;
