// The list of graphs, and one graph's drawing with the traffic on its edges.
import { html } from "hono/html";
import type { Node } from "../../graph/document.ts";
import { figure } from "../../graph/drawing/figure.ts";
import type { Json } from "../../graph/json.ts";
import { graphOf } from "../../graph/version.ts";
import type { Html } from "../../http/link/controls.ts";
import { text } from "../../http/link/values.ts";
import type { Metrics, NodeMetrics } from "../../views/metrics.ts";
import {
  badge,
  type Content,
  card,
  empty,
  facts,
  heading,
  link,
  padded,
  table,
  value,
} from "../parts/blocks.ts";
import { graphView, versionChoice } from "../parts/graph-frame.ts";
import { cost, counted, duration, number } from "../parts/words.ts";
import { panel } from "../picture/panel.ts";
import { Traffic } from "../picture/traffic.ts";
import type { Pages, View, Visit } from "../visit.ts";

async function graphs(visit: Visit): Promise<View> {
  const [known, { items, unfinished }] = await Promise.all([
    visit.client.graphs(),
    visit.client.metrics(),
  ]);
  const totals = new Map(items.map((metrics) => [metrics.graph, metrics]));
  const total =
    (shown: (metrics: Metrics) => Content) =>
    ({ id }: { id: string }): Content =>
      totals.has(id) ? shown(totals.get(id) as Metrics) : undefined;
  const now =
    (status: string) =>
    ({ id }: { id: string }): Content => {
      const rows = unfinished.filter((row) => row.graph === id && row.status === status);
      const count = rows.reduce((sum, row) => sum + row.threads, 0);
      return count > 0
        ? html`<a class="count ${status}" href="${visit.to(["threads"], { graph: id, status })}">${number(count)}</a>`
        : undefined;
    };
  const list = known[0]
    ? table(known, {
        Graph: ({ id }) => html`<b>${link(visit.to(["graphs", id]), id)}</b>`,
        "Held#": now("held"),
        "Failed#": now("failed"),
        "Waiting#": now("waiting"),
        "Running#": now("running"),
        "Started#": total(({ started }) => number(started)),
        "Passed#": total(({ passed }) => number(passed)),
        "Cost#": total(cost),
      })
    : empty(
        "There is no graph yet",
        html`List one in <code>edgeweave({ graphs })</code>, or send a document with <code>edgeweave publish</code>.`,
      );
  const body = html`${heading("Graphs")}<div class="card">${list}</div>`;
  return { title: "Graphs", section: "graphs", body };
}

function nodeCard(visit: Visit, label: string, node: Node, seen?: NodeMetrics): Html {
  const { kind, ...rest } = node;
  const exits = Object.entries(seen?.exits ?? {}).map(
    ([exit, count]) => html`${badge(exit)} ${number(count)} `,
  );
  const totals = facts({
    Exits: exits[0] && exits,
    "Mean time": seen?.latency && duration(seen.latency.meanMs),
    Retries: seen?.retries || false,
  });
  const definition = JSON.parse(JSON.stringify({ ...rest, graph: undefined })) as Json;
  return card(
    html`${label} ${badge(kind)}`,
    padded([totals, value(visit, definition)]),
    link(visit.here({ node: null }), "All nodes"),
  );
}

async function drawing(visit: Visit): Promise<View> {
  const { client, query } = visit;
  const view = await client.graph(visit.param("id"));
  const version = query.version ?? view.release.version;
  const graph = graphOf(await client.version(view.id, version));
  const [metrics] = (await client.metrics({ graph: view.id, version })).items;
  const seen = new Map(metrics?.nodes.map((one) => [one.node, one]));
  const nodes = [...figure(graph)].flatMap((part) =>
    part.mark === "shape" && !part.key.includes("#")
      ? { label: part.key, node: graph.nodeAt(part.key) }
      : [],
  );
  const chosen = nodes.find(({ label }) => label === query.node);
  const title = metrics ? `Traffic of ${counted(metrics.started, "thread")}` : "No traffic yet";
  const picture = panel(graph, title, (layout) => ({
    traffic: new Traffic(layout, metrics?.nodes ?? [], metrics?.started ?? 0),
    chosen: chosen && { node: chosen.label },
    addressOf: (node) => visit.here({ node }),
  }));
  const side = chosen
    ? nodeCard(visit, chosen.label, chosen.node, seen.get(chosen.label))
    : card(
        counted(nodes.length, "node"),
        table(nodes, {
          Node: ({ label }) => link(visit.here({ node: label }), label),
          Kind: ({ node }) => node.kind,
          "Steps#": ({ label }) => number(seen.get(label)?.steps ?? 0),
        }),
      );
  const { description, owner } = graph.document;
  const body = html`<div class="toolbar">${versionChoice(visit, view, version)}${facts({ About: description && text(description), Owner: owner && text(owner) })}</div>
<div class="split wide"><div class="pinned">${picture}</div><div>${side}</div></div>`;
  return graphView(visit, view, "", body);
}

export const graphPages: Pages = {
  "/graphs": { rights: ["GET /graphs", "GET /metrics"], run: graphs },
  "/graphs/:id": { rights: ["GET /graphs/:id", "GET /metrics"], run: drawing },
};
