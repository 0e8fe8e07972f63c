// Short ways to write a graph document, check it and run it.
import { harness } from "edgeweave/testing";
import { compile } from "../../src/graph/check/compile.ts";
import { builtIn } from "../../src/runtime/handlers/built-in.ts";

export const ann = "user:ann";
export const bob = "user:bob";
export const eve = "user:eve";

export const $ = (path) => ({ $state: path });

/** The fields of every test document. All of them are inputs. */
const standard = {
  amount: { type: "number", default: 100 },
  n: { type: "number", default: 0 },
  text: { type: "string", default: "" },
  log: { type: "array", default: [] },
  items: { default: [] },
  item: {},
  out: {},
};

/** `"a > b > end"` is two edges, `"gate:rejected > b"` names an exit, and `join!` ends rejected. */
function edgesOf(written) {
  if (typeof written !== "string") return [written];
  const stops = written.split(" > ").map((stop) => stop.split(":"));
  return stops.slice(1).map(([to], index) => ({
    from: stops[index][0],
    on: stops[index][1],
    to: to.replace("!", ""),
    verdict: to.endsWith("!") ? "rejected" : undefined,
  }));
}

/** A document that starts at its first node. `log` is appended to. */
export function doc(nodes, edges, { fields = {}, reducers = {}, ...rest } = {}) {
  const properties = { ...standard, ...fields };
  return {
    format: 1,
    id: "test",
    state: { type: "object", properties },
    input: Object.keys(properties),
    reducers: { log: "append", ...reducers },
    start: Object.keys(nodes)[0],
    nodes,
    edges: edges.flatMap(edgesOf),
    ...rest,
  };
}

/** A document that visits its nodes in order. */
export const chain = (nodes, more) =>
  doc(nodes, [[...Object.keys(nodes), "end"].join(" > ")], more);

/** A parallel node, `fork`, whose lanes are one node each. */
export const lanes = (nodes, join = {}, edges = [], more = {}) =>
  doc(
    { fork: { ...parallel(Object.keys(nodes), join), into: "out" }, ...nodes },
    ["fork > end", ...Object.keys(nodes).map((name) => `${name} > join`), ...edges],
    more,
  );

export const task = (more) => ({ kind: "task", handler: "work", retry: { attempts: 1 }, ...more });
export const set = (values, more) =>
  task({ handler: "set", with: values, writes: Object.keys(values), ...more });
export const note = (entry, more) => set({ log: [entry] }, more);
/** A destructive effect on `amount`. */
export const pay = (more) => ({
  kind: "effect",
  handler: "work",
  with: { amount: $("amount") },
  ...more,
});
/** An effect that needs no approval. */
export const send = (more) => pay({ mode: "network", ...more });
export const undo = { handler: "work", with: { undoing: true } };
export const gate = (authorizes, more) => ({
  kind: "approval",
  authorizes,
  title: "Go ahead?",
  ask: [{ to: [ann] }],
  ...more,
});
export const wait = (event, more) => ({ kind: "wait", event, ...more });
export const sleep = (duration, more) => ({ kind: "sleep", for: duration, ...more });
export const parallel = (starts, join) => ({ kind: "parallel", lanes: starts, join });
export const map = (start, more) => ({ kind: "map", over: "items", as: "item", start, ...more });
export const subgraph = (graph, more) => ({ kind: "subgraph", graph, ...more });

export const deployed = new Map([...builtIn, ["work", { run: () => null }]]);

/** What the checks find in a document. */
export function findings(document, handlers = deployed) {
  try {
    compile(document, handlers);
    return [];
  } catch (error) {
    if (error.code !== "invalid_graph") throw error;
    return error.body.findings;
  }
}

/** Each finding as `code@node`. */
export const found = (document, handlers) =>
  findings(document, handlers).map(({ code, node }) => (node ? `${code}@${node}` : code));

/** Starts one thread. The handler `work` returns nothing unless it, or its node, is replaced. */
export async function run(document, handlers = {}, { input = {}, ...options } = {}) {
  const work = JSON.stringify(document).includes('"handler":"work"') ? { work: () => null } : {};
  const world = harness(document, { handlers: { ...work, ...handlers }, ...options });
  const thread = await world.start(input);
  return {
    world,
    thread,
    /** The node of each start of a handler. */
    called: () => world.calls.map(({ node }) => node),
    /** Each step as `node:exit`. */
    exits: async () => (await thread.history()).map(({ node, exit }) => `${node}:${exit}`),
  };
}

/** Runs a thread as far as it goes by itself, and reads it. */
export const outcome = async (...args) => (await run(...args)).thread.read();

/** A handler that answers after `duration` on the virtual clock. */
export const slowly = (duration, result) => (_, context) =>
  context.sleep(duration).then(() => result);

export const throwing = (error) => () => {
  throw error;
};

/** A handler that behaves as each of `handlers` in turn, and then keeps to the last. */
export function inTurn(...handlers) {
  let calls = 0;
  return (...args) => handlers[Math.min(calls++, handlers.length - 1)](...args);
}
