// A form's parts as HTML.
import { html } from "hono/html";
import type { ErrorBody } from "../../base/errors.ts";
import { visible } from "../../base/text.ts";
import { type Control, choiceInWords, isGroup, type Part, withNewlines } from "../form.ts";
import { type Html, hidden, option } from "./markup.ts";

/** Of a form that is shown again: what was typed, why it was refused, and the control at fault. */
export interface FormState {
  refusal?: ErrorBody;
  form?: URLSearchParams;
  blamed?: { name: string; message: string };
  /** Of the ids, where a page has several forms. */
  prefix?: string;
}

function input(control: Control, text: string, common: Html): Html {
  switch (control.kind) {
    case "text":
    case "date":
      return html`<input ${common} type="${control.kind}" autocomplete="off" value="${text}">`;
    case "number":
    case "integer": {
      // A phone's number pad has no minus key.
      const keys = typeof control.value === "number" && control.value >= 0 ? "decimal" : "text";
      return html`<input ${common} inputmode="${keys}" autocomplete="off" value="${text}">`;
    }
    case "choice": {
      const options = control.choices.map((choice) =>
        option(JSON.stringify(choice), choiceInWords(choice), text),
      );
      // Even a required choice can be emptied, since that is how the row that it is in is removed.
      return html`<select ${common}><option value="">Not set</option>${options}</select>`;
    }
    case "long":
    case "lines":
    case "json": {
      const verbatim =
        control.kind === "json" && html`class="code" spellcheck="false" autocapitalize="off"`;
      const rows = Math.min(
        12,
        Math.max(2, withNewlines(text).split("\n").length + Math.floor(text.length / 50)),
      );
      // A line break straight after the tag is dropped by the parser, so one is put there to be dropped.
      return html`<textarea ${common} ${verbatim} rows="${rows}">\n${text}</textarea>`;
    }
  }
}

function partHtml(part: Part, state: FormState): Html {
  const [name, label, hint] = [part.name, visible(part.label), visible(part.hint)];
  if (isGroup(part)) {
    const more =
      part.kind === "rows" &&
      html`<button class="more" name="more" value="rows">More rows</button>`;
    return html`<fieldset><legend>${label}</legend>${hint && html`<p class="hint">${hint}</p>`}${part.parts.map((inner) => partHtml(inner, state))}${more}</fieldset>`;
  }
  const problem = state.blamed?.name === name ? visible(state.blamed.message) : undefined;
  const id = (state.prefix ?? "") + name;
  const common = html`id="${id}" name="${name}" aria-describedby="${id}.hint" ${problem && html`aria-invalid="true" autofocus`}`;
  return html`<div class="field">
  <label for="${id}">${label}</label>
  ${input(part, state.form?.get(name) ?? part.shown, common)}
  <p id="${id}.hint" class="${problem ? "problem" : "hint"}">${problem ?? hint}</p>
</div>`;
}

/** The disabled first button keeps Enter in a field from sending the form. */
export const partsHtml = (parts: Part[], spare: number, state: FormState): Html =>
  html`<button type="submit" disabled hidden></button>${hidden({ spare: String(spare) })}
${parts.map((part) => partHtml(part, state))}`;

/** `result` says what the refusal means, such as "Nothing was done." */
export const problemHtml = (result: string, { refusal, blamed }: FormState): Html =>
  html`${refusal && html`<p class="problem" role="alert">${result} ${blamed ? "Check the marked field." : visible(refusal.message)}</p>`}`;
