// What an operator can do to one thread. Each first says what cannot be taken back.
import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { hasEnded } from "../../core/status.ts";
import { EdgeweaveError } from "../../errors.ts";
import { graphOf } from "../../graph/version.ts";
import { text } from "../../http/link/markup.ts";
import { checked, resolveRequest } from "../../operations/requests.ts";
import type { ThreadView } from "../../views/thread.ts";
import type { Done } from "../frame.ts";
import { type Content, callout, failureHtml, pairs, valueHtml } from "../parts/blocks.ts";
import { type Dialog, dialog } from "../parts/dialog.ts";
import { isUnsent, threadCrumbs } from "../parts/thread-screen.ts";
import type { Endpoint, Endpoints, Right, Visitor } from "../visitor.ts";

type Repair = Omit<Dialog, "section" | "crumbs" | "back">;

export const repair = (
  right: Right,
  describe: (visitor: Visitor, thread: ThreadView) => Repair | Promise<Repair>,
): Endpoint =>
  dialog(["GET /threads/:id", right], async (visitor) => {
    const thread = await visitor.client.thread(visitor.param("id")).read();
    const [crumbs, back] = [threadCrumbs(visitor, thread.id), visitor.to(["threads", thread.id])];
    return { section: "threads", crumbs, back, ...(await describe(visitor, thread)) };
  });

export const backTo = (visitor: Visitor, { id }: { id: string }, done: Done): string =>
  visitor.to(["threads", id], { done });

/** The effects that have happened, by whether a cancel undoes them. */
async function effectsHtml(visitor: Visitor, thread: ThreadView): Promise<Content> {
  const { effects } = await visitor.client.thread(thread.id).record();
  const done = effects.filter(
    ({ exit, undoneBy, reused }) =>
      !undoneBy && !reused && !["error", "undone", "undo_failed"].includes(exit),
  );
  const fates: Record<"undone" | "kept", string[]> = { undone: [], kept: [] };
  for (const [version, steps] of Map.groupBy(done, (step) => step.version)) {
    const graph = graphOf(await visitor.client.version(thread.graph, version));
    for (const [label, { length }] of Map.groupBy(steps, (step) => step.node)) {
      const node = graph.nodeAt(label);
      const fate = node.kind === "effect" && node.undo ? "undone" : "kept";
      fates[fate].push(length > 1 ? `${label} ×${length}` : label);
    }
  }
  const lists = {
    "Will be undone": fates.undone.join(", "),
    "Will stay done": fates.kept.join(", "),
  };
  return done[0] ? pairs(lists, "rows") : html`<p>No effect has finished so far.</p>`;
}

const cancel = repair("POST /threads/:id/cancel", async (visitor, thread) => ({
  title: "Cancel this thread?",
  about: hasEnded(thread.status)
    ? callout("plain", `It has already ended, as ${thread.status}.`)
    : [
        callout(
          "warn",
          "This cannot be taken back. The thread stops, its open requests close, and it cannot be retried.",
        ),
        await effectsHtml(visitor, thread),
      ],
  confirm: !hasEnded(thread.status) && "Cancel the thread",
  grave: true,
  act: async () => backTo(visitor, await visitor.client.thread(thread.id).cancel(), "cancelled"),
}));

const retry = repair("POST /threads/:id/retry", (visitor, { id, status, error }) => ({
  title: "Retry this thread?",
  about:
    status === "failed"
      ? html`${error && callout("bad", failureHtml(error))}<p>It goes on from where it failed, on the same version. Steps that finished do not run again, and its effects from here on are real.</p>`
      : callout("plain", `Only a failed thread can be retried, and this one is ${status}.`),
  confirm: status === "failed" && "Retry the thread",
  act: async () => backTo(visitor, await visitor.client.thread(id).retry(), "retried"),
}));

const outcomes = new Map([
  ["It happened: go on", "applied"],
  ["It did not happen: send it now", "retry"],
  ["It did not happen: take it as failed", "failed"],
]);

const resolve = repair("POST /threads/:id/resolve", (visitor, { id, waits }) => {
  const wait = waits.find((one) => one.id === visitor.query.wait);
  if (wait?.kind !== "effect" && wait?.kind !== "undo")
    throw new EdgeweaveError("not_held", "That effect is not held. Someone may have resolved it.");
  const unsent = isUnsent(wait.error);
  const held = {
    Cause: failureHtml(wait.error),
    Key: html`<code>${wait.key}</code>`,
    Given: valueHtml(visitor, wait.payload),
  };
  return {
    title: `What became of ${wait.kind === "undo" ? "the undo of " : ""}${wait.node}?`,
    about: html`<p>${unsent ? "This fork has no receipt to reuse, and has sent nothing. To go on with no call, say that it happened." : "The call was made, but its outcome is not known. Look for its key in the other system first."}</p>${pairs(held, "rows")}
${callout("warn", `This cannot be taken back. ${unsent ? "If it is sent, it happens for real." : "If it did happen and is sent again, it may happen twice."}`)}`,
    fields: {
      outcome: { schema: { enum: [...outcomes.keys()] } },
      output: {
        schema: { description: "If it happened: what its handler would have returned, as JSON." },
        optional: true,
      },
    },
    confirm: "Record the outcome",
    grave: true,
    async act({ outcome: words, output }) {
      const outcome = outcomes.get(String(words));
      const request = checked(resolveRequest, { wait: wait.id, outcome, output });
      return backTo(visitor, await visitor.client.thread(id).resolve(request), "resolved");
    },
  };
});

const send = repair("POST /threads/:id/events", (visitor, { id }) => {
  const { name = "" } = visitor.query;
  return {
    title: "Send an event",
    about: html`<p>The thread keeps <code>${text(name)}</code> until a wait takes it. It cannot be called back.</p>`,
    fields: { data: { schema: { description: "As JSON." }, optional: true } },
    carried: { id: randomUUID() },
    confirm: "Send the event",
    async act({ data }, carried) {
      const event = { name, data, id: carried.id };
      return backTo(visitor, await visitor.client.thread(id).send(event), "sent");
    },
  };
});

export const repairEndpoints: Endpoints = {
  "/threads/:id/cancel": cancel,
  "/threads/:id/retry": retry,
  "/threads/:id/resolve": resolve,
  "/threads/:id/send": send,
};
