// An agent's transcript has an entry for each turn, followed by one for each call of that turn. A call
// and its result share an entry, so no window, pause or cancel can separate them.
import type {
  LanguageModelV4Message,
  LanguageModelV4ToolCallPart,
  LanguageModelV4ToolResultOutput,
  SharedV4ProviderMetadata,
} from "@ai-sdk/provider";
import { hashOf, type Json, type JsonObject, same } from "../base/json.ts";
import { asText } from "../graph/values.ts";
import type { Said } from "./completion.ts";
import { userSays } from "./reply-format.ts";

export interface ToolCall {
  id: string;
  name: string;
  input: JsonObject;
  providerOptions?: SharedV4ProviderMetadata;
  /** Why the call is not run. */
  problem?: string;
  /** The id of an identical earlier call in the same reply. Both get the earlier call's result. */
  repeats?: string;
}

interface Exchange {
  call: ToolCall;
  result?: Json;
  /** How the tool's graph failed or was rejected. */
  problem?: { code: string; message: string };
  decision?: { approved: boolean; by: string[]; comment?: string };
  /** The arguments that the tool ran with, where a person could edit them. */
  edited?: JsonObject;
}

export type TranscriptEntry = { said: Said[] } | Exchange;

export interface AgentTurn {
  calls: ToolCall[];
  /** The turn as the model is shown it. */
  messages: LanguageModelV4Message[];
  /** One fingerprint for each call together with its result. */
  fingerprints: string[];
}

function refusal({ decision, result }: Exchange): string {
  if (!decision) return `Refused.${result === undefined ? "" : ` ${asText(result)}`}`;
  if (decision.by.length === 0)
    return "Refused: nobody approved this call in time, so it was not run.";
  return `Refused: a person rejected this call, so it was not run.${decision.comment ? ` Their reason: ${decision.comment}` : ""}`;
}

function outputOf(exchange: Exchange): LanguageModelV4ToolResultOutput {
  const { call, result = "Done.", problem, edited = {} } = exchange;
  if (call.problem) return { type: "error-text", value: `Error: ${call.problem}` };
  if (problem)
    return {
      type: "error-text",
      value: problem.code === "rejected" ? refusal(exchange) : `Error: ${problem.message}`,
    };
  const changes = Object.entries(edited).filter(
    ([name, value]) => name in call.input && !same(value, call.input[name]),
  );
  const note =
    changes.length > 0
      ? `A person changed the arguments to ${JSON.stringify(Object.fromEntries(changes))} before it ran.\n`
      : "";
  return { type: "text", value: note + asText(result) };
}

/** Cleans a tool's name. A model may make up a name that its own provider would refuse in the next request. */
const sendable = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "_";

function turnOf(said: Said[], exchanges: Exchange[]): AgentTurn {
  const named = ({ id, name }: ToolCall) => ({ toolCallId: id, toolName: sendable(name) });
  const calls = exchanges.map(({ call }) => call);
  const asked = calls.map((call): LanguageModelV4ToolCallPart => {
    const { input, providerOptions } = call;
    return { type: "tool-call", ...named(call), input, providerOptions };
  });
  const byId = new Map(exchanges.map((exchange) => [exchange.call.id, exchange]));
  const results = calls.map((call) => {
    const output = outputOf(byId.get(call.repeats ?? call.id) as Exchange);
    return { type: "tool-result", ...named(call), output } as const;
  });
  return {
    calls,
    messages: [
      { role: "assistant", content: [...said, ...asked] },
      { role: "tool", content: results },
    ],
    fingerprints: calls.map(({ name, input }, index) =>
      hashOf([name, input, results[index]?.output]),
    ),
  };
}

/**
 * Turns are cached by their first entry. That is safe because entries are frozen, and a turn is whole
 * before the next one begins.
 */
const known = new WeakMap<TranscriptEntry, AgentTurn>();

export function turnsOf(transcript: TranscriptEntry[]): AgentTurn[] {
  const turns: AgentTurn[] = [];
  for (let index = 0; index < transcript.length; ) {
    const first = transcript[index++] as Extract<TranscriptEntry, { said: Said[] }>;
    let turn = known.get(first);
    if (!turn) {
      let end = index;
      while (end < transcript.length && "call" in (transcript[end] as TranscriptEntry)) end++;
      turn = turnOf(first.said, transcript.slice(index, end) as Exchange[]);
      known.set(first, turn);
    }
    turns.push(turn);
    index += turn.calls.length;
  }
  return turns;
}

/** The latest `window` turns, as the model is shown them. */
export function messagesOf(turns: AgentTurn[], window: number): LanguageModelV4Message[] {
  const left = turns.length - window;
  const shown = left > 0 ? [userSays(`(${left} earlier turns of tool calls are left out.)`)] : [];
  for (const { messages } of turns.slice(-window)) shown.push(...messages);
  return shown;
}

/** Counts the latest turns that only repeated calls and results of earlier turns. */
export function staleTurns(turns: AgentTurn[]): number {
  const lastNew = turns.findLastIndex(({ fingerprints }, index) =>
    fingerprints.some(
      (print) => turns.findIndex((turn) => turn.fingerprints.includes(print)) === index,
    ),
  );
  return turns.length - 1 - lastNew;
}
