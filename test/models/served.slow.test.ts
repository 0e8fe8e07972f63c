// The OpenAI-compatible provider in workerd, against a mock.
import { expect, test } from "vitest";
import { chain, eventually, served } from "../served/served.ts";
import {
  asks,
  chatMock,
  delta,
  drops,
  ending,
  event,
  KEY,
  opens,
  refuses,
  says,
  searches,
} from "./chat-mock.ts";

const mock = chatMock();
const worker = served(() => ({ EDGEWEAVE_MODEL_URL: mock.url, EDGEWEAVE_MODEL_KEY: KEY }));

function start({ task }, more = {}) {
  const ask = {
    kind: "task",
    handler: "llm",
    with: { model: "fast", prompt: task },
    writes: ["answer"],
    retry: { attempts: 2, delay: "1ms" },
    ...more,
  };
  return worker.start(chain({ ask }, { answer: { type: "string" } }));
}
const routed = says('{"agent":"research"}');
const research = async ({ task }) =>
  (await worker.api("/threads", { graph: "research", input: { task } })).id;
const resultsOf = ({ body }) =>
  body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

test("the mock refuses a call with no result, and a result with no call", async () => {
  const call = {
    role: "assistant",
    tool_calls: [{ id: "a", function: { name: "x", arguments: "{}" } }],
  };
  const result = { role: "tool", tool_call_id: "a" };
  const status = async (...rest) => {
    const messages = [{ role: "user", content: mock.script("").task }, ...rest];
    const body = JSON.stringify({ stream: true, messages });
    return (
      await fetch(mock.url, { method: "POST", body, headers: { authorization: `Bearer ${KEY}` } })
    ).status;
  };
  expect([await status(call), await status(result), await status(call, result)]).toEqual([
    400, 400, 200,
  ]);
});

test.each([
  ["a 500", refuses(500, "Oops.")],
  ["broken JSON", delta({ content: "Half" }) + event('{"choices": [') + ending()],
  ["a stream that ends early", delta({ content: "Half" })],
  ["a dropped connection", drops(delta({ content: "Half" }))],
  [
    "an error inside the stream",
    delta({ content: "Half" }) + event({ error: { message: "Busy." } }),
  ],
  ["a page that is no stream", "<html></html>"],
  ["an empty reply", ending()],
])("%s is retried, and none of it is kept", async (_, bad) => {
  const script = mock.script(bad, says("Whole"));
  const { state } = await worker.settled(await start(script));
  expect([state.answer, script.requests.length]).toEqual(["Whole", 2]);
});

test.each([
  ["model_auth", 1, refuses(401, `Incorrect key: ${KEY}`)],
  ["prompt_too_long", 1, refuses(400, "The maximum context length is 8192 tokens.")],
  ["prompt_too_long", 1, refuses(400, "Shorten it.", {}, { code: "context_length_exceeded" })],
  ["model_refused", 1, delta({ refusal: "I won't." }) + ending()],
  ["reply_cut_off", 1, says("Once upon", "length")],
  ["model_error", 2, refuses(429, "Slow down.")],
])("%s comes after exactly %i requests", async (code, requests, reply) => {
  const script = mock.script(reply);
  const { error } = await worker.settled(await start(script));
  expect([error.code, script.requests.length]).toEqual([code, requests]);
  expect(error.message).not.toContain(KEY);
});

