// Cancelling or retrying all that a filter finds. The page that asks is the dry run.
import { html } from "hono/html";
import { EdgeweaveError } from "../../errors.ts";
import { sha256 } from "../../graph/json.ts";
import type { BulkItem } from "../../http/client.ts";
import type { Html } from "../../http/link/controls.ts";
import { text } from "../../http/link/values.ts";
import { limits } from "../../limits.ts";
import { capitalised } from "../../text.ts";
import { anchor, badge, button, callout, crumbs, pairs, table } from "../parts/blocks.ts";
import { type Dialog, dialog } from "../parts/dialog.ts";
import { counted } from "../parts/words.ts";
import type { Endpoints, Visitor } from "../visitor.ts";
import { filterOf } from "./threads.ts";

const warnings = {
  cancel:
    "This cannot be taken back. Each thread stops, its open requests close, and those of its effects that have an undo are undone.",
  retry: "Each thread goes on from where it failed, and its effects from there on are real.",
};

const markOf = ({ id }: BulkItem): string => sha256(id).slice(0, 12);

const listing = (visitor: Visitor, items: BulkItem[]): Html =>
  html`<div class="boxed" tabindex="0" role="region" aria-label="Threads">${table(items, {
    Thread: ({ id }) => html`<a class="id" href="${visitor.to(["threads", id])}">${text(id)}</a>`,
    Status: ({ status, error }) => [badge(status), error && html` ${text(error.message)}`],
  })}</div>`;

async function describe(visitor: Visitor, type: keyof typeof warnings): Promise<Dialog> {
  const filter = filterOf(visitor);
  const request = { ...filter, after: visitor.query.after, limit: limits.bulkItems };
  const { items, next } = await visitor.client.bulk(type, { ...request, dryRun: true });
  const back = visitor.to(["threads"], filter);
  const path = crumbs(anchor(back, "Threads"));
  const deed = `${capitalised(type)} ${counted(items.length, "thread")}`;
  return {
    ...{ section: "threads", path, back, grave: type === "cancel" },
    title: items[0] ? `${deed}?` : `There is nothing to ${type}`,
    about: html`<p>This is a dry run: nothing has changed yet.</p>${pairs(filter)}
${items[0] && [listing(visitor, items), callout("warn", warnings[type])]}
${next && html`<p>More threads fit the filter. These are the newest ${items.length}, and the rest come next.</p>`}`,
    carried: { seen: items.map(markOf).join() },
    confirm: items.length > 0 && deed,
    async act(_, form) {
      const seen = new Set(form.get("seen")?.split(","));
      const limit = items.filter((item) => seen.has(markOf(item))).length;
      if (limit === 0 || !items.slice(0, limit).every((item) => seen.has(markOf(item))))
        throw new EdgeweaveError("status_changed", "The list has changed. This is the new one.");
      const done = await visitor.client.bulk(type, { ...request, limit });
      const refused = done.items.filter(({ error }) => error).length;
      const title = `${counted(done.items.length - refused, "thread")} ${type === "cancel" ? "cancelled" : "retried"}`;
      const body = html`<div class="narrow">${path}<section class="card padded dialog"><h1>${title}</h1>
${refused > 0 && callout("warn", `Nothing was done to ${counted(refused, "thread")}. The list says why.`)}${listing(visitor, done.items)}
<div class="buttons">${done.next && button(visitor.here({ after: done.next }), "Go on with the rest…", "main")}${button(back, "Back to the threads")}</div></section></div>`;
      return { title, section: "threads", body };
    },
  };
}

export const bulkEndpoints: Endpoints = {
  "/bulk/cancel": dialog(["POST /bulk/cancel"], (visitor) => describe(visitor, "cancel")),
  "/bulk/retry": dialog(["POST /bulk/retry"], (visitor) => describe(visitor, "retry")),
};
