import type * as z from "zod";
import type { Command } from "../../core/decide.ts";
import { threadOfWait, unknownWait } from "../../core/waits.ts";
import { isObject, type JsonObject, toJson } from "../../graph/json.ts";
import { idSchema } from "../../graph/names.ts";
import { answerRequest, checked, decisionRequest } from "../requests.ts";

export type DecisionRequest = z.input<typeof decisionRequest>;
export type AnswerRequest = z.input<typeof answerRequest>;

/** The id of the thread that a wait belongs to. */
export function ownerOf(wait: string): string {
  const id = threadOfWait(wait);
  if (!idSchema.safeParse(id).success) throw unknownWait(wait);
  return id;
}

/** `via` is the channel that it came by, for the record. */
export function decisionCommand(
  wait: string,
  request: DecisionRequest | AnswerRequest,
  via = "api",
): Command {
  const sent = { type: "decide", wait, via } as const;
  if (isObject(request) && "answer" in request) {
    const { answer, by } = checked(answerRequest, request);
    return { ...sent, by, answer: toJson(answer, "answer") };
  }
  const { edits, ...decision } = checked(decisionRequest, request);
  return { ...sent, ...decision, edits: edits && (toJson(edits, "edits") as JsonObject) };
}
