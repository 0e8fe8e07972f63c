// What differs between two versions. Whatever weakens a gate comes first, and is marked.
import { html } from "hono/html";
import type { Change } from "../../graph/diff/differences.ts";
import type { Html } from "../../http/link/controls.ts";
import { text } from "../../http/link/values.ts";
import { badge, card, note, padded } from "../parts/blocks.ts";
import { change } from "../parts/change.ts";
import { graphView, versionName, versionOptions } from "../parts/graph-frame.ts";
import { counted } from "../parts/words.ts";
import type { Pages, View, Visit } from "../visit.ts";
import { releaseButtons } from "./versions.ts";

export const weakenings = (changes: Change[]): Change[] => changes.filter(({ weakens }) => weakens);

export function changesHtml(visit: Visit, changes: Change[]): Html {
  if (changes.length === 0) return note("plain", "There is no difference.");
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
<details ${(weakens || changes.length <= 5) && "open"}><summary><code>${text(path)}</code></summary>${change(visit, before ?? undefined, after ?? undefined)}</details></li>`,
  );
  const verdict = weak[0]
    ? note("bad", `${counted(changes.length, "change")}, and ${weak.length} may weaken a gate.`)
    : note("good", `${counted(changes.length, "change")}, and no gate is weakened.`);
  return html`${verdict}<ul class="changes">${items}</ul>`;
}

async function compare(visit: Visit): Promise<View> {
  const graph = await visit.client.graph(visit.param("id"));
  const { from, to, changes } = await visit.client.diff(graph.id, {
    from: visit.query.from,
    to: visit.query.to ?? (graph.versions.at(-1)?.version as string),
  });
  const body = html`<div class="toolbar"><form class="filters" action="${visit.to(["graphs", graph.id, "diff"])}">
<label>From <select name="from">${versionOptions(graph, from)}</select></label>
<label>To <select name="to">${versionOptions(graph, to)}</select></label><button>Compare</button></form></div>
${card(`From ${versionName(graph, from)} to ${versionName(graph, to)}`, padded(changesHtml(visit, changes)), html`<div class="actions">${releaseButtons(visit, graph, to)}</div>`)}`;
  return graphView(visit, graph, "versions", body);
}

export const diffPages: Pages = {
  "/graphs/:id/diff": { rights: ["GET /graphs/:id/diff"], run: compare },
};
