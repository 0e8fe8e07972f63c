import type { Node } from "../../graph/document.ts";
import type { Lane } from "../flow.ts";
import type { Transaction } from "../transaction.ts";
import type { Visit } from "../visit.ts";

/** How a kind of node is run, with visits of the kind `At`. A method that throws an `EdgeweaveError` fails the lane. */
export interface Behaviour<Of extends Node, At extends Visit> {
  /** The lane has come to the node, and must begin a visit. */
  arrive(tx: Transaction, lane: Lane, node: Of): void;
  /** The visit's deadline has come. */
  due?(tx: Transaction, lane: Lane<At>, node: Of): void;
  /** Something that the visit waits for may have happened. */
  settle?(tx: Transaction, lane: Lane<At>, node: Of): void;
}
