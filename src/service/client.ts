import { randomUUID } from "node:crypto";
import type * as z from "zod";
import { type BuiltGraph, inputFor } from "../builder/built.ts";
import { unwrap } from "../cloudflare/bindings.ts";
import { directoryOf } from "../cloudflare/directory/directory.ts";
import type { Claim } from "../cloudflare/registry/keys.ts";
import { invokerOf } from "../cloudflare/thread/object.ts";
import type { Status } from "../core/status.ts";
import { EdgeweaveError, type ErrorBody } from "../errors.ts";
import { type Coverage, coverage } from "../graph/coverage.ts";
import { type JsonObject, sha256, toJson } from "../graph/json.ts";
import { graphOf, packed } from "../graph/version.ts";
import { refusalOf } from "../http/guards.ts";
import type { ApprovalView } from "../views/approval.ts";
import type { StatusCount } from "../views/metrics.ts";
import { type Metrics, metricsOf } from "../views/metrics.ts";
import type { Page } from "../views/page.ts";
import type { ApprovalItem, ThreadItem } from "../views/summary.ts";
import { freshLink } from "./approvals.ts";
import { GraphClient } from "./releases/publishing.ts";
import {
  approvalsRequest,
  bulkRequest,
  checked,
  linkRequest,
  metricsRequest,
  startRequest,
  threadsRequest,
} from "./requests.ts";
import {
  type AnswerRequest,
  type DecisionRequest,
  decisionCommand,
  ownerOf,
} from "./threads/decisions.ts";
import { type Acknowledgement, ThreadHandle } from "./threads/handle.ts";
import { Heirs } from "./threads/heirs.ts";
import type { Invoke } from "./threads/operations.ts";
import type { Start } from "./threads/starts.ts";
import { keyIn } from "./threads/thread-key.ts";

/** A thread that a bulk request found, with its status afterwards, or why nothing was done to it. */
export type BulkItem = Acknowledgement & { error?: ErrorBody };

const applicable: Record<"cancel" | "retry", Status[]> = {
  cancel: ["running", "waiting", "held"],
  retry: ["failed"],
};

/** `created` is false when a thread with this id and input was there already. */
export type Started<State> = ThreadHandle<State> & Claim;

/**
 * The API, for code inside the Worker. A method that is refused throws an `EdgeweaveError`.
 *
 * @example
 * const thread = await app.client(env).start(support, { ticket }, { id: ticket.id });
 * const { status, state } = await thread.read({ wait: "5s" });
 */
export class Client extends GraphClient {
  readonly #invoke: Invoke = invokerOf(this.env);
  readonly #heirs = new Heirs(this.env, this.#invoke);

