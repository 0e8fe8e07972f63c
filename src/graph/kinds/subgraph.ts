// Another graph, on a state of its own.
import * as z from "zod";
import { type Document, type DocumentInput, documentSchema } from "../document.ts";
import { nameSchema as name } from "../names.ts";
import { pathsIn } from "../values.ts";
import { common, ownExit, value } from "./common.ts";
import type { Kind } from "./kind.ts";

const shape = z.strictObject({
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

export const subgraph = {
  shape,
  exits: ["completed", "rejected", "error"] as const,
  ownExits: (node) => Object.keys(node.exits),
  reads: (node) => pathsIn(node.with),
  writes: (node) => Object.keys(node.returns),
  outline: ["[/", "\\]"],
} satisfies Kind<z.output<typeof shape>>;
