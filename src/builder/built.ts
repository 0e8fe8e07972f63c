import type * as z from "zod";
import type { DocumentInput } from "../graph/document.ts";
import { drawing } from "../graph/drawing/mermaid.ts";
import { graphOf, type Version } from "../graph/version.ts";
import type { Handlers } from "../runtime/handler.ts";

/** A graph that has passed its checks, with the handlers that were written inline. */
export interface BuiltGraph<State = unknown, Input = unknown, Calls = unknown> {
  readonly id: string;
  readonly document: DocumentInput;
  readonly version: Version;
  readonly handlers: Handlers;
  readonly inputSchema: z.ZodType<unknown, Input>;
  /** These two are for their types only. */
  readonly state?: State;
  readonly calls?: Calls;
}

/** A graph as a Mermaid flowchart, with its lanes, gates, exits and conditions. */
export const draw = ({ version }: Pick<BuiltGraph, "version">): string => drawing(graphOf(version));
