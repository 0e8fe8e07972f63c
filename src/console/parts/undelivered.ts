// The notices and outgoing webhooks that a thread could not deliver.

import { html } from "hono/html";
import { type Html, text } from "../../channels/link/markup.ts";
import type { Undelivered } from "../../views/thread.ts";
import { counted, timeHtml } from "./words.ts";

const notices: Record<string, string> = {
  ask: "The notice to",
  remind: "The reminder to",
  update: "The update of the notice to",
};

function messageHtml({ about, to, attempts, error, retryAt }: Undelivered): Html {
  const subject =
    to === "webhook"
      ? html`The webhook <code>${about}</code>`
      : html`${notices[about] ?? "The message to"} <b>${text(to)}</b>`;
  return html`<li>${subject}, after ${counted(attempts, "attempt")}: ${text(error.message)}${retryAt && html` It is tried again ${timeHtml(retryAt)}.`}</li>`;
}

/** Lists the first `most` of the messages. */
export const undeliveredHtml = (messages: Undelivered[], most = Infinity): Html =>
  html`${counted(messages.length, "message")} could not be delivered.<ul>${messages.slice(0, most).map(messageHtml)}${messages.length > most && html`<li>And ${messages.length - most} more.</li>`}</ul>`;
