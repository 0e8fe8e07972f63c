// The list of threads, with those that need someone at the top.
import { html } from "hono/html";
import type { Status } from "../../core/status.ts";
import type { Html } from "../../http/link/controls.ts";
import { text } from "../../http/link/values.ts";
import { capitalised, clipped, short } from "../../text.ts";
import type { ThreadItem } from "../../views/summary.ts";
import {
  anchor,
  button,
  type Content,
  card,
  empty,
  heading,
  hidden,
  live,
  pager,
  statusBadge,
  type Tab,
  table,
  tabs,
} from "../parts/blocks.ts";
import { number, timeHtml } from "../parts/words.ts";
import type { Endpoints, Screen, Visitor } from "../visitor.ts";

const [PAGE_THREADS, FIRST_TROUBLED] = [50, 5];
const TROUBLED = "held,failed";
const order: Status[] = [
  "held",
  "failed",
  "waiting",
  "running",
  "cancelling",
  "completed",
  "cancelled",
];

export type Filter = Partial<Record<"graph" | "version" | "status" | "since" | "until", string>>;

export function filterOf({ query }: Visitor): Filter {
  const { graph, version, status, since, until } = query;
  return { graph, version, status, since, until };
}

function whereHtml({ error, at, labels, parent }: ThreadItem): Content {
  const chips = Object.entries(labels).map(
    ([name, value]) => html` <span class="chip">${name}: ${text(value)}</span>`,
  );
  const place = error
    ? html`${error.node && html`<b>${error.node}</b>: `}${text(clipped(error.message, 140))}`
    : at.length > 0 && `at ${at.join(", ")}`;
  return [place, chips, parent !== undefined && html` <span class="chip">fork</span>`];
}

const threadTable = (visitor: Visitor, items: ThreadItem[]): Html =>
  table(items, {
    Thread: ({ id }) => html`<a class="id" href="${visitor.to(["threads", id])}">${text(id)}</a>`,
    Status: statusBadge,
    Graph: ({ graph, version }) =>
      html`<span class="whole">${anchor(visitor.to(["graphs", graph], { version }), graph)} <code class="hint">${version.slice(0, 7)}</code></span>`,
    Where: whereHtml,
    "Steps#": ({ steps }) => number(steps),
    "Started#": ({ startedAt }) => timeHtml(startedAt),
  });

function filters(visitor: Visitor, graphs: string[]): Html {
  const { graph, version, status, since, until } = filterOf(visitor);
  const options = [...new Set([...graphs, graph ?? []].flat())].map(
    (id) => html`<option ${id === graph && "selected"}>${id}</option>`,
  );
  const date = (name: string, given = ""): Html =>
    html`<input name="${name}" type="${given.includes("T") ? "text" : "date"}" value="${given}">`;
  return html`<form class="filters" action="${visitor.to(["threads"])}">${hidden({ status })}
<label>Graph <select name="graph"><option value="">Any</option>${options}</select></label>
${version && html`<label>Version <select name="version"><option value="${version}">${short(version)}</option><option value="">Any</option></select></label>`}
<label>From (UTC) ${date("since", since)}</label><label>Before ${date("until", until)}</label>
<button>Filter</button></form>`;
}

/** A bulk request needs a filter, so that it never means every thread by accident. */
function bulkButtons(visitor: Visitor, filter: Filter, items: ThreadItem[]): Content {
  const has = (...wanted: Status[]): boolean => items.some(({ status }) => wanted.includes(status));
  return (
    visitor.can("POST /bulk/cancel") &&
    (filter.graph ?? filter.version ?? filter.status) &&
    html`<div class="actions">${has("failed") && button(visitor.to(["bulk", "retry"], filter), "Retry the failed…")}${has("running", "waiting", "held") && button(visitor.to(["bulk", "cancel"], filter), "Cancel the unfinished…")}</div>`
  );
}

async function threads(visitor: Visitor): Promise<Screen | Response> {
  const { client, query } = visitor;
  if (query.id) return visitor.redirect(visitor.to(["threads", query.id.trim()]));
  const filter = filterOf(visitor);
  const { graph, version, status, since, until } = filter;
  const [page, troubled, graphs, { unfinished }] = await Promise.all([
    client.threads({ ...filter, after: query.after, limit: PAGE_THREADS }),
    status || query.after
      ? undefined
      : client.threads({ ...filter, status: TROUBLED, limit: FIRST_TROUBLED }),
    client.graphs(),
    client.metrics({ graph, version }),
  ]);
  const tab = (one: Status): Tab | false => {
    const rows = unfinished.filter((row) => row.status === one);
    // The counts know nothing of dates.
    const count = since || until ? 0 : rows.reduce((sum, row) => sum + row.threads, 0);
    const words = html`${capitalised(one)}${count > 0 && html` <span class="count ${one}">${number(count)}</span>`}`;
    return (
      (one !== "cancelling" || rows.length > 0 || one === status) && [
        visitor.here({ status: one, after: null }),
        words,
        one === status,
      ]
    );
  };
  const nothing = Object.values(filter).some(Boolean)
    ? empty("No thread fits this filter", anchor(visitor.to(["threads"]), "Show all threads"))
    : empty(
        "No thread has started yet",
        html`Start one from a ${anchor(visitor.to(["graphs"]), "graph's")} page, or with <code>edgeweave start</code>.`,
      );
  const attention =
    troubled?.items[0] &&
    card(
      "Held and failed",
      threadTable(visitor, troubled.items),
      button(visitor.here({ status: TROUBLED }), troubled.next ? "See all" : "See only these"),
    );
  const list = card(
    status ? `${capitalised(status.replaceAll(",", " and "))} threads` : "All threads",
    page.items[0] ? threadTable(visitor, page.items) : nothing,
    bulkButtons(visitor, filter, page.items),
  );
  const finder = html`<form class="filters" action="${visitor.to(["threads"])}"><label>Thread's id <input name="id" required autocapitalize="off"></label><button>Open</button></form>`;
  const all: Tab = [visitor.here({ status: null, after: null }), "All", !status];
  const ids = graphs.map(({ id }) => id);
  const body = html`${heading("Threads")}<div class="toolbar">${filters(visitor, ids)}${finder}</div>
${live("threads", [tabs("Status", [all, ...order.map(tab)]), attention, list, pager(visitor, page.next)])}`;
  return { title: "Threads", section: "threads", body, live: query.after ? undefined : "poll" };
}

export const threadsEndpoints: Endpoints = {
  "/threads": { rights: ["GET /threads", "GET /graphs", "GET /metrics"], run: threads },
};
