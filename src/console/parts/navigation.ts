// The ways from one page to another.
import { html } from "hono/html";
import { capitalised } from "../../base/text.ts";
import { type Html, text } from "../../channels/link/markup.ts";
import type { Query, Visitor } from "../visitor.ts";
import type { Content } from "./blocks.ts";

export const anchor = (address: string, words: Content): Html =>
  html`<a href="${address}">${words}</a>`;

export const button = (address: string, words: string, look = ""): Html =>
  html`<a class="button ${look}" href="${address}">${words}</a>`;

export const threadAnchor = (visitor: Visitor, id: string): Html =>
  html`<a class="id" href="${visitor.to(["threads", id])}">${text(id)}</a>`;

/** A form that only changes the address. */
export const filters = (address: string, fields: Content, words: string): Html =>
  html`<form class="filters" action="${address}">${fields}<button>${words}</button></form>`;

export const select = (label: string, name: string, options: Content): Html =>
  html`<label>${label} <select name="${name}">${options}</select></label>`;

/** Shows breadcrumbs: a section, and the thread or graph in it. */
export function crumbs(visitor: Visitor, [section, id]: [string, string?], query?: Query): Html {
  return html`<nav class="crumbs" aria-label="Path">${anchor(visitor.to([section], query), capitalised(section))}${id && anchor(visitor.to([section, id]), text(id))}</nav>`;
}

export type Tab = [address: string, words: Content, current: boolean];

export const tabs = (name: string, items: (Tab | false)[]): Html =>
  html`<nav class="tabs" aria-label="${name}">${items.map(
    (item) =>
      item && html`<a href="${item[0]}" ${item[2] && html`aria-current="page"`}>${item[1]}</a>`,
  )}</nav>`;

/** Tabs for the pages under one path. The page at the path itself is named by `""`. */
export const subpages = (
  visitor: Visitor,
  path: string[],
  names: Record<string, string>,
  current: string,
): Html =>
  tabs(
    "Views",
    Object.entries(names).map(([name, words]) => [
      visitor.to(name ? [...path, name] : path),
      words,
      name === current,
    ]),
  );

/** Shows the links between the pages of a list that uses cursors. */
export const pager = (visitor: Visitor, next: string | null): Content =>
  (next || visitor.query.after) &&
  html`<nav class="pager" aria-label="Pages">${visitor.query.after && button(visitor.here({ after: null }), "First page")}${next && button(visitor.here({ after: next }), "Next page")}</nav>`;
