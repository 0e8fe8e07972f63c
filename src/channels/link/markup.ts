// Values as HTML, in which whatever a user wrote is only ever text.
import { html } from "hono/html";
import { isObject, type Json } from "../../base/json.ts";
import { visible } from "../../base/text.ts";
import { asText } from "../../graph/values.ts";

export type Html = ReturnType<typeof html>;

export const text = (value: Json): Html => html`<bdi>${visible(asText(value))}</bdi>`;

export function tree(value: Json): Html {
  if (Array.isArray(value) && value.length > 0)
    return html`<ol>${value.map((item) => html`<li>${tree(item)}</li>`)}</ol>`;
  const entries = isObject(value) ? Object.entries(value) : [];
  if (entries.length === 0) return text(value === "" ? '""' : value);
  return html`<dl>${entries.map(([key, part]) => html`<div><dt>${text(key)}</dt><dd>${tree(part)}</dd></div>`)}</dl>`;
}

/** Those with no value are left out. */
export const hidden = (values: Record<string, string | undefined>): Html =>
  html`${Object.entries(values).map(
    ([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}">`,
  )}`;

export const option = (value: string, words: string, chosen?: string | null): Html =>
  html`<option value="${value}" ${value === chosen && "selected"}>${visible(words)}</option>`;
