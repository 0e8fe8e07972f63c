// The pages behind a link. They have no script, and whatever a user wrote is only ever text.
import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { formOf } from "../../channels/form.ts";
import { callToAction, personOf } from "../../channels/wording.ts";
import type { EdgeweaveError } from "../../errors.ts";
import { capitalised, visible } from "../../text.ts";
import type { ApprovalView } from "../../views/approval.ts";
import type { Html } from "./controls.ts";
import { type Again, controlsHtml, payloadHtml, refusalHtml, termsHtml } from "./question.ts";
import { style } from "./style.ts";
import { text, tree } from "./values.ts";

/** How a content security policy allows one inline style or script. */
export const sourceOf = (inline: string): string =>
  `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;

export const pageHeaders = {
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "content-security-policy": `default-src 'none'; style-src ${sourceOf(style)}; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'`,
};

export const page = (title: string, body: Html): Html => html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${visible(title)}</title>
<style>${raw(style)}</style>
</head>
<body><main>${body}</main></body>
</html>`;

export function questionPage(
  request: ApprovalView,
  to: string,
  spare: number,
  again: Again = {},
): Html {
  const { title, graph, needsAccess } = request;
  return page(
    title,
    html`<p class="kicker">${callToAction(request)}</p>
<h1>${text(title)}</h1>
${termsHtml(request)}
${refusalHtml(request, again)}
${payloadHtml(request)}
<form method="post">
${controlsHtml(request, spare, again)}
</form>
<footer>Asked of ${personOf(to)} by ${graph}. ${!needsAccess && "Anyone who has this link can answer in your name."}</footer>`,
  );
}

/** `late`: the person has just sent an answer that did not count. */
export function outcomePage(request: ApprovalView, late = false): Html {
  const { outcome, title, approvedBy, decidedBy, comment, need } = request;
  const heading = outcome
    ? capitalised(`${late ? "already " : ""}${outcome}`)
    : "Your approval is recorded";
  const values = formOf(request).flatMap(({ label }, index) => {
    const value = request.fields[index]?.value;
    return value === undefined ? [] : [[label, value]];
  });
  return page(
    heading,
    html`<h1 class="${outcome}">${heading}</h1>
<p>${text(title)}</p>
<p>${outcome ? `${outcome === "answered" ? "Answered" : "Decided"} by ${decidedBy.map(personOf).join(", ")}.` : `Approvals so far: ${approvedBy.length} of the ${need} needed.`}
${late && "What you just sent changed nothing."}</p>
${outcome !== "rejected" && values.length > 0 && html`<div class="payload">${tree(Object.fromEntries(values))}</div>`}
${comment && html`<h2>Comment</h2><p>${text(comment)}</p>`}
<footer>You can close this page.</footer>`,
  );
}

export function refusalPage({ code, status, message }: EdgeweaveError): Html {
  const unknown =
    code !== "wrong_identity" && (status === 403 || status === 404)
      ? "This link is not valid"
      : "That did not work";
  const heading = code === "approval_closed" ? "This request is closed" : unknown;
  return page(
    heading,
    html`<h1>${heading}</h1><p>${message}</p>${code === "approval_closed" && html`<p>This link has expired, and there is nothing more for you to do.</p>`}`,
  );
}
