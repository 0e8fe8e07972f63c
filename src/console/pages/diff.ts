// What differs between two versions. Whatever weakens a gate comes first, and is marked.
import { html } from "hono/html";
import type { Change } from "../../graph/diff/differences.ts";
import type { Html } from "../../http/link/controls.ts";
import { text } from "../../http/link/values.ts";
import { beforeAndAfter } from "../parts/before-and-after.ts";
import { badge, callout, card, padded } from "../parts/blocks.ts";
import { graphScreen, versionName, versionOptions } from "../parts/graph-screen.ts";
import { counted } from "../parts/words.ts";
import type { Endpoints, Screen, Visitor } from "../visitor.ts";
import { releaseButtons } from "./versions.ts";

export const weakenings = (changes: Change[]): Change[] => changes.filter(({ weakens }) => weakens);

export function changesHtml(visitor: Visitor, changes: Change[]): Html {
  if (changes.length === 0) return callout("plain", "There is no difference.");
  const weak = weakenings(changes);
  const items = [...weak, ...changes.filter(({ weakens }) => !weakens)].map(
    ({
      kind,
      path,
      message,
      weakens,
      before,
      after,
    }) => html`<li class="${weakens ? "weakens" : ""}">
<p>${weakens && badge("weakens a gate", "bad")} ${badge(kind)} ${text(message)}</p>
${weakens && html`<p class="problem">${text(weakens)}</p>`}
<details ${(weakens || changes.length <= 5) && "open"}><summary><code>${text(path)}</code></summary>${beforeAndAfter(visitor, before ?? undefined, after ?? undefined)}</details></li>`,
  );
  const verdict = weak[0]
    ? callout("bad", `${counted(changes.length, "change")}, and ${weak.length} may weaken a gate.`)
    : callout("good", `${counted(changes.length, "change")}, and no gate is weakened.`);
  return html`${verdict}<ul class="changes">${items}</ul>`;
}

async function compare(visitor: Visitor): Promise<Screen> {
  const graph = await visitor.client.graph(visitor.param("id"));
  const { from, to, changes } = await visitor.client.diff(graph.id, {
    from: visitor.query.from,
    to: visitor.query.to ?? (graph.versions.at(-1)?.version as string),
  });
  const body = html`<div class="toolbar"><form class="filters" action="${visitor.to(["graphs", graph.id, "diff"])}">
<label>From <select name="from">${versionOptions(graph, from)}</select></label>
<label>To <select name="to">${versionOptions(graph, to)}</select></label><button>Compare</button></form></div>
${card(`From ${versionName(graph, from)} to ${versionName(graph, to)}`, padded(changesHtml(visitor, changes)), html`<div class="actions">${releaseButtons(visitor, graph, to)}</div>`)}`;
  return graphScreen(visitor, graph, "versions", body);
}

export const diffEndpoints: Endpoints = {
  "/graphs/:id/diff": { rights: ["GET /graphs/:id/diff"], run: compare },
};
