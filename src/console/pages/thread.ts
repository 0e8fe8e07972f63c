// One thread: its timeline, its state, and the events that keep both fresh.
import { html } from "hono/html";
import { invokerOf } from "../../cloudflare/thread/object.ts";
import { withoutRouting } from "../../history/telling.ts";
import { pageHeaders } from "../../http/link/pages.ts";
import { liveEvents } from "../../http/live-events.ts";
import { checked, pageRequest } from "../../operations/requests.ts";
import { button, card, empty, link, padded, value } from "../parts/blocks.ts";
import { threadView } from "../parts/thread-frame.ts";
import { timeline } from "../parts/timeline.ts";
import { counted, number } from "../parts/words.ts";
import type { Pages, View, Visit } from "../visit.ts";

export const PAGE_STEPS = 50;

async function steps(visit: Visit): Promise<View> {
  const handle = visit.client.thread(visit.param("id"));
  const thread = await handle.read();
  const latest = Math.max(0, thread.steps - PAGE_STEPS);
  const asked = checked(pageRequest, { after: visit.query.after ?? latest }).after;
  const after = asked < thread.steps ? asked : latest;
  const { items } = await handle.steps({ after, limit: PAGE_STEPS });
  const last = after + items.length;
  const pages = html`<nav class="actions" aria-label="Pages">${
    after > 0 && [
      button(visit.here({ after: 0 }), "First"),
      button(visit.here({ after: Math.max(0, after - PAGE_STEPS) }), "Earlier"),
    ]
  }${
    last < thread.steps && [
      button(visit.here({ after: last }), "Later"),
      button(visit.here({ after: null }), "Latest"),
    ]
  }</nav>`;
  const shown = visit.query.routing ? items : withoutRouting(items);
  const leftOut =
    shown.length < items.length &&
    html` Left out: ${counted(items.length - shown.length, "step")} of an agent's routing. ${link(visit.here({ routing: "shown" }), "Show every step")}`;
  const body = items[0]
    ? card(
        `Steps ${number(after + 1)} to ${number(last)} of ${number(Math.max(last, thread.steps))}`,
        html`${timeline(visit, thread.id, shown)}<p class="hint foot">Open a step for what it changed, and why it went where it did. Bars keep order and overlap, with long waits shortened.${leftOut}</p>`,
        pages,
      )
    : card("Steps", empty("No step has finished yet", "Each appears here as it ends."));
  return threadView(visit, thread, { tab: "", body, steps: items });
}

async function state(visit: Visit): Promise<View> {
  const thread = await visit.client.thread(visit.param("id")).read();
  const fields = Object.entries(thread.state).map(
    ([name, held]) => html`<div><dt>${name}</dt><dd>${value(visit, held)}</dd></div>`,
  );
  const body = card(
    "The state now",
    fields[0]
      ? padded(html`<dl>${fields}</dl>`)
      : empty("The state is empty", "No field has a value yet."),
  );
  return threadView(visit, thread, { tab: "state", body });
}

async function events(visit: Visit): Promise<Response> {
  const { env, req } = visit.context;
  const { id } = visit.client.thread(visit.param("id"));
  const from = req.header("last-event-id") ?? visit.query.after ?? "0";
  const stream = await liveEvents(invokerOf(env), id, from);
  // Compression would hold events back.
  const headers = { "content-type": "text/event-stream", "content-encoding": "identity" };
  return new Response(stream, {
    status: stream ? 200 : 204,
    headers: { ...pageHeaders, ...headers },
  });
}

export const threadPages: Pages = {
  "/threads/:id": { rights: ["GET /threads/:id", "GET /threads/:id/steps"], run: steps },
  "/threads/:id/state": { rights: ["GET /threads/:id"], run: state },
  "/threads/:id/events": { rights: ["GET /threads/:id/events"], run: events },
};
