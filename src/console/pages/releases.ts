// Each way of changing a release. All show what new threads would get that they do not get now.
import { html } from "hono/html";
import type { GraphView } from "../../cloudflare/registry/object.ts";
import { EdgeweaveError } from "../../errors.ts";
import { hashOf, type JsonObject } from "../../graph/json.ts";
import { checked } from "../../operations/requests.ts";
import { noteRequest, rolloutRequest } from "../../releases/requests.ts";
import type { Done } from "../frame.ts";
import { callout } from "../parts/blocks.ts";
import { type DialogField, dialog } from "../parts/dialog.ts";
import { graphCrumbs, releaseHtml, versionName } from "../parts/graph-screen.ts";
import type { Endpoint, Endpoints, Right, Visitor } from "../visitor.ts";
import { changesHtml, weakenings } from "./diff.ts";

interface ReleaseDialog {
  right: Right;
  /** The version that gains threads. By default, the one that the address names. */
  target?(graph: GraphView): string | undefined | null;
  title(version: string): string;
  about: string;
  confirm: string;
  fields?(version: string): Record<string, DialogField>;
  make(
    visitor: Visitor,
    graph: GraphView,
    request: JsonObject & { version: string; note?: string },
  ): Promise<unknown>;
}

const releaseDialog = (kind: ReleaseDialog): Endpoint =>
  dialog(["GET /graphs/:id/diff", kind.right], async (visitor) => {
    const graph = await visitor.client.graph(visitor.param("id"));
    const { id, release, rollout } = graph;
    const version = kind.target ? kind.target(graph) : (visitor.query.version ?? release.version);
    if (!version)
      throw new EdgeweaveError(
        "status_changed",
        `"${id}" has no version to go to now. Its release may just have changed.`,
      );
    const { changes } = await visitor.client.diff(id, { from: release.version, to: version });
    const [name, weak] = [versionName(graph, version), weakenings(changes).length > 0];
    const seen = hashOf([release, version]);
    return {
      title: kind.title(name),
      section: "graphs",
      path: graphCrumbs(visitor, id),
      back: visitor.to(["graphs", id, "versions"]),
      about: html`<p>${kind.about} Threads that start on it stay on it, even after a rollback.</p>
<p>New threads now get ${releaseHtml(visitor, graph, release)}.</p>
${rollout?.status === "running" && callout("warn", `A rollout of ${versionName(graph, rollout.version)} is running.`)}
${version !== release.version && changesHtml(visitor, changes)}`,
      fields: {
        ...kind.fields?.(version),
        note: {
          schema: { type: "string", maxLength: 200, description: "For the history." },
          optional: true,
        },
      },
      carried: { seen },
      confirm: weak ? `${kind.confirm}, with weaker gates` : kind.confirm,
      grave: weak,
      async act(values, form) {
        // A rollback that was sent twice would go back two versions.
        if (form.get("seen") !== seen)
          throw new EdgeweaveError(
            "status_changed",
            "The release has changed since that page was made. This is how it stands now.",
          );
        const noted = checked(noteRequest, { note: values.note });
        await kind.make(visitor, graph, { ...values, ...noted, version } as Parameters<
          ReleaseDialog["make"]
        >[2]);
        return visitor.to(["graphs", id, "versions"], { done: "released" satisfies Done });
      },
    };
  });

function rolloutFields(version: string): Record<string, DialogField> {
  const plan = rolloutRequest.parse({ version });
  const field = (
    key: keyof typeof plan,
    title: string,
    description: string,
  ): [string, DialogField] => {
    const value = plan[key] as DialogField["value"];
    const schema = Array.isArray(value)
      ? ({ type: "array", items: { type: "number" } } as const)
      : ({ type: typeof value as "number" | "string", maxLength: 20 } as const);
    return [key, { schema: { ...schema, title, description }, value }];
  };
  return Object.fromEntries([
    field("stages", "Stages", "Percentages of new threads."),
    field("stageTime", "Least time in a stage", "Such as 10m or 2h."),
    field("stageTimeout", "Most time in a stage", "After this it is rolled back."),
    field("minThreads", "Threads that must end in each stage", ""),
    field("maxFailureRate", "Highest failure rate", "From 0 to 1."),
    field("maxRejectionRate", "Highest rejection rate", "From 0 to 1."),
  ]);
}

export const releaseEndpoints: Endpoints = {
  "/graphs/:id/release": releaseDialog({
    right: "PUT /graphs/:id/release",
    title: (version) => `Release ${version}?`,
    about: "Every new thread gets this version.",
    confirm: "Release",
    make: ({ client, caller }, { id }, request) => client.release(id, request, caller.person),
  }),
  "/graphs/:id/canary": releaseDialog({
    right: "PUT /graphs/:id/release",
    title: (version) => `Try ${version} as a canary?`,
    about: "A share of new threads gets this version, until you promote it or roll back.",
    confirm: "Set the canary",
    fields: () => ({
      percent: { schema: { type: "number", title: "Percent of new threads" }, value: 5 },
    }),
    make: ({ client, caller }, { id, release }, { version, percent, note }) =>
      client.release(
        id,
        { version: release.version, canary: { version, percent: percent as number }, note },
        caller.person,
      ),
  }),
  "/graphs/:id/rollout": releaseDialog({
    right: "POST /graphs/:id/rollout",
    title: (version) => `Roll ${version} out in stages?`,
    about: "Its share grows by itself, and it is rolled back if too many of its threads fail.",
    confirm: "Start the rollout",
    fields: rolloutFields,
    make: ({ client, caller }, { id }, request) => client.rollout(id, request, caller.person),
  }),
  "/graphs/:id/promote": releaseDialog({
    right: "POST /graphs/:id/promote",
    target: ({ release }) => release.canary?.version,
    title: (version) => `Promote the canary, ${version}?`,
    about: "Every new thread gets this version.",
    confirm: "Promote",
    make: ({ client, caller }, { id }, { note }) => client.promote(id, { note }, caller.person),
  }),
  "/graphs/:id/rollback": releaseDialog({
    right: "POST /graphs/:id/rollback",
    target: ({ previous }) => previous,
    title: (version) => `Roll back to ${version}?`,
    about: "Every new thread gets this version again, and any canary or rollout ends.",
    confirm: "Roll back",
    make: ({ client, caller }, { id }, { note }) => client.rollback(id, { note }, caller.person),
  }),
};
