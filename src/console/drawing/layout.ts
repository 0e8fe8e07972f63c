// Lays out a graph's shapes. This file measures their text, and Dagre places them.
import { Graph as Board, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { messageOf } from "../../base/errors.ts";
import { limits } from "../../base/limits.ts";
import { memoizeWeakly } from "../../base/memoize.ts";
import { clipped, oneLine } from "../../base/text.ts";
import type { Graph } from "../../graph/graph.ts";
import { END, figure, type Link, type Mark, type Shape } from "../../views/drawing/figure.ts";

/** A box whose `x` and `y` are its centre. */
export type Box = Point & { width: number; height: number };

export interface Layout {
  width: number;
  height: number;
  boxes: (Box & { key: string })[];
  shapes: (Shape & Box & { shown: string[] })[];
  links: (Link & Box & { shown: string[]; points: Point[] })[];
}

export const LINE = 15;
/** Room beside a name for the sign of its kind. */
export const SIGN = 24;
const LONGEST = 30;

/**
 * Estimates the width of a line. A Worker has no fonts to measure with, so the estimate errs on the
 * wide side.
 */
export function widthOf(line: string, size: number): number {
  const ems = [...line].map((letter) =>
    letter >= "\u2e80" ? 1.05 : /[A-Zmw@%]/.test(letter) ? 0.82 : 0.59,
  );
  return Math.ceil(size * ems.reduce((sum, em) => sum + em, 0));
}

function wrapped(words: string, most: number): string[] {
  const line = new RegExp(String.raw`\S.{0,${LONGEST - 1}}(?=\s|$)|\S{${LONGEST}}`, "gu");
  const lines = oneLine(clipped(words, 4 * LONGEST)).match(line) ?? [];
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1]}…`] : lines;
}

function measured({ kind, lines: [name = "", ...rest] }: Shape): NodeLabel {
  if (kind === "start" || kind === "end") return { shown: [name], width: 60, height: 26 };
  const shown = [
    clipped(kind === "join" && !name.startsWith("end of") ? `join: ${name}` : name, LONGEST + 6),
    ...rest.flatMap((line) => wrapped(line, 2)),
  ];
  const widest = Math.max(...shown.map((line, index) => widthOf(line, index ? 11 : 13.5)));
  return { shown, width: Math.max(84, widest + SIGN + 22), height: 19 + shown.length * LINE };
}

/** Gives each edge to the end its own end shape, which spares the drawing its longest lines. */
function withOwnEnds(part: Mark, index: number): Mark[] {
  if (part.mark !== "link" || part.to !== END)
    return part.mark === "shape" && part.key === END ? [] : [part];
  const key = END + index;
  return [
    { mark: "shape", key, kind: "end", lines: ["end"] },
    { ...part, to: key },
  ];
}

function loop(board: Board, node: string, label: string): NodeLabel {
  const [own, turn] = [board.node(node), board.node(label)];
  const side = (sign: number): Point[] => [
    {
      x: own.x + sign * 10 + Math.sign(turn.x - own.x) * (own.width / 2 - 24),
      y: own.y + own.height / 2,
    },
    { x: turn.x + sign * 26, y: turn.y },
  ];
  return { ...turn, points: [...side(-1), ...side(1).reverse()] };
}

/** Dagre keeps ids as keys of plain objects, so it is given none that a user chose. */
const id = (key: string): string => `n:${key}`;
const boxId = (key: string): string => id(`${key}#box`);

function boardOf(marks: Mark[], links: Link[]): Board {
  const board = new Board({ compound: true, multigraph: true });
  board.setGraph({ nodesep: 22, edgesep: 12, ranksep: 22, marginx: 16, marginy: 16 });
  for (const part of marks) {
    if (part.mark === "link" || part.mark === "close") continue;
    const own = part.mark === "shape" ? id(part.key) : boxId(part.key);
    board.setNode(own, part.mark === "shape" ? measured(part) : {});
    if (part.under !== undefined) board.setParent(own, boxId(part.under));
  }
  for (const [index, { from, to, words }] of links.entries()) {
    const shown = wrapped(words, 3);
    const width = Math.max(28, ...shown.map((line) => widthOf(line, 11) + 6));
    // The label has one more line, for the edge's count.
    const label = { shown, width, height: (shown.length + 1) * LINE, labelpos: "c" };
    if (from !== to) {
      board.setEdge(id(from), id(to), label, `e${index}`);
      continue;
    }
    // Dagre gives a loop no usable line, so it goes by way of a node that is its label.
    board.setNode(`e${index}`, label);
    const box = board.parent(id(from));
    if (box) board.setParent(`e${index}`, box);
    board.setEdge(id(from), `e${index}`, {}).setEdge(`e${index}`, id(from), {});
  }
  return board;
}

function laidOut(graph: Graph): Layout | string {
  const marks = [...figure(graph)].flatMap(withOwnEnds);
  const shapes = marks.filter((part) => part.mark === "shape");
  const links = marks.filter((part) => part.mark === "link");
  const nodes = graph.everyNode().length;
  if (nodes > limits.drawnNodes || links.length > limits.drawnEdges)
    return `This graph is too large to lay out: it has ${nodes} nodes and ${links.length} edges, and the console draws up to ${limits.drawnNodes} and ${limits.drawnEdges}.`;

  const board = boardOf(marks, links);
  try {
    layout(board);
  } catch (error) {
    console.warn({ event: "layout_failed", graph: graph.document.id, error: messageOf(error) });
    return "The layout library could not place this graph.";
  }
  const { width, height } = board.graph();
  return {
    ...{ width: Math.ceil(width), height: Math.ceil(height) },
    boxes: marks.flatMap((part) =>
      part.mark === "open" ? { ...board.node(boxId(part.key)), key: part.key } : [],
    ),
    shapes: shapes.map((shape) => ({ ...board.node(id(shape.key)), ...shape })),
    links: links.map((link, index) => ({
      ...(link.from === link.to
        ? loop(board, id(link.from), `e${index}`)
        : board.edge(id(link.from), id(link.to), `e${index}`)),
      ...link,
    })),
  };
}

/** Returns the layout, or says why there is none. A version never changes, so an isolate lays it out once. */
export const layoutOf = memoizeWeakly(laidOut);
