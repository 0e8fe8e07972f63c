import { APICallError } from "@ai-sdk/provider";
import { graph, tool } from "edgeweave";
import { models } from "edgeweave/models";
import { harness, scripted } from "edgeweave/testing";
import * as z from "zod";

/** A scripted model that keeps its cues. */
export function listening(script) {
  const cues = [];
  const model = scripted((cue) => {
    cues.push(cue);
    if (typeof script === "function") return script(cue, cues.length);
    return script[cues.length - 1] ?? new Error("The script has run out.");
  });
  return { model, cues };
}

/** A script that is turned away once and then never answers. `hung` resolves as that call starts. */
export function hanging() {
  const { promise: hung, resolve } = Promise.withResolvers();
  return { hung, script: (_, n) => (n === 1 ? httpError(429) : new Promise(() => resolve())) };
}

export const problem = z.object({ code: z.string(), message: z.string() }).optional();

export const builder = (fields = {}, options = {}) =>
  graph("test", {
    state: z.object({ task: z.string(), answer: z.string().default(""), problem, ...fields }),
    input: ["task"],
    ...options,
  });

export const asking = { prompt: "{{task}}", writes: ["answer"] };

/** A graph of one node, named `ask`, which `make` gets from the builder. */
export function single(make, fields, options) {
  const g = builder(fields, options);
  return g.build({ start: "ask", nodes: { ask: make(g) }, edges: { ask: "end" } });
}

export const llm = (options, ...rest) => single((g) => g.llm({ ...asking, ...options }), ...rest);
export const agent = (options, ...rest) =>
  single((g) => g.agent({ ...asking, ...options }), ...rest);

/** Starts the graph with a script as its default model. */
export async function run(built, script, { price, task = "Do it", ...options } = {}) {
  const { model, cues } = listening(script);
  const world = harness(built, {
    models: models({ default: price ? { model, price } : model }),
    ...options,
  });
  const thread = await world.start({ task });
  const ran = (name) =>
    world.calls.filter(({ node }) => node.endsWith(`/${name}/run`)).map(({ input }) => input);
  return { world, thread, cues, ran, ...(await thread.read()) };
}

export const call = (name, input = {}, id = undefined) => ({ name, input, id });
export const calls = (...list) => ({ calls: list });

export const search = tool.task(
  { description: "Search.", input: z.object({ query: z.string() }) },
  ({ query }) => `Found ${query}`,
);

export const payTool = (approval = {}, undo = undefined) =>
  tool.effect(
    {
      description: "Pay.",
      input: z.object({ amount: z.number() }),
      approval: { title: "Pay {{amount}}?", ask: [{ to: ["user:lead"] }], ...approval },
    },
    ({ amount }) => `Paid ${amount}`,
    undo,
  );

export const httpError = (statusCode, message = "No.", responseHeaders = {}) =>
  new APICallError({
    message,
    statusCode,
    responseHeaders,
    url: "http://127.0.0.1/",
    requestBodyValues: {},
  });

/** Each finding's code, or none if it builds. */
export function findingsOf(build) {
  try {
    build();
    return [];
  } catch (error) {
    if (!error.body?.findings) throw error;
    return error.body.findings.map(({ code }) => code);
  }
}
