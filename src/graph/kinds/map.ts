// One lane for each item of a list.
import * as z from "zod";
import { limits } from "../../base/limits.ts";
import { nameSchema as name } from "../names.ts";
import { common, names, positive } from "./common.ts";
import type { Kind } from "./kind.ts";
import { join } from "./parallel.ts";

const shape = z.strictObject({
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

export const map = {
  shape,
  exits: ["met", "unmet", "expired"] as const,
  reads: (node) => [node.over],
  caption: (node) => `each ${node.as} of ${node.over}`,
  outline: ["[/", "\\]"],
} satisfies Kind<z.output<typeof shape>>;
