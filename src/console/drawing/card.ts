import { html } from "hono/html";
import type { Html } from "../../channels/link/markup.ts";
import type { Graph } from "../../graph/graph.ts";
import { card, empty } from "../parts/blocks.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { type Marking, svg } from "./svg.ts";

/** A drawing wider than this cannot be read once it is scaled to fit. */
const WIDE = 1150;

const zooms = { whole: "Whole", width: "Fit width", actual: "Actual size" };

/** A graph's drawing in a card, or why there is none. */
export function drawingCard(graph: Graph, title: string, mark: (layout: Layout) => Marking): Html {
  const layout = layoutOf(graph);
  if (typeof layout === "string")
    return card(
      title,
      empty(
        "No drawing",
        html`${layout} Everything else on this page works, and <code>edgeweave draw</code> gives it as Mermaid.`,
      ),
    );
  const first = layout.width > WIDE ? "actual" : "width";
  const choices = Object.entries(zooms).map(
    ([zoom, words]) =>
      html`<label><input type="radio" name="zoom" value="${zoom}" ${zoom === first && "checked"}>${words}</label>`,
  );
  return card(
    title,
    html`<div id="drawing" class="canvas" data-live tabindex="0" role="region" aria-label="The drawing">${svg(layout, mark(layout))}</div>`,
    html`<div class="zoom" role="radiogroup" aria-label="Size">${choices}</div>`,
  );
}
