// Draws bars as SVG in percentages, so that they fit any width while their text keeps its size.
import { html } from "hono/html";
import { iso } from "../../base/text.ts";
import type { Html } from "../../channels/link/markup.ts";
import type { Metrics } from "../../views/metrics.ts";
import { type Content, type Tone, toneOf } from "./blocks.ts";
import { number, sum } from "./words.ts";

const [DAYS, DAY_MS] = [30, 86_400_000];
const HEIGHT = 130;

type Day = Metrics["days"][number];
/** A name, which also gives the colour, and a size. */
export type Segment = [name: string, size: number];

const sizeOf = (segments: Segment[]): number => sum(segments.map(([, size]) => size));
const share = (part: number, whole: number): string =>
  `${((100 * part) / (whole || 1)).toFixed(2)}%`;
const colourOf = (name: string): Tone =>
  name === "cancelled" || toneOf(name) !== "plain" ? toneOf(name) : "busy";

/** Draws one horizontal bar, whose length is its segments' share of `whole`. */
export function bar(segments: Segment[], whole: number): Html {
  const parts = segments.map(
    ([name, size], index) =>
      size > 0 &&
      html`<rect class="${colourOf(name)}" x="${share(sizeOf(segments.slice(0, index)), whole)}" width="${share(size, whole)}" height="10"/>`,
  );
  return html`<svg class="bar-chart" height="10" aria-hidden="true">${parts}</svg>`;
}

export const legend = (names: readonly string[]): Content =>
  html`<span class="legend">${names.map((name) => html`<span class="${colourOf(name)}">${name}</span>`)}</span>`;

/** Draws a column for each of the last days, in UTC. */
export function daily(days: Day[], segmentsOf: (day: Day) => Segment[]): Html {
  const columns = Array.from({ length: DAYS }, (_, index) => {
    const date = iso(Date.now() - (DAYS - 1 - index) * DAY_MS).slice(0, 10);
    const day = days.find((one) => one.day === date);
    return { date, segments: day ? segmentsOf(day).filter(([, size]) => size > 0) : [] };
  });
  const most = Math.max(...columns.map(({ segments }) => sizeOf(segments)));
  const told = ({ date, segments }: (typeof columns)[number]): string =>
    `${date}: ${segments.map(([name, size]) => `${number(size)} ${name}`).join(", ")}`;
  const bars = columns.map((column, index) => {
    const parts = column.segments.map(([name, size], place) => {
      const top = sizeOf(column.segments.slice(0, place + 1));
      return html`<rect class="${colourOf(name)}" x="${share(index + 0.15, DAYS)}" width="${share(0.7, DAYS)}" y="${share(most - top, most)}" height="${share(size, most)}"/>`;
    });
    return parts[0] && html`<g><title>${told(column)}</title>${parts}</g>`;
  });
  const summary = columns.filter(({ segments }) => segments[0]).map(told);
  return html`<p class="hint">${most > 0 ? `Most in a day: ${number(most)}` : `None in the last ${DAYS} days`}</p>
<svg class="day-chart" height="${HEIGHT}" role="img" aria-label="${summary.join(". ") || "None"}">${bars}</svg>
<p class="axis hint"><span>${columns[0]?.date}</span><span>today</span></p>`;
}
