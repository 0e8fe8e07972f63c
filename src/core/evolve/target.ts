import type { Fact } from "../facts.ts";
import type { Flow } from "../flow.ts";
import type { Thread } from "../thread.ts";

/** The flow that a fact is about. Throws unless it is one to which that can happen. */
export function targetOf<Wanted extends Flow>(
  thread: Thread,
  fact: Extract<Fact, { flow: number }>,
  isWanted: (flow: Flow) => flow is Wanted,
): Wanted {
  const flow = thread.flows.get(fact.flow);
  if (flow && isWanted(flow)) return flow;
  throw new Error(`The fact "${fact.type}" cannot happen to the flow ${fact.flow} as it stands.`);
}
