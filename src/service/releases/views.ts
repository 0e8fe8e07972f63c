// A graph's versions and releases, as callers see them.
import type * as z from "zod";
import type * as shapes from "./shapes.ts";

export type GraphView = z.output<typeof shapes.graph>;
export type Standing = Omit<GraphView, "id" | "versions">;
export type VersionView = z.output<typeof shapes.version>;
export type EvalResult = z.output<typeof shapes.evalResult>;
export type ReleaseEvent = z.output<typeof shapes.event>;
/** A version that threads or a release still use. */
export type Use = z.output<typeof shapes.use>;
