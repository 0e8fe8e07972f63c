// What a drawing of a graph has in it, before any markup: shapes, links, and boxes around lanes.
import { isEnding, type Join, type Node } from "../document.ts";
import type { Graph } from "../graph.ts";
import { isFork, normalExit } from "../traits.ts";
import { conditionInWords } from "../words.ts";

/** A node's key is its label. The others have a `#`, which no label does. */
export interface Shape {
  mark: "shape";
  key: string;
  kind: Node["kind"] | "start" | "end" | "join";
  lines: string[];
  /** The label of the node whose lanes or subgraph it is in. */
  under?: string;
}

export interface Link {
  mark: "link";
  from: string;
  to: string;
  words: string;
  /** The document's edge. A link into a flow's first node has none. */
  edge?: { node: string; index: number };
}

/** Between these two come the flows that a node opens. */
export interface Bracket {
  mark: "open" | "close";
  key: string;
  under?: string;
}

export type Mark = Shape | Link | Bracket;

export const [START, END] = ["#start", "#end"];
export const joinOf = (label: string): string => `${label}#join`;

const present = (...parts: (string | false | 0 | undefined)[]): string[] =>
  parts.flatMap((part) => part || []);

function caption(node: Node): string | false | undefined {
  switch (node.kind) {
    case "task":
    case "parallel":
    case "subgraph":
      return undefined;
    case "effect":
      return `${node.mode}${node.undo ? ", with undo" : ""}`;
    case "approval":
      return `${node.authorizes ? `authorizes ${node.authorizes}` : "approval"}${node.autoApprove ? `, by itself if ${conditionInWords(node.autoApprove)}` : ""}`;
    case "ask":
      return `asks for ${node.into}`;
    case "wait":
      return `waits for ${node.event}`;
    case "sleep":
      return node.for ? `sleeps ${node.for}` : "sleeps";
    case "map":
      return `each ${node.as} of ${node.over}`;
  }
}

const joinLines = ({ policy, quorum, required, veto, within }: Join): string[] =>
  present(
    [policy, quorum, within && `within ${within}`].filter(Boolean).join(" "),
    required.length > 0 && `requires ${required.join(", ")}`,
    veto.length > 0 && `veto by ${veto.join(", ")}`,
  );

function* lanes(graph: Graph, prefix: string, name: string, under?: string): Generator<Mark> {
  const [key, node] = [prefix + name, graph.node(name)];
  const inner = node.kind === "subgraph" ? `${key}/` : prefix;
  yield { mark: "open", key, under };
  for (const [index, { graph: own, start }] of graph.flowsUnder(name).entries()) {
    const lane = node.kind === "parallel" ? node.lanes[index] : undefined;
    const words = present(
      lane?.after.length && `after ${lane.after.join(", ")}`,
      lane?.when && `if ${conditionInWords(lane.when)}`,
    );
    yield { mark: "link", from: key, to: inner + start, words: words.join(", ") };
    yield* flow(own, inner, start, key);
  }
  yield { mark: "close", key, under };
  const lines = "join" in node ? joinLines(node.join) : [`end of ${name}`];
  yield { mark: "shape", key: joinOf(key), kind: "join", lines, under };
}

function* flow(graph: Graph, prefix: string, start: string, under?: string): Generator<Mark> {
  const ending = under === undefined ? END : joinOf(under);
  for (const name of graph.flow(start)) {
    const [key, node] = [prefix + name, graph.node(name)];
    const lines = present(
      name,
      caption(node),
      node.maxVisits !== undefined && `at most ${node.maxVisits} visits`,
      node.converge && "while it converges",
    );
    yield { mark: "shape", key, kind: node.kind, lines, under };
    if (isFork(node)) yield* lanes(graph, prefix, name, under);
    for (const { on, when, to, verdict, index } of graph.routes(name)) {
      const words = present(
        (on !== normalExit(node) || node.kind === "approval") && on,
        when && `if ${conditionInWords(when)}`,
        verdict && "as rejected",
      );
      yield {
        mark: "link",
        from: isFork(node) && on !== "exhausted" ? joinOf(key) : key,
        to: isEnding(to) ? ending : prefix + to,
        words: words.join(", "),
        edge: { node: key, index },
      };
    }
  }
}

export function* figure(graph: Graph): Generator<Mark> {
  const { start } = graph.document;
  yield { mark: "shape", key: START, kind: "start", lines: ["start"] };
  yield { mark: "shape", key: END, kind: "end", lines: ["end"] };
  yield { mark: "link", from: START, to: start, words: "" };
  yield* flow(graph, "", start);
}
