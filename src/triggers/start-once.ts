import type { BuiltGraph } from "../builder/built.ts";
import type { Client } from "../service/client.ts";
import type { Claim } from "../service/threads/claims.ts";

/** Within one graph, a trigger's id alone says that it is a repeat, even if a deploy has since changed its input. */
export async function startOnce<Input>(
  client: Client,
  graph: BuiltGraph<unknown, Input>,
  input: Input,
  id: string,
): Promise<Claim> {
  const started = await client.start(graph, input, { id, anyInput: true });
  return { id: started.id, created: started.created, dropped: started.dropped };
}
