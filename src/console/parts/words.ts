// Numbers and times as people read them.
import { html } from "hono/html";
import { timeInWords } from "../../channels/wording.ts";
import type { Html } from "../../http/link/controls.ts";
import type { Spending } from "../../views/metrics.ts";

const units: [string, number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

export function duration(ms: number): string {
  const [unit, size] = units.find(([, least]) => ms >= least) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(ms < 10 * size ? 1 : 0))} ${unit}`;
}

/** From now, with the exact time as its title. */
export function timeHtml(iso: string): Html {
  const ms = Date.now() - Date.parse(iso);
  const [unit, size] = units.slice(0, -1).find(([, least]) => Math.abs(ms) >= least) ?? [];
  const span = size ? `${Math.round(Math.abs(ms) / size)} ${unit}` : "under a minute";
  const words = ms < -1000 ? `in ${span}` : size ? `${span} ago` : "just now";
  return html`<time datetime="${iso}" title="${timeInWords(iso)}">${words}</time>`;
}

const grouped = new Intl.NumberFormat("en");
export const number = (count: number): string => grouped.format(count);

export const counted = (count: number, noun: string): string =>
  `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share: number): string =>
  share > 0 && share < 0.001 ? "<0.1%" : `${Number((share * 100).toFixed(1))}%`;

export const cost = ({ costUsd }: Spending): string =>
  costUsd === null ? "not priced" : `$${costUsd.toFixed(costUsd > 0 && costUsd < 1 ? 4 : 2)}`;

export const spending = (used: Spending): string =>
  `${counted(used.inputTokens + used.outputTokens, "token")}, ${cost(used)}`;
