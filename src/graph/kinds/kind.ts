import type * as z from "zod";
import type { Json, JsonObject } from "../json.ts";
import type { View } from "../path.ts";

/**
 * One kind of node. The document's schema, the checks, the drawings and the builder's types all
 * follow from this. With a `pause` it needs nothing in the core.
 */
export interface Kind<Of> {
  shape: z.ZodType<Of>;
  /** The normal one first. */
  exits: readonly [string, ...string[]];
  /** Those that the document gives the node besides. */
  ownExits?(node: Of): string[];
  /** The paths that the node itself reads. */
  reads?(node: Of): string[];
  /** The fields that it may write, besides `into` and whatever its lanes write. */
  writes?(node: Of): string[];
  /** The paths that it is of no use without showing, so that none may be sensitive. */
  shows?(node: Of): { paths: string[]; as: string };
  /** In a drawing: what stands under its name, and Mermaid's brackets for its outline. */
  caption?(node: Of): string;
  outline: readonly [string, string];
  pause?: Pause<Of>;
}

/** The rules of a kind that needs only the state and the time. To fail its flow, one throws an `EdgeweaveError`. */
export interface Pause<Of> {
  /** When the visit ends. `now` or earlier is at once. */
  until(node: Of, view: View, now: number): number;
  end(node: Of, view: View): { exit: string; detail?: Json; writes?: JsonObject };
}
