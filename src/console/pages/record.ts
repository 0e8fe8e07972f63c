// The decision record: each effect, with links to the steps that it rested on.
import { html } from "hono/html";
import type { DecisionRecord, RecordedEffect } from "../../history/record.ts";
import type { Step } from "../../history/steps.ts";
import type { Html } from "../../http/link/controls.ts";
import { badge, type Content, card, empty, facts, padded, pager, value } from "../parts/blocks.ts";
import { stepLink, threadView } from "../parts/thread-frame.ts";
import { whyHtml } from "../parts/why.ts";
import { counted } from "../parts/words.ts";
import type { Pages, View, Visit } from "../visit.ts";

const PAGE_ENTRIES = 25;

function basis(visit: Visit, record: DecisionRecord, effect: RecordedEffect): Html {
  const known = [...record.grounds, ...record.approvals, ...record.effects];
  const cite = (steps: (number | undefined)[]): Content =>
    steps[0] !== undefined &&
    (steps as number[]).map((step, index) => {
      const node = known.find((one) => one.step === step)?.node ?? "step";
      return [index > 0 && ", ", stepLink(visit, record.id, step, `${node} (${step})`)];
    });
  const evidence = Object.entries(effect.evidence).map(
    ([field, steps]) =>
      html`<div><code>${field}</code> ${steps[0] ? html`from ${cite(steps)}` : "as the thread started"}</div>`,
  );
  const entries = {
    "Authorized by": cite([effect.approval]),
    "Undone by": cite([effect.undoneBy]),
    Joins: cite(effect.joins),
    Choices: cite(effect.choices),
    Evidence: evidence[0] && evidence,
    Given: value(visit, effect.payload ?? null),
    Receipt: value(visit, effect.receipt ?? null),
    "Payload's hash": html`<code>${effect.payloadHash}</code>`,
  };
  return facts(entries, "rows");
}

async function decisions(visit: Visit): Promise<View> {
  const handle = visit.client.thread(visit.param("id"));
  const [thread, record] = await Promise.all([handle.read(), handle.record()]);
  const all: (Step | RecordedEffect)[] = [...record.approvals, ...record.effects];
  const later = all
    .filter(({ step }) => step > (Number(visit.query.after) || 0))
    .sort((a, b) => a.step - b.step);
  const steps = later.slice(0, PAGE_ENTRIES);
  const cards = steps.map((step) =>
    card(
      html`${"evidence" in step ? "Effect" : "Decision"}: ${step.node} ${badge(step.exit)}`,
      padded("evidence" in step ? basis(visit, record, step) : whyHtml(step)),
      stepLink(visit, thread.id, step.step),
    ),
  );
  const abandoned = record.abandoned.map(({ node, key, payload }) =>
    card(
      `Effect: ${node} was cut off, and may have happened`,
      padded(facts({ Given: value(visit, payload), Key: html`<code>${key}</code>` }, "rows")),
    ),
  );
  const body =
    all[0] || abandoned[0]
      ? [
          html`<p class="hint">${counted(record.effects.length, "effect")} and ${counted(record.approvals.length, "decision")}, in order.</p>`,
          abandoned,
          cards,
          pager(visit, later.length > steps.length ? String(steps.at(-1)?.step) : null),
        ]
      : card(
          "Decision record",
          empty(
            "No effect or decision yet",
            "Each effect is listed here with the approval, the joins and the evidence that it rested on.",
          ),
        );
  const view = await threadView(visit, thread, { tab: "record", body, steps });
  // Making a record reads the whole journal, which is too much to do at each step.
  return { ...view, live: undefined };
}

export const recordPages: Pages = {
  "/threads/:id/record": { rights: ["GET /threads/:id/record"], run: decisions },
};
