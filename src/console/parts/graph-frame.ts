// What the pages of one graph share: its head, its release, and the names of its versions.
import { html } from "hono/html";
import type { GraphView } from "../../cloudflare/registry/object.ts";
import type { Html } from "../../http/link/controls.ts";
import type { Release } from "../../releases/policy.ts";
import { type Rollout, since } from "../../releases/rollout.ts";
import { short } from "../../text.ts";
import type { View, Visit } from "../visit.ts";
import { button, type Content, crumbs, heading, link, live, note, subpages } from "./blocks.ts";
import { counted, when } from "./words.ts";

/** Its place in the order of publishing, and the start of its hash. */
export const versionName = ({ versions }: GraphView, version: string): string =>
  `v${versions.findIndex((one) => one.version === version) + 1} (${short(version)})`;

export const versionLink = (visit: Visit, graph: GraphView, version: string): Html =>
  html`<a class="whole" href="${visit.to(["graphs", graph.id], { version })}">${versionName(graph, version)}</a>`;

export const releaseHtml = (visit: Visit, graph: GraphView, { version, canary }: Release): Html =>
  html`${versionLink(visit, graph, version)}${canary && html`, and ${versionLink(visit, graph, canary.version)} for ${canary.percent}%`}`;

export const graphPath = (visit: Visit, id: string): Html =>
  crumbs(link(visit.to(["graphs"]), "Graphs"), link(visit.to(["graphs", id]), id));

function progress(rollout: Rollout): Html {
  const { stages, stage, totals, minThreads, stageTime, waitingFor = "threads" } = rollout;
  const { ended, failed } = since(totals.stage, totals.latest);
  const lacks = {
    threads: `${counted(minThreads, "thread")} to end`,
    time: `${stageTime} to pass`,
    eval: "a passing eval",
    directory: "the Directory to answer",
  };
  return html`<p class="stages">Rolling out: ${[...stages, 100].map((share, index) => html`<span class="badge ${index === stage ? "busy" : index < stage ? "good" : "plain"}" ${index === stage && html`aria-current="step"`}>${share}%</span> `)}</p>
<p>This stage began ${when(rollout.stageStartedAt)}. So far ${counted(ended, "thread")} ended, and ${failed} failed. It waits for ${lacks[waitingFor]}.</p>`;
}

function standing(visit: Visit, graph: GraphView): Html {
  const { id, release, previous, rollout } = graph;
  const act = (name: "promote" | "rollback", words: string): Content =>
    visit.can(`POST /graphs/:id/${name}`) && button(visit.to(["graphs", id, name]), words);
  return note(
    release.canary ? "busy" : "plain",
    html`New threads get ${releaseHtml(visit, graph, release)}.${rollout?.status === "running" && progress(rollout)}${rollout?.status === "rolled_back" && html` The rollout of ${versionLink(visit, graph, rollout.version)} was rolled back.`}`,
    html`<div class="actions">${release.canary && act("promote", "Promote the canary…")}${previous && act("rollback", "Roll back…")}</div>`,
  );
}

export function graphView(
  visit: Visit,
  graph: GraphView,
  tab: "" | "versions" | "metrics",
  body: Content,
): View {
  const { id } = graph;
  const actions = [
    button(visit.to(["threads"], { graph: id }), "Its threads"),
    visit.can("POST /threads") &&
      button(visit.to(["graphs", id, "start"]), "Start a thread…", "main"),
  ];
  const names = { "": "Drawing", versions: "Versions", metrics: "Metrics" };
  const nav = subpages(visit, ["graphs", id], names, tab);
  return {
    title: id,
    section: "graphs",
    body: html`${crumbs(link(visit.to(["graphs"]), "Graphs"))}${heading(id, false, actions)}${live("standing", standing(visit, graph))}${nav}${body}`,
    live: graph.rollout?.status === "running" ? "poll" : undefined,
  };
}

/** A choice among the versions, sent as `version`. With `all`, none is a choice too. */
export function versionChoice(visit: Visit, graph: GraphView, chosen?: string, all = false): Html {
  return html`<form class="filters" action="${visit.here({ version: null, node: null })}"><label>Version <select name="version">${all && html`<option value="">All versions</option>`}${versionOptions(graph, chosen)}</select></label><button>Show</button></form>`;
}

export const versionOptions = (graph: GraphView, chosen?: string): Html[] =>
  graph.versions
    .toReversed()
    .map(
      ({ version }) =>
        html`<option value="${version}" ${version === chosen && "selected"}>${versionName(graph, version)}${version === graph.release.version && ", released"}</option>`,
    );
