// The small pieces that pages are made of.
import { html } from "hono/html";
import type { Failure } from "../../core/visit.ts";
import type { Json } from "../../graph/json.ts";
import { ownMessage } from "../../history/telling.ts";
import { type Html, text, tree } from "../../http/link/markup.ts";
import { limits } from "../../limits.ts";
import { clipped } from "../../text.ts";
import type { ThreadView } from "../../views/thread.ts";
import type { Visitor } from "../visitor.ts";
import { number } from "./words.ts";

export type Content = Html | string | number | false | null | undefined | Content[];
export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

const wordsByTone: [Tone, string[]][] = [
  ["good", ["completed", "passed", "approved", "answered", "met", "received", "elapsed"]],
  ["bad", ["failed", "error", "undo_failed"]],
  ["warn", ["held", "rejected", "vetoed", "unmet", "expired", "exhausted"]],
  ["busy", ["running", "waiting", "cancelling"]],
];

/** Of a status or an exit. */
export const toneOf = (word: string): Tone =>
  wordsByTone.find(([, words]) => words.includes(word))?.[0] ?? "plain";

export const badge = (word: string, tone = toneOf(word)): Html =>
  html`<span class="badge ${tone}">${word}</span>`;

export const statusBadge = ({ status, verdict }: Pick<ThreadView, "status" | "verdict">): Html =>
  verdict === "rejected" ? badge("completed, rejected", "warn") : badge(status);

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

export const heading = (title: Content, beside?: Content, actions?: Content): Html =>
  html`<div class="heading"><h1>${title}</h1>${beside}<div class="actions">${actions}</div></div>`;

export const crumbs = (...anchors: Html[]): Html =>
  html`<nav class="crumbs" aria-label="Path">${anchors}</nav>`;

export const card = (title: Content, body: Content, aside?: Content): Html =>
  html`<section class="card"><header><h2>${title}</h2>${aside}</header>${body}</section>`;

/** A card that is the whole page. */
export const sheet = (title: string, body: Content, look = ""): Html =>
  html`<section class="card sheet ${look}"><h1>${title}</h1>${body}</section>`;

export const padded = (body: Content): Html => html`<div class="padded">${body}</div>`;

export const empty = (title: string, help: Content): Html =>
  html`<div class="empty"><strong>${title}</strong><p>${help}</p></div>`;

export const callout = (tone: Tone, body: Content, action?: Content): Html =>
  html`<div class="callout ${tone}"><div>${body}</div>${action}</div>`;

/** The script replaces what is inside when the page has news. */
export const live = (id: string, body: Content): Html =>
  html`<div id="${id}" data-live>${body}</div>`;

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

/** Those with no value are left out. */
export const pairs = (entries: Record<string, Content>, look = "pairs"): Html =>
  html`<dl class="${look}">${Object.entries(entries).map(
    ([name, value]) => (value || value === 0) && html`<div><dt>${name}</dt><dd>${value}</dd></div>`,
  )}</dl>`;

/** A heading that ends in `#` is of numbers. On a phone each row is a block, with the headings inside. */
export function table<Item>(items: Item[], columns: Record<string, (item: Item) => Content>): Html {
  const heads = Object.entries(columns).map(([name, cell]) => ({
    name: name.replace(/#$/, ""),
    look: name.endsWith("#") ? "number" : "",
    cell,
  }));
  const row = (item: Item): Html =>
    html`<tr>${heads.map(({ name, look, cell }) => html`<td class="${look}" data-name="${name}">${cell(item)}</td>`)}</tr>`;
  return html`<table><thead><tr>${heads.map(({ name, look }) => html`<th scope="col" class="${look}">${name}</th>`)}</tr></thead><tbody>${items.map(row)}</tbody></table>`;
}

/** For a list that goes by cursors. */
export const pager = (visitor: Visitor, next: string | null): Content =>
  (next || visitor.query.after) &&
  html`<nav class="pager" aria-label="Pages">${visitor.query.after && button(visitor.here({ after: null }), "First page")}${next && button(visitor.here({ after: next }), "Next page")}</nav>`;

/** A long value is cut short, and says so, until the whole is asked for. */
export function valueHtml(visitor: Visitor, json: Json): Html {
  const written = JSON.stringify(json);
  if (written.length <= limits.shownLength) return tree(json);
  if (visitor.query.whole) return html`<pre>${text(JSON.stringify(json, null, 2))}</pre>`;
  return html`<pre>${text(clipped(written, 600))}</pre><p class="hint">Cut short, of ${number(written.length)} characters. ${anchor(visitor.here({ whole: 1 }), "Show all of it")}</p>`;
}

export const failureHtml = ({ code, node, message, cause }: Failure): Html =>
  html`<code>${text(code)}</code>${node && html` at <b>${node}</b>`}: ${text(ownMessage({ code, message, cause }))}${cause && html`<div class="cause">Because of ${failureHtml(cause)}</div>`}`;
