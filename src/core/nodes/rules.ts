import type { Node } from "../../graph/document.ts";
import type { Flow } from "../flow.ts";
import type { Turn } from "../turn.ts";

/** How a kind of node is run. A rule that throws an `EdgeweaveError` fails the flow at that node. */
export interface Rules<Of extends Node> {
  /** The flow has come to the node: begin a visit. */
  arrive(turn: Turn, flow: Flow, node: Of): void;
  /** The visit's `wakeAt` has come. */
  due?(turn: Turn, flow: Flow, node: Of): void;
  /** Something that the visit waits for may have happened. */
  settle?(turn: Turn, flow: Flow, node: Of): void;
}