test("a 429 is tried again no sooner than its Retry-After, and costs nothing", async () => {
  const script = mock.script(refuses(429, "Slow down.", { "retry-after": "1" }), says("Done"));
  const id = await start(script);
  await worker.settled(id);
  const [{ startedAt, endedAt, ...step }] = await worker.steps(id);
  expect(Date.parse(endedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(1000);
  expect(step).toMatchObject({
    attempts: 2,
    usage: { inputTokens: 30, outputTokens: 7, estimated: false },
  });
});

test("a reply with no usage is estimated", async () => {
  const { usage } = await worker.settled(
    await start(mock.script(says("x".repeat(40), "stop", null))),
  );
  expect(usage).toMatchObject({ outputTokens: 10, estimated: true, costUsd: null });
});

test("a timeout closes the connection", async () => {
  const timedOut = async () => {
    const script = mock.script(opens(delta({ content: "Half" })));
    const id = await start(script, { timeout: "1s", retry: { attempts: 1 } });
    expect((await worker.settled(id)).error.code).toBe("timeout");
    // On a busy machine, the timeout may come before there is a connection to close.
    return script.requests.length > 0 ? script : timedOut();
  };
  const script = await timedOut();
  await eventually(() => script.requests.map(({ closed }) => closed)).toEqual([true]);
});

test("so does a cancel", async () => {
  const script = mock.script(opens(delta({ content: "Half" })));
  const id = await start(script);
  await eventually(() => script.requests.length).toBe(1);
  await worker.api(`/threads/${id}/cancel`, {});
  await eventually(() => script.requests[0].closed).toBe(true);
  expect((await worker.settled(id)).status).toBe("cancelled");
});

test("broken arguments, made-up names and repeated ids leave a transcript that the server takes", async () => {
  const turn =
    asks("search", '{"query":') +
    asks("web.search", '{"a":1}', 1) +
    asks("search", '{"query":"tea"}', 2);
  const script = mock.script(
    routed,
    turn.replace("same", "a").replace("same", "b") + ending("tool_calls"),
    searches("pot"),
    says("Draft"),
  );
  expect((await worker.settled(await research(script))).state.draft).toBe("Draft");
  expect(resultsOf(script.requests[3])).toEqual(
    ["not JSON", 'no tool "web.search"', "About tea", "About pot"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

async function watch(id) {
  const leave = new AbortController();
  const { body, headers } = await fetch(`${worker.runtime.url}/v1/threads/${id}/text`, {
    headers: { authorization: "Bearer token" },
    signal: leave.signal,
  });
  expect(headers.get("content-type")).toBe("text/event-stream");
  let heard = "";
  const done = (async () => {
    for await (const text of body.pipeThrough(new TextDecoderStream())) heard += text;
  })().catch((error) => error.name);
  const events = () => [...heard.matchAll(/^data: (.*)\n/gm)].map(([, data]) => JSON.parse(data));
  return {
    done,
    events,
    leave,
    text: () =>
      events()
        .map(({ text }) => text)
        .join(""),
  };
}

test("text streams as it is made, a late watcher catches up, and one who leaves harms nothing", async () => {
  const script = mock.script(opens(delta({ content: "One " })));
  const id = await start(script);
  const early = await watch(id);
  await eventually(early.text).toBe("One ");
  const { response } = script.requests[0];
  response.write(delta({ content: "two " }));
  await eventually(early.text).toBe("One two ");
  const late = await watch(id);
  await eventually(late.text).toBe("One two ");
  early.leave.abort();
  expect(await early.done).toBe("AbortError");
  response.write(delta({ content: "three " }));
  await eventually(late.text).toBe("One two three ");
  response.end(says("four"));
  await late.done;
  expect([late.text(), late.events().at(-1)]).toEqual([
    "One two three four",
    { status: "completed" },
  ]);
  expect((await worker.settled(id)).state.answer).toBe("One two three four");
  expect(script.requests).toHaveLength(1);
});

test("a SIGKILL in mid-loop repeats only the call that was cut off", async () => {
  const cut = opens(delta({ content: "Half" }));
  const script = mock.script(
    routed,
    searches("a"),
    searches("b"),
    cut,
    searches("c"),
    says("Draft"),
  );
  const id = await research(script);
  await eventually(() => script.requests.length).toBe(4);
  await worker.runtime.kill();
  await worker.runtime.boot();
  await eventually(() => script.requests.length).toBe(6);
  expect(await worker.settled(id)).toMatchObject({
    state: { draft: "Draft" },
    usage: { estimated: true },
  });
  expect(script.requests.map((request) => resultsOf(request).length)).toEqual([0, 0, 1, 2, 2, 3]);
  expect(script.requests[4].body).toEqual(script.requests[3].body);
  const steps = await worker.steps(id);
  const attempts = (name) => steps.filter(({ node }) => node === name).map((step) => step.attempts);
  expect([attempts("research/think"), attempts("research/search/run")]).toEqual([
    [1, 1, 2, 1],
    [1, 1, 1],
  ]);
});
