import type * as z from "zod";
import type { PostOffice } from "../../channels/delivery/post-office.ts";
import { checkDeployed, compile } from "../../check/compile.ts";
import { unwrap } from "../../cloudflare/bindings.ts";
import { type Catalog, registryOf } from "../../cloudflare/registry/catalog.ts";
import type { Released } from "../../cloudflare/registry/mirror.ts";
import { EdgeweaveError } from "../../errors.ts";
import { diff } from "../../graph/diff/diff.ts";
import type { Change } from "../../graph/diff/differences.ts";
import type { DocumentInput } from "../../graph/document.ts";
import { graphIdSchema } from "../../graph/names.ts";
import { graphOf, type Version } from "../../graph/version.ts";
import type { Handlers } from "../../runtime/handler.ts";
import type { Page } from "../../views/page.ts";
import { checked, pageRequest } from "../requests.ts";
import { inUse } from "./in-use.ts";
import { gainers, type Release } from "./policy.ts";
import {
  diffRequest,
  evalRequest,
  inUseRequest,
  notedReleaseRequest,
  noteRequest,
  type Policy,
  policyRequest,
  rolloutRequest,
  versionRequest,
} from "./requests.ts";
import type { Rollout } from "./rollout.ts";
import type { GraphView, ReleaseEvent, Standing, Use, VersionView } from "./views.ts";

export interface Deployment {
  handlers: Handlers;
  catalog: Catalog;
  postOffice: PostOffice;
}

type Noted = z.input<typeof noteRequest>;

const hash = (version: string): string => checked(versionRequest, { version }).version;

/** The part of the client that is about versions and releases. `by` is a name for the history. */
export class GraphClient {
  protected readonly env: Cloudflare.Env;
  protected readonly deployment: Deployment;

  constructor(env: Cloudflare.Env, deployment: Deployment) {
    this.env = env;
    this.deployment = deployment;
  }

  protected registry(graph: string): ReturnType<typeof registryOf> {
    if (!graphIdSchema.safeParse(graph).success)
      throw new EdgeweaveError("unknown_graph", "No graph can have that id.");
    return registryOf(this.env, graph);
  }

  /** Checks a document and stores it as a version. Only a graph's first version is released by this. */
  async publish(
    document: DocumentInput,
    options: Noted = {},
    by?: string,
  ): Promise<{ version: string; created: boolean }> {
    const author = { ...checked(noteRequest, options), by };
    const { handlers, postOffice } = this.deployment;
    const version = compile(document, handlers, (graph) => postOffice.findings(graph, this.env));
    return {
      version: version.version,
      created: await unwrap(this.registry(version.graph).publish(version, author)),
    };
  }

  async graph(id: string): Promise<GraphView> {
    return unwrap(this.registry(id).describe());
  }

  async version(graph: string, version: string): Promise<Version> {
    this.registry(graph);
    return this.deployment.catalog.version(this.env, graph, hash(version));
  }

  /** Sets a version's note, or with none removes it. */
  async annotate(graph: string, version: string, request: Noted): Promise<VersionView> {
    return unwrap(this.registry(graph).annotate(hash(version), checked(noteRequest, request).note));
  }

  /** Stores an eval's summary, in place of the version's last one for that suite. */
  async recordEval(
    graph: string,
    version: string,
    summary: z.input<typeof evalRequest>,
    by?: string,
  ): Promise<VersionView> {
    return unwrap(this.registry(graph).addEval(hash(version), checked(evalRequest, summary), by));
  }

  /** What changes from one version to another. `from` is by default the released one. */
  async diff(
    graph: string,
    request: z.input<typeof diffRequest>,
  ): Promise<{ from: string; to: string; changes: Change[] }> {
    const { from = (await this.#standing(graph)).release.version, to } = checked(
      diffRequest,
      request,
    );
    const [before, after] = [await this.version(graph, from), await this.version(graph, to)];
    return { from, to, changes: diff(graphOf(before), graphOf(after)) };
  }

  /** What has happened to the release and why, the newest first. */
  async releases(
    graph: string,
    page: z.input<typeof pageRequest> = {},
  ): Promise<Page<ReleaseEvent>> {
    const { after, limit } = checked(pageRequest, page);
    return unwrap(this.registry(graph).history(after, limit));
  }

  /** Replaces the whole policy. It applies to later changes, and takes back no release. */
  async setPolicy(
    graph: string,
    request: z.input<typeof policyRequest>,
    by?: string,
  ): Promise<Policy> {
    return unwrap(this.registry(graph).setPolicy(checked(policyRequest, request), { by }));
  }

  async release(
    graph: string,
    request: z.input<typeof notedReleaseRequest>,
    by?: string,
  ): Promise<Release> {
    const { note, ...release } = checked(notedReleaseRequest, request);
    await this.#demandCode(graph, gainers((await this.#standing(graph)).release, release));
    return this.#learn(graph, await unwrap(this.registry(graph).release(release, { note, by })));
  }

  /** Gives the canary every new thread. */
  async promote(graph: string, request: Noted = {}, by?: string): Promise<Release> {
    const author = { ...checked(noteRequest, request), by };
    const { canary } = (await this.#standing(graph)).release;
    if (canary) await this.#demandCode(graph, [canary.version]);
    return this.#learn(graph, await unwrap(this.registry(graph).promote(author)));
  }

  /** Goes back to the version before, with no canary. */
  async rollback(graph: string, request: Noted = {}, by?: string): Promise<Release> {
    const author = { ...checked(noteRequest, request), by };
    const { release, previous } = await this.#standing(graph);
    if (previous && previous !== release.version) await this.#demandCode(graph, [previous]);
    return this.#learn(graph, await unwrap(this.registry(graph).rollback(author)));
  }

  /** Starts a staged rollout, which then moves on, or rolls back, by itself. */
  async rollout(
    graph: string,
    request: z.input<typeof rolloutRequest>,
    by?: string,
  ): Promise<Rollout> {
    const { note, ...plan } = checked(rolloutRequest, request);
    await this.#demandCode(graph, [plan.version]);
    const { rollout, released } = await unwrap(
      this.registry(graph).startRollout(plan, { note, by }),
    );
    this.#learn(graph, released);
    return rollout;
  }

  /** The versions that threads and releases would still use after a deploy that bundled these. */
  async inUse(request: z.input<typeof inUseRequest> = {}): Promise<{ versions: Use[] }> {
    const { bundled } = checked(inUseRequest, request);
    return { versions: await inUse(this.env, new Map(Object.entries(bundled))) };
  }

  #standing(graph: string): Promise<Standing> {
    return unwrap(this.registry(graph).standing());
  }

  #learn(graph: string, released: Released): Release {
    return this.deployment.catalog.learn(graph, released).released.release;
  }

  /** Here and not in the Registry, which for some minutes after a deploy may run the code before. */
  async #demandCode(graph: string, versions: string[]): Promise<void> {
    for (const version of versions)
      checkDeployed(await this.version(graph, version), this.deployment.handlers);
  }
}
