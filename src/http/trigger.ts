import type { BuiltGraph } from "../builder/built.ts";
import type { Claim } from "../cloudflare/registry/keys.ts";
import { EdgeweaveError } from "../errors.ts";
import type { Client } from "./client.ts";

/** A trigger's id alone says that it is a repeat, even if a deploy has since changed its input. */
export async function startOnce<Input>(
  client: Client,
  graph: BuiltGraph<unknown, Input>,
  input: Input,
  id: string,
): Promise<Claim> {
  try {
    const started = await client.start(graph, input, { id });
    return { id: started.id, created: started.created, dropped: started.dropped };
  } catch (error) {
    if (error instanceof EdgeweaveError && error.code === "id_taken") return { id, created: false };
    throw error;
  }
}