  /**
   * Starts a thread, on the graph's release unless `version` names another. With `anyInput`, as for a
   * trigger, a thread of this graph that has the `id` counts as this start, whatever its input was.
   */
  async start<State = JsonObject, Input = JsonObject>(
    graph: BuiltGraph<State, Input> | string,
    input: NoInfer<Input>,
    { anyInput, ...options }: { id?: string; version?: string; anyInput?: boolean } = {},
  ): Promise<Started<State>> {
    const named = typeof graph === "string";
    const request = checked(startRequest, { ...options, graph: named ? graph : graph.id, input });
    const json = toJson(named ? request.input : inputFor(graph, request.input), "input");
    const { catalog, postOffice } = this.deployment;
    const id = request.id ?? randomUUID();
    const version = await (request.version
      ? catalog.version(this.env, request.graph, request.version)
      : catalog.forThread(this.env, request.graph, id));
    // Better to refuse a start, which its sender repeats, than to ask people who would never hear of it.
    const [unreachable] = postOffice.findings(graphOf(version), this.env);
    if (unreachable)
      throw new EdgeweaveError("not_configured", `${version.graph}: ${unreachable.message}`);
    const claim = await this.#begin({
      id,
      version: packed(version),
      pinned: request.version !== undefined,
      anonymous: request.id === undefined,
      anyInput,
      input: json,
    });
    return Object.assign(this.thread<State>(claim.id), claim);
  }

  async #begin(start: Start): Promise<Claim> {
    const graph = graphOf(start.version);
    const { fields, document } = graph;
    const key = document.key && keyIn(graph, fields.firstView(fields.checkInput(start.input)));
    if (!key) return { id: start.id, created: await this.#invoke(start.id, "start", start) };
    const terms = { spare: document.key?.onConflict === "drop", order: key.order };
    return unwrap(this.registry(document.id).claim(key.hash, terms, start));
  }

  /** The latest thread that started under this key, or the one that the event with this id went to before. */
  async threadByKey<State = JsonObject>(
    graph: string,
    key: string,
    event?: string,
  ): Promise<ThreadHandle<State>> {
    const id = await unwrap(this.registry(graph).holder(sha256(String(key)), event));
    if (id === undefined)
      throw new EdgeweaveError("unknown_thread", `No thread of "${graph}" has that key.`);
    return this.thread(id);
  }

  thread<State = JsonObject>(id: string): ThreadHandle<State> {
    return new ThreadHandle(
      this.#invoke,
      (graph, version) => this.version(graph, version),
      id,
      this.#heirs,
    );
  }

  /** The graphs that have been deployed or published. */
  async graphs(): Promise<{ id: string }[]> {
    const ids = new Set(await directoryOf(this.env).graphs());
    return [...ids].sort().map((id) => ({ id }));
  }

  /** Newest first. Lists follow the threads by a moment, and by longer when the Directory has been down. */
  async threads(filter: z.input<typeof threadsRequest> = {}): Promise<Page<ThreadItem>> {
    return directoryOf(this.env).threads(checked(threadsRequest, filter));
  }

  /** Open approvals and questions, oldest first. With `to`, those that wait for that person. */
  async approvals(filter: z.input<typeof approvalsRequest> = {}): Promise<Page<ApprovalItem>> {
    return directoryOf(this.env).approvals(checked(approvalsRequest, filter));
  }

  /** Cancels or retries one page of the threads that a filter finds. Go on with `next` as `after`. */
  async bulk(
    type: keyof typeof applicable,
    request: z.input<typeof bulkRequest>,
  ): Promise<Page<BulkItem>> {
    const { dryRun, ...filter } = checked(bulkRequest, request);
    const status = applicable[type].filter((one) => filter.status?.includes(one) ?? true);
    const { items, next } = await directoryOf(this.env).threads({ ...filter, status });
    const act = async ({ id, status: listed }: ThreadItem): Promise<BulkItem> =>
      dryRun
        ? { id, status: listed }
        : this.#invoke(id, "submit", { type }, status).catch((error) => ({
            id,
            status: listed,
            error: refusalOf(error).body,
          }));
    return { items: await Promise.all(items.map(act)), next };
  }

  /** The parts of a version that its threads have been through, and those that they never have. */
  async coverage(graph: string, version: string): Promise<Coverage> {
    return coverage(
      graphOf(await this.version(graph, version)),
      await directoryOf(this.env).tally(graph, version),
    );
  }

  /** Totals for each graph, told apart further `by` version and labels, and how many threads are unfinished now. */
  async metrics(
    request: z.input<typeof metricsRequest> = {},
  ): Promise<{ items: Metrics[]; unfinished: StatusCount[] }> {
    const query = checked(metricsRequest, request);
    const directory = directoryOf(this.env);
    const [groups, unfinished] = await Promise.all([
      directory.groups(query),
      directory.statusCounts(query),
    ]);
    return { items: groups.map(metricsOf), unfinished };
  }

  /** Decides an approval, or answers a question. `via` names the channel in the record. */
  async decide(
    wait: string,
    decision: DecisionRequest | AnswerRequest,
    via?: string,
  ): Promise<Acknowledgement> {
    return this.#invoke(ownerOf(wait), "submit", decisionCommand(wait, decision, via));
  }

  /** An approval, open or decided. With `to`, only if that person was asked. */
  async approval(wait: string, to?: string): Promise<ApprovalView> {
    return this.#invoke(
      ownerOf(wait),
      "approval",
      wait,
      to === undefined ? to : checked(linkRequest, { to }).to,
    );
  }

  /** A link for one of the people now asked. `base` is the address at which the app is served. */
  async link(wait: string, to: string, base: string, via = "link"): Promise<string> {
    return freshLink(this, this.env, base, { wait, to, via });
  }
}
