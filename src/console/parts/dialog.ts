// A page that says what is about to happen, asks for what it needs, and acts only on its own POST.
import { html } from "hono/html";
import { FilledForm } from "../../channels/filled-form.ts";
import { partOf } from "../../channels/form.ts";
import { EdgeweaveError } from "../../errors.ts";
import type { Json, JsonObject } from "../../graph/json.ts";
import type { Schema } from "../../graph/schema/json-schema.ts";
import { type Html, partHtml } from "../../http/link/controls.ts";
import { spareOf } from "../../http/link/question.ts";
import type { Endpoint, Right, Screen, Visitor } from "../visitor.ts";
import { button, type Content, hidden } from "./blocks.ts";

export interface DialogField {
  schema: Schema;
  value?: Json;
  optional?: boolean;
}

export interface Dialog {
  title: string;
  section: Screen["section"];
  path: Html;
  about: Content;
  fields?: Record<string, DialogField>;
  /** Sent back as it was on the page that the person saw. */
  carried?: Record<string, string>;
  /** With none, there is nothing to confirm. */
  confirm: string | false;
  grave?: boolean;
  back: string;
  /** Gives the address to go on to, or a page of its own. */
  act(values: JsonObject, form: URLSearchParams): Promise<string | Screen>;
}

async function answer(visitor: Visitor, dialog: Dialog): Promise<Screen | Response> {
  const { title, section, confirm } = dialog;
  const { form } = visitor;
  const spare = spareOf(form ?? new URLSearchParams());
  const parts = Object.entries(dialog.fields ?? {}).map(([key, { schema, value, optional }]) => {
    const hint = optional ? "Optional." : "";
    const place = { name: `edit.${key}`, key, label: key, hint, value, required: !optional };
    return partOf(place, schema, spare);
  });
  const filled = new FilledForm(parts, (name) => form?.get(name) ?? null);
  let refusal: EdgeweaveError | undefined;
  if (form && !form.has("more")) {
    try {
      const next = await dialog.act(filled.values(), form);
      return typeof next === "string" ? visitor.redirect(next) : next;
    } catch (error) {
      if (!(error instanceof EdgeweaveError)) throw error;
      refusal = error;
    }
  }
  const blamed = refusal && filled.blame(refusal);
  // The disabled first button keeps Enter in a field from confirming.
  const body = html`<div class="narrow">${dialog.path}<section class="card padded dialog">
<h1>${title}</h1>
${refusal && html`<p class="callout bad" role="alert">Nothing was done. ${blamed ? "Check the marked field." : refusal.message}</p>`}
${dialog.about}
<form method="post" action="${visitor.here()}"><button type="submit" disabled hidden></button>
${visitor.csrfField}${hidden({ ...dialog.carried, spare: String(spare) })}
${confirm && parts.map((part) => partHtml(part, { form, blamed }))}
<div class="buttons">${confirm && html`<button class="${dialog.grave ? "grave" : "main"}">${confirm}</button>`}${button(dialog.back, "Go back")}</div>
</form></section></div>`;
  return { title, section, body, status: refusal?.status };
}

export const dialog = (
  rights: Right[],
  describe: (visitor: Visitor) => Promise<Dialog>,
): Endpoint => ({
  rights,
  posts: true,
  run: async (visitor) => answer(visitor, await describe(visitor)),
});
