// Runs any kind that declares a `pause` in `graph/kinds/`, such as `sleep`.
import type { Node } from "../../graph/document.ts";
import type { Pause } from "../../graph/kinds/kind.ts";
import { kindOf } from "../../graph/traits.ts";
import type { Flow } from "../flow.ts";
import { leave } from "../leave.ts";
import { viewOf } from "../state.ts";
import type { Turn } from "../turn.ts";
import type { Rules } from "./rules.ts";

const pauseOf = (node: Node): Pause<Node> => kindOf(node).pause as Pause<Node>;

const end = (turn: Turn, flow: Flow, node: Node): void =>
  leave(turn, flow, pauseOf(node).end(node, viewOf(flow)));

export const pause: Rules<Node> = {
  arrive(turn, flow, node) {
    const wakeAt = pauseOf(node).until(node, viewOf(flow), turn.now);
    turn.begin(flow, { kind: "pause", wakeAt });
    if (wakeAt <= turn.now) end(turn, flow, node);
  },
  due: end,
};
