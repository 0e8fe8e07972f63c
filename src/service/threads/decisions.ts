import type * as z from "zod";
import { isObject, type JsonObject, toJson } from "../../base/json.ts";
import type { Command } from "../../core/decide.ts";
import { threadOfWait, unknownWait } from "../../core/waits.ts";
import { idSchema } from "../../graph/names.ts";
import { answerRequest, checked, type decisionOrAnswer, decisionRequest } from "../requests.ts";

export type DecisionRequest = z.input<typeof decisionRequest>;
export type AnswerRequest = z.input<typeof answerRequest>;

/** The id of the thread that a wait belongs to. */
export function ownerOf(wait: string): string {
  const id = threadOfWait(wait);
  if (!idSchema.safeParse(id).success) throw unknownWait(wait);
  return id;
}

/** The command for a request that has been parsed. `via` is the channel that it came by, for the record. */
export function commandOf(
  wait: string,
  request: z.output<typeof decisionOrAnswer>,
  via = "api",
): Command {
  const sent = { type: "decide", wait, via } as const;
  if ("answer" in request)
    return { ...sent, by: request.by, answer: toJson(request.answer, "answer") };
  const { edits, ...decision } = request;
  return { ...sent, ...decision, edits: edits && (toJson(edits, "edits") as JsonObject) };
}

/** The command for a request that has yet to be parsed. */
export function decisionCommand(
  wait: string,
  request: DecisionRequest | AnswerRequest,
  via?: string,
): Command {
  const parsed =
    isObject(request) && "answer" in request
      ? checked(answerRequest, request)
      : checked(decisionRequest, request);
  return commandOf(wait, parsed, via);
}
