// Runs any kind that declares a `pause` in `graph/kinds/`. It waits for a time, for the reply to a
// message, or for whichever comes first. The message stays in the outbox even if the visit ends before it is sent.

import type { Json } from "../../base/json.ts";
import type { Node } from "../../graph/document.ts";
import type { Pause } from "../../graph/kinds/kind.ts";
import { kindOf } from "../../graph/traits.ts";
import type { Lane } from "../flow.ts";
import { leave } from "../leave.ts";
import { send } from "../messages.ts";
import { reserve, viewOf } from "../state.ts";
import { nodeOf } from "../thread.ts";
import type { Transaction } from "../transaction.ts";
import type { PauseVisit } from "../visit.ts";
import type { Behaviour } from "./behaviour.ts";

const pauseOf = (node: Node): Pause<Node> => kindOf(node).pause as Pause<Node>;

function end(tx: Transaction, lane: Lane, node: Node, reply?: Json): void {
  leave(tx, lane, pauseOf(node).end(node, viewOf(lane), reply));
}

export function takeReply(tx: Transaction, lane: Lane<PauseVisit>, data: Json): void {
  tx.emit({ type: "replied", flow: lane.id, data });
  end(tx, lane, nodeOf(tx.thread, lane), data);
}

export const pause: Behaviour<Node, PauseVisit> = {
  arrive(tx, lane, node) {
    const wakeAt = pauseOf(node).until?.(node, viewOf(lane), tx.now);
    const asked = pauseOf(node).message?.(node, viewOf(lane));
    if (asked) reserve(tx, asked.data);
    const message =
      asked && send(tx, { to: asked.to, payload: { kind: "data", data: asked.data } });
    tx.begin(lane, { kind: "pause", wakeAt, message });
    if (wakeAt !== undefined && wakeAt <= tx.now) end(tx, lane, node);
  },
  due: (tx, lane, node) => end(tx, lane, node),
};
