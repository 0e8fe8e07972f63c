import { html } from "hono/html";
import type { Json } from "../../graph/json.ts";
import type { Html } from "../../http/link/markup.ts";
import type { Visitor } from "../visitor.ts";
import { type Content, valueHtml } from "./blocks.ts";

/** A value before and after. A side that had none is left out. */
export function beforeAndAfter(
  visitor: Visitor,
  before: Json | undefined,
  after: Json | undefined,
): Html {
  const side = (look: string, name: string, json: Json | undefined): Content =>
    json !== undefined &&
    html`<div class="${look}"><span>${name}</span><div>${valueHtml(visitor, json)}</div></div>`;
  return html`<div class="change">${side("before", "Before", before)}${side("after", "After", after)}</div>`;
}
