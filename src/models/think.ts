// One turn of an agent. The model proposes calls; the graph around this node runs them.
import type { LanguageModelV4FunctionTool, LanguageModelV4ToolCall } from "@ai-sdk/provider";
import { orRefusal, quoted } from "../base/errors.ts";
import { canonical, isObject, type JsonObject } from "../base/json.ts";
import type { Graph } from "../graph/graph.ts";
import { type AgentInput, agentFields } from "../graph/model-call.ts";
import type { Context, Site } from "../runtime/handler.ts";
import { callModel } from "./call.ts";
import type { ModelTable } from "./model-table.ts";
import { badReply, readJson } from "./read-json.ts";
import { objectSchema, ReplyFormat } from "./reply-format.ts";
import {
  type AgentTurn,
  messagesOf,
  staleTurns,
  type ToolCall,
  type TranscriptEntry,
  turnsOf,
} from "./transcript.ts";

type Offer = AgentInput["tools"][number];

const { transcript: TRANSCRIPT, calls: CALLS, stop: STOP } = agentFields;

const reasons = {
  no_progress: "repeating itself with nothing new",
  turn_budget: "turn budget used up",
  tool_budget: "tool budget used up",
};
type StopCode = keyof typeof reasons;

const stopped = (code: StopCode, entries: TranscriptEntry[] = []): object => ({
  [TRANSCRIPT]: entries,
  [CALLS]: [],
  [STOP]: { code, message: `Stopped: ${reasons[code]}.` },
});

const requiredOf = ({ document, fields }: Graph, offer: Offer): string[] =>
  offer.arguments.filter(
    (name) => document.state.required.includes(name) && !(name in fields.defaults),
  );

/** The tools on offer are cached for each node, since its version fixes them. */
const offered = new WeakMap<object, LanguageModelV4FunctionTool[]>();

function described(graph: Graph, offer: Offer): LanguageModelV4FunctionTool {
  const tool = graph.child(offer.name);
  const inputSchema = objectSchema(tool, offer.arguments, requiredOf(tool, offer));
  return { type: "function", name: offer.name, description: offer.description, inputSchema };
}

/** Throws unless the tool exists and could start with these arguments. */
function checkCall(graph: Graph, offers: Offer[], name: string, input: JsonObject): void {
  const offer = offers.find((offered) => offered.name === name);
  if (!offer)
    throw badReply(
      `There is no tool "${name}". The tools are ${quoted(offers.map((one) => one.name)) || "none"}.`,
    );
  const tool = graph.child(name);
  for (const [key, value] of Object.entries(input)) {
    if (!offer.arguments.includes(key)) throw badReply(`"${key}" is not an argument of ${name}.`);
    tool.fields.demand(key, tool.fields.filled(key, value).value, "invalid_reply");
  }
  const missing = requiredOf(tool, offer).filter((key) => !(key in input));
  if (missing.length > 0) throw badReply(`${name} needs ${quoted(missing)}.`);
}

function toolCall(
  graph: Graph,
  offers: Offer[],
  asked: LanguageModelV4ToolCall,
  id: string,
): ToolCall {
  const call: ToolCall = {
    id,
    name: asked.toolName,
    input: {},
    providerOptions: asked.providerMetadata,
  };
  const error = orRefusal(() => {
    const input = readJson(asked.input || "{}", "The input");
    if (!isObject(input)) throw badReply("The input is not an object.");
    call.input = input;
    checkCall(graph, offers, call.name, input);
  });
  return error ? { ...call, problem: error.message } : call;
}

/**
 * Identifies a call by its tool and all its arguments. Two calls that differ only by spelling out a
 * default are the same.
 */
const identityOf = (graph: Graph, { name, input }: ToolCall): string =>
  canonical([name, graph.child(name).fields.firstValues(input)]);

/**
 * Returns the calls of a reply, each with a unique id. A call is not run if it repeats an earlier one
 * in the reply, or is past a budget. `spent` names a budget that ends the agent.
 */
function callsOf(
  asked: LanguageModelV4ToolCall[],
  turns: AgentTurn[],
  { tools, maxToolCalls, maxTurns }: AgentInput,
  graph: Graph,
): { calls: ToolCall[]; spent?: StopCode } {
  const earlier = turns.reduce(
    (count, { calls }) => count + calls.filter(({ repeats }) => !repeats).length,
    0,
  );
  const ids = new Set([""]);
  const isTaken = (id: string): boolean =>
    ids.has(id) || turns.some(({ calls }) => calls.some((call) => call.id === id));
  const left = maxToolCalls - earlier;
  const spent =
    left <= 0 ? "tool_budget" : turns.length + 1 >= maxTurns ? "turn_budget" : undefined;
  const firsts = new Map<string, string>();
  let room = left;
  const calls = asked.map((one): ToolCall => {
    // Some models give every call the same id, and providers then refuse the transcript.
    let id = one.toolCallId;
    for (let number = earlier + ids.size; isTaken(id); number++) id = `call_${number}`;
    ids.add(id);
    const call = toolCall(graph, tools, one, id);
    const identity = call.problem || asked.length === 1 ? undefined : identityOf(graph, call);
    const repeats = identity && firsts.get(identity);
    if (repeats) return { ...call, repeats, problem: `It repeats the call ${repeats}.` };
    if (identity) firsts.set(identity, id);
    if (!spent && room-- > 0) return call;
    return { ...call, problem: `It was not run: ${reasons[spent ?? "tool_budget"]}.` };
  });
  return { calls, spent };
}

export async function think(
  table: ModelTable,
  input: AgentInput,
  context: Context,
  site: Site,
): Promise<object> {
  const turns = turnsOf(input.transcript as unknown as TranscriptEntry[]);
  if (staleTurns(turns) >= input.patience) return stopped("no_progress");
  if (turns.length >= input.maxTurns) return stopped("turn_budget");

  const own: string[] = Object.values(agentFields);
  const format = new ReplyFormat(
    site.node.writes.filter((field) => !own.includes(field)),
    input,
    site,
  );
  const tools = offered.get(site.call) ?? input.tools.map((offer) => described(site.graph, offer));
  offered.set(site.call, tools);
  const prompt = format.messages(messagesOf(turns, input.window));
  const request = { prompt, tools: tools.length > 0 ? tools : undefined };
  const reply = await callModel(table, input, request, context, site, turns.length > 0);
  if (reply.isSilent) return { ...format.writesOfSilence(), [CALLS]: [] };
  if (reply.calls.length === 0) return { ...format.writes(reply.text), [CALLS]: [] };

  const { calls, spent } = callsOf(reply.calls, turns, input, site.graph);
  const turn = { said: reply.said };
  if (spent) return stopped(spent, [turn, ...calls.map((call) => ({ call }))]);
  return { [TRANSCRIPT]: [turn], [CALLS]: calls };
}
