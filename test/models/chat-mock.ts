// A stand-in for an OpenAI-compatible server, on loopback. It refuses what a strict one would.
import { json } from "node:stream/consumers";
import { onLoopback } from "../served/served.ts";

export const KEY = "stand-in-key";

function objection({ messages, tools, stream }) {
  if (!stream) return "Only streams are served.";
  if (tools?.length === 0) return "The list of tools is empty.";
  const [seen, open] = [new Set(), []];
  for (const { role, tool_calls, tool_call_id } of [...messages, { role: "end" }]) {
    if (role === "tool" && open.shift() !== tool_call_id) return "A result has no call.";
    if (role !== "tool" && open.length > 0) return "A call has no result.";
    for (const { id, function: asked } of tool_calls ?? []) {
      if (!id || seen.has(id)) return "A call's id is missing or repeated.";
      if (!/^[\w-]{1,64}$/.test(asked.name)) return "A tool's name is not valid.";
      if (!asked.arguments.startsWith("{")) return "A call's arguments are not an object.";
      seen.add(id);
      open.push(id);
    }
  }
}

export const event = (data) =>
  `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
export const delta = (delta, finish_reason = null) =>
  event({ choices: [{ index: 0, delta, finish_reason }] });
export const ending = (
  reason = "stop",
  usage = { prompt_tokens: 30, completion_tokens: 7, total_tokens: 37 },
) => delta({}, reason) + (usage ? event({ choices: [], usage }) : "") + event("[DONE]");
export const says = (content, ...end) => delta({ content }) + ending(...end);

/** The pieces of a call, with its arguments in two halves. */
export const asks = (name, text, index = 0) =>
  delta({
    tool_calls: [
      { index, id: "same", type: "function", function: { name, arguments: text.slice(0, 3) } },
    ],
  }) + delta({ tool_calls: [{ index, function: { arguments: text.slice(3) } }] });
export const searches = (query) => asks("search", JSON.stringify({ query })) + ending("tool_calls");

export const refuses =
  (status, message, headers = {}, more = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error: { message, ...more } }));
/** Starts a stream and leaves it open, for the test to go on with. */
export const opens = (text) => (response) =>
  response.writeHead(200, { "content-type": "text/event-stream" }).write(text);
export const drops = (text) => (response) =>
  response.writeHead(200).write(text, () => response.destroy());

export function chatMock() {
  const scripts = new Map();
  async function respond(request, response) {
    const body = await json(request);
    const [task] = /task-\d+/.exec(JSON.stringify(body.messages)) ?? [];
    const script = scripts.get(task);
    const problem = script ? objection(body) : "There is no such script.";
    if (problem) return refuses(400, problem)(response);
    if (request.headers.authorization !== `Bearer ${KEY}`) return refuses(401, "No key.")(response);
    const asked = { body, response, closed: false };
    response.on("close", () => Object.assign(asked, { closed: true }));
    const reply = script.replies[script.requests.push(asked) - 1] ?? script.replies.at(-1);
    if (typeof reply === "function") return reply(response);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(reply);
  }
  const mock = {
    url: "",
    /** Prompts that hold the returned `task` get these replies in turn, and then the last again. */
    script(...replies) {
      const script = { task: `task-${scripts.size}`, replies, requests: [] };
      scripts.set(script.task, script);
      return script;
    },
  };
  onLoopback(respond, (host) => Object.assign(mock, { url: `http://${host}/v1` }));
  return mock;
}
