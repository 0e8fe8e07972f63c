import { expect, test } from "vitest";
import { layoutOf } from "../../src/console/drawing/layout.ts";
import { svg } from "../../src/console/drawing/svg.ts";
import { Traffic } from "../../src/console/drawing/traffic.ts";
import { documentSchema } from "../../src/graph/document.ts";
import { Graph } from "../../src/graph/graph.ts";
import { graphFrom, tapes } from "../support/generate.ts";
import { forAll } from "../support/property.ts";
import { looping, nested } from "./documents.ts";

const laidOut = (document) => layoutOf(new Graph(documentSchema.parse(document)));
const holds = (outer, inner) =>
  Math.abs(outer.x - inner.x) <= (outer.width - (inner.width ?? 0)) / 2 + 0.01 &&
  Math.abs(outer.y - inner.y) <= (outer.height - (inner.height ?? 0)) / 2 + 0.01;

test("a box holds the nodes of its lanes and subgraphs, and no other", () => {
  const { boxes, shapes } = laidOut(nested("nested"));
  const inside = boxes.map((box) => [
    box.key,
    shapes.filter((shape) => holds(box, shape)).map(({ key }) => key),
  ]);
  expect(Object.fromEntries(inside)).toEqual({
    each: ["inner", "inner/first", "inner/second", "inner#join"],
    inner: ["inner/first", "inner/second"],
  });
});

test("an edge from a node to itself leaves it, and comes back at another place", () => {
  const { links, shapes } = laidOut(looping("loop", 3));
  const { points } = links.find(({ from, to }) => from === to);
  const node = shapes.find(({ key }) => key === "count");
  expect(points.map((point) => holds(node, point))).toEqual([true, false, false, true]);
  expect(points[0]).not.toEqual(points[3]);
});

test("any graph is laid out, with each shape and line on the page and no two shapes in one place", () =>
  forAll(25, [tapes], async (tape) => {
    const { width, height, shapes, links } = laidOut(graphFrom(tape));
    const page = { x: width / 2, y: height / 2, width, height };
    const points = links.flatMap((link) => link.points);
    expect([...shapes, ...points].filter((part) => !holds(page, part))).toEqual([]);
    for (const { x, y } of shapes)
      expect(shapes.filter((other) => holds(other, { x, y }))).toHaveLength(1);
  }));

test("a kind of node that the console does not know is drawn as a node, and takes no style by its name", () => {
  const layout = laidOut(looping("loop", 3));
  layout.shapes.find(({ key }) => key === "count").kind = "card";
  const marking = { traffic: new Traffic(layout, [], 0), addressOf: (label) => `/${label}` };
  const [, look, inside] =
    /<a class="([^"]*)" data-node="count"(.*?)<\/a>/s.exec(svg(layout, marking)) ?? [];
  expect(inside).toMatch(/href="\/count".*<title>card: count.*class="sign"[^>]* d="M/s);
  expect(look).not.toContain("card");
});
