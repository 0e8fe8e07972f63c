// What differs between two versions. Whatever may weaken a gate comes first, and is marked.
import { html } from "hono/html";
import { type Html, text } from "../../channels/link/markup.ts";
import type { Change } from "../../views/diff/differences.ts";
import { badge, callout, card, padded } from "../parts/blocks.ts";
import { graphScreen, versionName, versionOptions } from "../parts/graph-screen.ts";
import { filters, select } from "../parts/navigation.ts";
import { beforeAndAfter } from "../parts/values.ts";
import { counted } from "../parts/words.ts";
import type { Screen, Visitor } from "../visitor.ts";
import { releaseButtons } from "./versions.ts";

const MOST_OPEN = 5;

export const weakenings = (changes: Change[]): Change[] => changes.filter(({ weakens }) => weakens);

export function changesHtml(visitor: Visitor, changes: Change[]): Html {
  if (changes.length === 0) return callout("plain", "There is no difference.");
  const weak = weakenings(changes);
  const item = ({ kind, path, message, weakens, before, after }: Change): Html =>
    html`<li class="${weakens ? "weakens" : ""}">
<p>${weakens && badge("may weaken a gate", "bad")} ${badge(kind)} ${text(message)}</p>
${weakens && html`<p class="problem">${text(weakens)}</p>`}
<details ${(weakens || changes.length <= MOST_OPEN) && "open"}><summary><code>${text(path)}</code></summary>${beforeAndAfter(visitor, before ?? undefined, after ?? undefined)}</details></li>`;
  const items = [...weak, ...changes.filter(({ weakens }) => !weakens)].map(item);
  const verdict = `${counted(changes.length, "change")}, and ${weak[0] ? `${weak.length} may weaken a gate` : "no gate is weakened"}.`;
  return html`${callout(weak[0] ? "bad" : "good", verdict)}<ul class="changes">${items}</ul>`;
}

export async function diffPage(visitor: Visitor): Promise<Screen> {
  const graph = await visitor.client.graph(visitor.param("id"));
  const { from, to, changes } = await visitor.client.diff(graph.id, {
    from: visitor.query.from,
    to: visitor.query.to ?? graph.versions.at(-1)?.version ?? graph.release.version,
  });
  const sides = [
    select("From", "from", versionOptions(graph, from)),
    select("To", "to", versionOptions(graph, to)),
  ];
  const body = html`<div class="toolbar">${filters(visitor.to(["graphs", graph.id, "diff"]), sides, "Compare")}</div>
${card(`From ${versionName(graph, from)} to ${versionName(graph, to)}`, padded(changesHtml(visitor, changes)), html`<div class="actions">${releaseButtons(visitor, graph, to)}</div>`)}`;
  return graphScreen(visitor, graph, "versions", body);
}
