// The list of threads, with those that need someone at the top.
import { html } from "hono/html";
import type { Status } from "../../core/status.ts";
import type { Html } from "../../http/link/controls.ts";
import { text } from "../../http/link/values.ts";
import { capitalised, clipped, short } from "../../text.ts";
import type { ThreadItem } from "../../views/summary.ts";
import {
  button,
  type Content,
  card,
  empty,
  heading,
  hidden,
  link,
  live,
  pager,
  statusBadge,
  type Tab,
  table,
  tabs,
} from "../parts/blocks.ts";
import { number, when } from "../parts/words.ts";
import type { Pages, View, Visit } from "../visit.ts";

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

export function filterOf({ query }: Visit): Filter {
  const { graph, version, status, since, until } = query;
  return { graph, version, status, since, until };
}

function whereabouts({ error, at, labels, parent }: ThreadItem): Content {
  const chips = Object.entries(labels).map(
    ([name, value]) => html` <span class="chip">${name}: ${text(value)}</span>`,
  );
  const place = error
    ? html`${error.node && html`<b>${error.node}</b>: `}${text(clipped(error.message, 140))}`
    : at.length > 0 && `at ${at.join(", ")}`;
  return [place, chips, parent !== undefined && html` <span class="chip">fork</span>`];
}

const threadTable = (visit: Visit, items: ThreadItem[]): Html =>
  table(items, {
    Thread: ({ id }) => html`<a class="id" href="${visit.to(["threads", id])}">${text(id)}</a>`,
    Status: statusBadge,
    Graph: ({ graph, version }) =>
      html`<span class="whole">${link(visit.to(["graphs", graph], { version }), graph)} <code class="hint">${version.slice(0, 7)}</code></span>`,
    Where: whereabouts,
    "Steps#": ({ steps }) => number(steps),
    "Started#": ({ startedAt }) => when(startedAt),
  });

function filters(visit: Visit, graphs: string[]): Html {
  const { graph, version, status, since, until } = filterOf(visit);
  const options = [...new Set([...graphs, graph ?? []].flat())].map(
    (id) => html`<option ${id === graph && "selected"}>${id}</option>`,
  );
  const date = (name: string, given = ""): Html =>
    html`<input name="${name}" type="${given.includes("T") ? "text" : "date"}" value="${given}">`;
  return html`<form class="filters" action="${visit.to(["threads"])}">${hidden({ status })}
<label>Graph <select name="graph"><option value="">Any</option>${options}</select></label>
${version && html`<label>Version <select name="version"><option value="${version}">${short(version)}</option><option value="">Any</option></select></label>`}
<label>From (UTC) ${date("since", since)}</label><label>Before ${date("until", until)}</label>
<button>Filter</button></form>`;
}

/** A bulk request needs a filter, so that it never means every thread by accident. */
function bulkButtons(visit: Visit, filter: Filter, items: ThreadItem[]): Content {
  const has = (...wanted: Status[]): boolean => items.some(({ status }) => wanted.includes(status));
  return (
    visit.can("POST /bulk/cancel") &&
    (filter.graph ?? filter.version ?? filter.status) &&
    html`<div class="actions">${has("failed") && button(visit.to(["bulk", "retry"], filter), "Retry the failed…")}${has("running", "waiting", "held") && button(visit.to(["bulk", "cancel"], filter), "Cancel the unfinished…")}</div>`
  );
}

async function threads(visit: Visit): Promise<View | Response> {
  const { client, query } = visit;
  if (query.id) return visit.redirect(visit.to(["threads", query.id.trim()]));
  const filter = filterOf(visit);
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
        visit.here({ status: one, after: null }),
        words,
        one === status,
      ]
    );
  };
  const nothing = Object.values(filter).some(Boolean)
    ? empty("No thread fits this filter", link(visit.to(["threads"]), "Show all threads"))
    : empty(
        "No thread has started yet",
        html`Start one from a ${link(visit.to(["graphs"]), "graph's")} page, or with <code>edgeweave start</code>.`,
      );
  const attention =
    troubled?.items[0] &&
    card(
      "Held and failed",
      threadTable(visit, troubled.items),
      button(visit.here({ status: TROUBLED }), troubled.next ? "See all" : "See only these"),
    );
  const list = card(
    status ? `${capitalised(status.replaceAll(",", " and "))} threads` : "All threads",
    page.items[0] ? threadTable(visit, page.items) : nothing,
    bulkButtons(visit, filter, page.items),
  );
  const finder = html`<form class="filters" action="${visit.to(["threads"])}"><label>Thread's id <input name="id" required autocapitalize="off"></label><button>Open</button></form>`;
  const all: Tab = [visit.here({ status: null, after: null }), "All", !status];
  const ids = graphs.map(({ id }) => id);
  const body = html`${heading("Threads")}<div class="toolbar">${filters(visit, ids)}${finder}</div>
${live("threads", [tabs("Status", [all, ...order.map(tab)]), attention, list, pager(visit, page.next)])}`;
  return { title: "Threads", section: "threads", body, live: query.after ? undefined : "poll" };
}

export const threadsPages: Pages = {
  "/threads": { rights: ["GET /threads", "GET /graphs", "GET /metrics"], run: threads },
};
