// What the command and the console both do to steps and failures before people read them.
import type { Failure } from "../core/visit.ts";
import type { agentFields } from "../graph/model-call.ts";
import type { Step } from "./steps.ts";

/** By type alone, since that module loads zod, which would slow the start of each command. */
const CALLS: typeof agentFields.calls = "_calls";

/** `review#2/security/scan#1` is in the lane `security`, and `each#1/4/pay#1` in `each[4]`. */
export function laneOf({ address }: Step): { name: string; depth: number } {
  const path = address
    .replace(/(#\d+)\/undo$/, "$1")
    .split("/")
    .slice(0, -1);
  const lanes = path.flatMap((part, index) => {
    if (part.includes("#")) return [];
    return /^\d+$/.test(part) ? `${path[index - 1]?.replace(/#\d+$/, "")}[${part}]` : part;
  });
  return { name: lanes.join(" › "), depth: path.length - lanes.length };
}

/** Without the steps by which an agent only passes a call to its tool and the result back. One that went wrong stays. */
export function withoutRouting(steps: Step[]): Step[] {
  const parentOf = ({ node }: Step): string => node.slice(0, node.lastIndexOf("/") + 1);
  const isTurn = ({ node }: Step): boolean => /\/(think|spent)$/.test(node);
  const agents = new Set(
    steps.filter((step) => isTurn(step) && step.wrote.includes(CALLS)).map(parentOf),
  );
  const isRouting = (step: Step): boolean =>
    agents.has(parentOf(step)) &&
    !isTurn(step) &&
    ["completed", "met"].includes(step.exit) &&
    !(step.node.endsWith("/pick") && step.to === "report");
  return steps.filter((step) => !isRouting(step));
}

/** A message ends with its cause's, for those who see no more. Beside the cause, that would be said twice. */
export const ownMessage = ({ message, cause }: Failure): string =>
  cause && message.endsWith(` ${cause.message}`)
    ? message.slice(0, -cause.message.length - 1)
    : message;
