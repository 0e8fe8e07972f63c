// The graph that the kill test runs, with every kind of node, and what a seed has in store for each order.

import { type JsonObject, sha256 } from "../../src/base/json.ts";
import type { DocumentInput, NodeInput } from "../../src/graph/document.ts";

export const LEAD = "email:lead@example.com";
export const UNASKED_DOLLARS = 200;

/** In the order in which a thread may call the shop. */
export const actions = [
  ...["quote", "reserve", "screen", "count", "label", "charge", "ship"],
  ...["refund", "unlabel", "release"],
] as const;
export type Action = (typeof actions)[number];

export const undos: Partial<Record<Action, Action>> = {
  reserve: "release",
  label: "unlabel",
  charge: "refund",
};

/** Each fate with the way in which its thread must end. */
export const endings = {
  shipped: "passed",
  rejected: "rejected",
  expired: "rejected",
  cancelled: "cancelled",
  /** The shop refuses the lane that screens it, or after the charge, to ship it. */
  screened: "failed",
  unshipped: "failed",
} as const;
type Fate = keyof typeof endings;

export interface Order {
  id: string;
  /** `careful` has a key, and a charge that the shop would take twice. */
  graph: "plain" | "careful";
  fate: Fate;
  input: {
    order: string;
    amount: number;
    items: string[];
    asks: boolean;
    waits: boolean;
    hurried: boolean;
  };
  /** The shop's first answer to this is a 429, and to that, lost after the work is done. */
  busyAt: Action | undefined;
  lostAt: Action | undefined;
  cancelAt: Action;
  byLink: boolean;
}

/** From 0 up to 1, and the same for the same names. */
export const chance = (...names: (string | number)[]): number =>
  Number.parseInt(sha256(names.join("/")).slice(0, 8), 16) / 2 ** 32;

export function orderOf(seed: number, index: number): Order {
  const pick = <Choice>(what: string, choices: readonly Choice[]): Choice =>
    choices[Math.floor(chance(seed, index, what) * choices.length)] as Choice;
  const id = `order-${index}`;
  const fate = pick<Fate>("fate", [...Array(4).fill("shipped"), ...Object.keys(endings)]);
  const needsYes = fate === "rejected" || fate === "cancelled";
  const input = {
    order: id,
    amount: needsYes || fate === "expired" ? 500 : pick("amount", [20, 200, 500]),
    items: ["kettle", "toaster", "lamp"].slice(pick("items", [0, 1, 2])),
    asks: fate !== "cancelled" && pick("asks", [true, false, false, false]),
    waits: pick("waits", [true, false, false, false]),
    hurried: fate === "expired",
  };
  return {
    ...{ id, fate, input },
    graph: pick("graph", ["plain", "careful"] as const),
    busyAt: pick("busy", [...actions, ...Array(10)]),
    lostAt: pick("lost", [...actions, "charge", "charge", ...Array(8)]),
    cancelAt: pick("cancel", ["reserve", "screen", "label"] as const),
    byLink: pick("link", [true, false]),
  };
}

const $ = (path: string): JsonObject => ({ $state: path });
const [text, flag] = [{ type: "string" }, { type: "boolean" }];

export function documentOf(id: Order["graph"], shop: string): DocumentInput {
  const call = (action: Action, more?: JsonObject) => ({
    handler: "http",
    with: { url: `${shop}/${action}`, body: { order: $("order"), ...more } },
  });
  const retry = { attempts: 5, delay: "50ms" } as const;
  const task = (action: Action): NodeInput => ({ kind: "task", ...call(action), retry });
  const effect = (action: Action, body?: JsonObject, more?: object): NodeInput => ({
    ...{ kind: "effect", mode: "network", onUnknown: "retry", retry },
    ...call(action, body),
    ...(undos[action] && { undo: call(undos[action], body) }),
    ...more,
  });
  const edges = (...lines: string[]) =>
    lines.map((line) => {
      const [from = "", to = "", when] = line.split(/ > | if /);
      return { from, to, ...(when && { when: { [when]: true } }) };
    });
  const outgoing: DocumentInput = {
    format: 1,
    id: "outgoing",
    state: { type: "object", properties: { order: text, item: text } },
    input: ["order", "item"],
    start: "label",
    nodes: { label: effect("label", { item: $("item") }) },
    edges: edges("label > end"),
  };
  const given = {
    order: text,
    amount: { type: "number" },
    items: { type: "array", items: text },
    asks: flag,
    waits: flag,
    hurried: flag,
  };
  const ask = [{ to: [LEAD] }];
  return {
    format: 1,
    id,
    state: { type: "object", properties: { ...given, item: text, note: text, receipt: text } },
    input: Object.keys(given),
    ...(id === "careful" && { key: { value: $("order"), onConflict: "cancel" } }),
    start: "quote",
    nodes: {
      quote: task("quote"),
      reserve: effect("reserve"),
      checks: { kind: "parallel", lanes: ["screen", "nap", { start: "count", after: ["screen"] }] },
      screen: task("screen"),
      nap: { kind: "sleep", for: "150ms" },
      count: task("count"),
      each: { kind: "map", over: "items", as: "item", start: "pack", concurrency: 2 },
      pack: { kind: "subgraph", graph: outgoing, with: { order: $("order"), item: $("item") } },
      question: { kind: "ask", title: { $text: "A note for {{order}}?" }, ask, into: "note" },
      brief: {
        kind: "approval",
        title: "Nobody answers this",
        ask: [{ to: ["user:away"], within: "400ms" }],
      },
      gate: {
        ...{ kind: "approval", authorizes: "charge", ask },
        title: { $text: "Charge {{order}}?" },
        autoApprove: { amount: { $lte: UNASKED_DOLLARS } },
      },
      charge: effect(
        "charge",
        { amount: $("amount") },
        {
          mode: "destructive",
          onUnknown: id === "careful" ? "hold" : "retry",
          writes: ["receipt"],
        },
      ),
      pickup: { kind: "wait", event: "collected" },
      ship: effect("ship"),
    },
    edges: [
      ...edges(
        "quote > reserve",
        "reserve > checks",
        "screen > join",
        "nap > join",
        "count > join",
      ),
      ...edges(
        "checks > each",
        "pack > join",
        "each > brief if hurried",
        "each > question if asks",
      ),
      ...edges("each > gate", "brief > gate", "question > gate", "gate > charge"),
      ...edges("charge > pickup if waits", "charge > ship", "pickup > ship", "ship > end"),
      { from: "brief", on: "expired", to: "end", verdict: "rejected" },
    ],
  };
}
