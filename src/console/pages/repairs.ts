// What an operator can do to one thread. Each first says what cannot be taken back.
import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { hasEnded } from "../../core/status.ts";
import { EdgeweaveError } from "../../errors.ts";
import { graphOf } from "../../graph/version.ts";
import { text } from "../../http/link/values.ts";
import { checked, resolveRequest } from "../../operations/requests.ts";
import type { ThreadView } from "../../views/thread.ts";
import type { Notice } from "../frame.ts";
import { type Content, facts, failure, note, value } from "../parts/blocks.ts";
import { type Dialog, dialog } from "../parts/dialog.ts";
import { isUnsent, threadPath } from "../parts/thread-frame.ts";
import type { Page, Pages, Right, Visit } from "../visit.ts";

type Repair = Omit<Dialog, "section" | "path" | "back">;

export const repair = (
  right: Right,
  describe: (visit: Visit, thread: ThreadView) => Repair | Promise<Repair>,
): Page =>
  dialog(["GET /threads/:id", right], async (visit) => {
    const thread = await visit.client.thread(visit.param("id")).read();
    const [path, back] = [threadPath(visit, thread.id), visit.to(["threads", thread.id])];
    return { section: "threads", path, back, ...(await describe(visit, thread)) };
  });

export const backTo = (visit: Visit, { id }: { id: string }, done: Notice): string =>
  visit.to(["threads", id], { done });

/** The effects that have happened, by whether a cancel undoes them. */
async function standing(visit: Visit, thread: ThreadView): Promise<Content> {
  const { effects } = await visit.client.thread(thread.id).record();
  const done = effects.filter(
    ({ exit, undoneBy, reused }) =>
      !undoneBy && !reused && !["error", "undone", "undo_failed"].includes(exit),
  );
  const fates = { "Will be undone": [] as string[], "Will stay done": [] as string[] };
  for (const [version, steps] of Map.groupBy(done, (step) => step.version)) {
    const graph = graphOf(await visit.client.version(thread.graph, version));
    for (const [label, { length }] of Map.groupBy(steps, (step) => step.node)) {
      const node = graph.nodeAt(label);
      const fate = node.kind === "effect" && node.undo ? "Will be undone" : "Will stay done";
      fates[fate].push(length > 1 ? `${label} ×${length}` : label);
    }
  }
  const lists = Object.entries(fates).map(([fate, nodes]) => [fate, nodes.join(", ")]);
  return done[0]
    ? facts(Object.fromEntries(lists), "rows")
    : html`<p>No effect has finished so far.</p>`;
}

const cancel = repair("POST /threads/:id/cancel", async (visit, thread) => ({
  title: "Cancel this thread?",
  about: hasEnded(thread.status)
    ? note("plain", `It has already ended, as ${thread.status}.`)
    : [
        note(
          "warn",
          "This cannot be taken back. The thread stops, its open requests close, and it cannot be retried.",
        ),
        await standing(visit, thread),
      ],
  confirm: !hasEnded(thread.status) && "Cancel the thread",
  grave: true,
  act: async () => backTo(visit, await visit.client.thread(thread.id).cancel(), "cancelled"),
}));

const retry = repair("POST /threads/:id/retry", (visit, { id, status, error }) => ({
  title: "Retry this thread?",
  about:
    status === "failed"
      ? html`${error && note("bad", failure(error))}<p>It goes on from where it failed, on the same version. Steps that finished do not run again, and its effects from here on are real.</p>`
      : note("plain", `Only a failed thread can be retried, and this one is ${status}.`),
  confirm: status === "failed" && "Retry the thread",
  act: async () => backTo(visit, await visit.client.thread(id).retry(), "retried"),
}));

const outcomes = {
  "It happened: go on": "applied",
  "It did not happen: send it now": "retry",
  "It did not happen: take it as failed": "failed",
} as const;

const resolve = repair("POST /threads/:id/resolve", (visit, { id, waits }) => {
  const wait = waits.find((one) => one.id === visit.query.wait);
  if (wait?.kind !== "effect" && wait?.kind !== "undo")
    throw new EdgeweaveError("not_held", "That effect is not held. Someone may have resolved it.");
  const unsent = isUnsent(wait.error);
  const held = {
    Cause: failure(wait.error),
    Key: html`<code>${wait.key}</code>`,
    Given: value(visit, wait.payload),
  };
  return {
    title: `What became of ${wait.kind === "undo" ? "the undo of " : ""}${wait.node}?`,
    about: html`<p>${unsent ? "This fork has no receipt to reuse, and has sent nothing. To go on with no call, say that it happened." : "The call was made, but its outcome is not known. Look for its key in the other system first."}</p>${facts(held, "rows")}
${note("warn", `This cannot be taken back. ${unsent ? "If it is sent, it happens for real." : "If it did happen and is sent again, it may happen twice."}`)}`,
    fields: {
      outcome: { schema: { enum: Object.keys(outcomes) } },
      output: {
        schema: { description: "If it happened: what its handler would have returned, as JSON." },
        optional: true,
      },
    },
    confirm: "Record the outcome",
    grave: true,
    async act({ outcome: words, output }) {
      const outcome = outcomes[words as keyof typeof outcomes];
      const request = checked(resolveRequest, { wait: wait.id, outcome, output });
      return backTo(visit, await visit.client.thread(id).resolve(request), "resolved");
    },
  };
});

const send = repair("POST /threads/:id/events", (visit, { id }) => {
  const { name = "" } = visit.query;
  return {
    title: "Send an event",
    about: html`<p>The thread keeps <code>${text(name)}</code> until a wait takes it. It cannot be called back.</p>`,
    fields: { data: { schema: { description: "As JSON." }, optional: true } },
    carried: { id: randomUUID() },
    confirm: "Send the event",
    async act({ data }, form) {
      const event = { name, data, id: form.get("id") ?? undefined };
      return backTo(visit, await visit.client.thread(id).send(event), "sent");
    },
  };
});

export const repairPages: Pages = {
  "/threads/:id/cancel": cancel,
  "/threads/:id/retry": retry,
  "/threads/:id/resolve": resolve,
  "/threads/:id/send": send,
};
