// The decision record: each effect, with links to the steps that it rested on.
import { html } from "hono/html";
import type { DecisionRecord, RecordedEffect } from "../../history/record.ts";
import type { Step } from "../../history/steps.ts";
import type { Html } from "../../http/link/markup.ts";
import {
  badge,
  type Content,
  card,
  empty,
  padded,
  pager,
  pairs,
  valueHtml,
} from "../parts/blocks.ts";
import { stepLink, threadScreen } from "../parts/thread-screen.ts";
import { whyHtml } from "../parts/why.ts";
import { counted } from "../parts/words.ts";
import type { Endpoints, Screen, Visitor } from "../visitor.ts";

const PAGE_ENTRIES = 25;

function basis(visitor: Visitor, record: DecisionRecord, effect: RecordedEffect): Html {
  const known = [...record.grounds, ...record.approvals, ...record.effects];
  const cite = (steps: number[]): Content =>
    steps.length > 0 &&
    steps.map((step, index) => {
      const node = known.find((one) => one.step === step)?.node ?? "step";
      return [index > 0 && ", ", stepLink(visitor, record.id, step, `${node} (${step})`)];
    });
  const evidence = Object.entries(effect.evidence).map(
    ([field, steps]) =>
      html`<div><code>${field}</code> ${steps[0] ? html`from ${cite(steps)}` : "as the thread started"}</div>`,
  );
  const entries = {
    "Authorized by": effect.approval && cite([effect.approval]),
    "Undone by": effect.undoneBy && cite([effect.undoneBy]),
    Joins: cite(effect.joins),
    Choices: cite(effect.choices),
    Evidence: evidence[0] && evidence,
    Given: valueHtml(visitor, effect.payload ?? null),
    Receipt: valueHtml(visitor, effect.receipt ?? null),
    "Payload's hash": html`<code>${effect.payloadHash}</code>`,
  };
  return pairs(entries, "rows");
}

async function decisions(visitor: Visitor): Promise<Screen> {
  const handle = visitor.client.thread(visitor.param("id"));
  const [thread, record] = await Promise.all([handle.read(), handle.record()]);
  const all: (Step | RecordedEffect)[] = [...record.approvals, ...record.effects];
  const later = all
    .filter(({ step }) => step > (Number(visitor.query.after) || 0))
    .sort((a, b) => a.step - b.step);
  const steps = later.slice(0, PAGE_ENTRIES);
  const cards = steps.map((step) =>
    card(
      html`${"evidence" in step ? "Effect" : "Decision"}: ${step.node} ${badge(step.exit)}`,
      padded("evidence" in step ? basis(visitor, record, step) : whyHtml(step)),
      stepLink(visitor, thread.id, step.step),
    ),
  );
  const abandoned = record.abandoned.map(({ node, key, payload }) =>
    card(
      `Effect: ${node} was cut off, and may have happened`,
      padded(pairs({ Given: valueHtml(visitor, payload), Key: html`<code>${key}</code>` }, "rows")),
    ),
  );
  const body =
    all[0] || abandoned[0]
      ? [
          html`<p class="hint">${counted(record.effects.length, "effect")} and ${counted(record.approvals.length, "decision")}, in order.</p>`,
          abandoned,
          cards,
          pager(visitor, later.length > steps.length ? String(steps.at(-1)?.step) : null),
        ]
      : card(
          "Decision record",
          empty(
            "No effect or decision yet",
            "Each effect is listed here with the approval, the joins and the evidence that it rested on.",
          ),
        );
  const screen = await threadScreen(visitor, thread, { tab: "record", body, steps });
  // Making a record reads the whole journal, which is too much to do at each step.
  return { ...screen, live: undefined };
}

export const recordEndpoints: Endpoints = {
  "/threads/:id/record": { rights: ["GET /threads/:id/record"], run: decisions },
};
