import { randomUUID } from "node:crypto";
import type * as z from "zod";
import type { Tally } from "../../core/upkeep/tally.ts";
import { EdgeweaveError } from "../../errors.ts";
import { millis } from "../../graph/duration.ts";
import { type JsonObject, toJson } from "../../graph/json.ts";
import { idSchema } from "../../graph/names.ts";
import { valueProblem } from "../../graph/values.ts";
import type { Version } from "../../graph/version.ts";
import type { MigrationPlan } from "../../history/migration/migrate.ts";
import type { DecisionRecord } from "../../history/record.ts";
import type { Replayed } from "../../history/replay/replay.ts";
import type { Step, StepWithState } from "../../history/steps.ts";
import type { Page } from "../../views/page.ts";
import type { ThreadView } from "../../views/thread.ts";
import {
  checked,
  eventRequest,
  forkRequest,
  migrateRequest,
  pageRequest,
  readRequest,
  replayRequest,
  resolveRequest,
  stepRequest,
  watchRequest,
} from "../requests.ts";
import { mappedBy } from "./mapping.ts";
import type { Invoke } from "./operations.ts";
import type { Start } from "./starts.ts";
import type { ThreadKey } from "./thread-key.ts";
import { type ThreadEvent, watch } from "./watch.ts";

export type Acknowledgement = Pick<ThreadView, "id" | "status">;
/** Finds a stored version of a graph. */
export type Versions = (graph: string, version: string) => Promise<Version>;

/** Keeps one thread live for each key. A method throws if the thread may not have the key. */
export interface KeyTaker {
  /** Gives whether the fork is new. `edited` has the fields of its `set`. */
  startLiveFork(parent: string, start: Start, edited: string[]): Promise<boolean>;
  /** For a fork that so far has only reused receipts. */
  takeOwnKey(id: string): Promise<void>;
  /** For a thread that is about to be migrated. */
  takeNewKey(id: string, key: ThreadKey, dryRun: boolean): Promise<void>;
}

/** A version by its hash, or a graph that was built in code. */
type Target = string | { version: Version };
type Aimed<Request> = Omit<Request, "version"> & { version?: Target };

function hashed(request: { version?: Target } | undefined): object {
  const hash = (request?.version as Partial<Exclude<Target, string>> | undefined)?.version?.version;
  return hash ? { ...request, version: hash } : { ...request };
}

/** One thread, by its id. A method that is refused throws an `EdgeweaveError`. */
export class ThreadHandle<State = JsonObject> {
  readonly id: string;
  readonly #invoke: Invoke;
  readonly #versions: Versions;
  readonly #keys: KeyTaker | undefined;

  /** Without `keys`, as in the harness, a graph's key is not enforced. */
  constructor(invoke: Invoke, versions: Versions, id: string, keys?: KeyTaker) {
    if (!idSchema.safeParse(id).success)
      throw new EdgeweaveError("unknown_thread", "No thread can have that id.");
    this.#invoke = invoke;
    this.#versions = versions;
    this.#keys = keys;
    this.id = id;
  }

  /** With `wait`, the reply is held that long while the thread is running. */
  async read(options: z.input<typeof readRequest> = {}): Promise<ThreadView<State>> {
    const { wait, reveal } = checked(readRequest, options);
    return (await this.#invoke(
      this.id,
      "read",
      wait ? millis(wait) : 0,
      reveal,
    )) as ThreadView<State>;
  }

  async steps(page: z.input<typeof pageRequest> = {}): Promise<Page<Step>> {
    const { after, limit } = checked(pageRequest, page);
    return this.#invoke(this.id, "steps", after, limit);
  }

  /** A step, with the state as its flow saw it afterwards. */
  async step(step: number | string): Promise<StepWithState> {
    return this.#invoke(this.id, "step", checked(stepRequest, { step }).step);
  }

  /** Its steps as they finish and its status as it changes, until it ends or has stood still for five minutes. */
  async *watch(options: z.input<typeof watchRequest> = {}): AsyncGenerator<ThreadEvent> {
    for await (const event of watch(this.#invoke, this.id, checked(watchRequest, options).after))
      if (event) yield event;
  }

  /** How often it has left each node by each exit and edge, for `coverage`. */
  tally(): Promise<Tally> {
    return this.#invoke(this.id, "tally");
  }

  /** Each effect, with its receipt and the approval, joins and evidence that it rested on. */
  record(): Promise<DecisionRecord> {
    return this.#invoke(this.id, "record");
  }

  /** The whole thread as one file, for `replay` in a test. Nothing in it is masked. */
  export(): Promise<ReadableStream<Uint8Array>> {
    return this.#invoke(this.id, "export");
  }

  async #version(target: Target | undefined): Promise<Version | undefined> {
    if (typeof target !== "string") return target?.version;
    return this.#versions(await this.#invoke(this.id, "graph"), target);
  }

  /** Goes through its steps again by the rules of `version`, or of its own, and calls nothing. */
  async replay(request: Aimed<z.input<typeof replayRequest>> = {}): Promise<Replayed> {
    checked(replayRequest, hashed(request));
    return this.#invoke(this.id, "replay", await this.#version(request.version));
  }

  /**
   * A new thread that goes on from just after `step`. Its approvals are asked again.
   *
   * @example
   * const stricter = await thread.fork({ step: 1, set: { threshold: 9 } });
   */
  async fork(request: Aimed<z.input<typeof forkRequest>>): Promise<this & { created: boolean }> {
    const { id, version: _, set, ...rest } = checked(forkRequest, hashed(request));
    const branching = { ...rest, set: toJson(set, "set") as JsonObject };
    const version = await this.#version(request.version);
    const base = await this.#invoke(this.id, "branch", { ...branching, version });
    const start = {
      ...base,
      id: id ?? randomUUID(),
      anonymous: !id,
      pinned: true,
      input: [this.id, branching],
    };
    const created = await (this.#keys && branching.effects === "live"
      ? this.#keys.startLiveFork(this.id, start, Object.keys(branching.set))
      : this.#invoke(start.id, "start", start));
    const Handle = this.constructor as new (
      ...args: ConstructorParameters<typeof ThreadHandle>
    ) => this;
    return Object.assign(new Handle(this.#invoke, this.#versions, start.id, this.#keys), {
      created,
    });
  }

  /**
   * Moves a waiting thread to another version, wholly or not at all.
   *
   * @example
   * await thread.migrate({ version, nodes: { gate: "signoff" }, state: ({ amount }) => ({ cents: amount * 100 }) });
   */
  async migrate(
    request: Omit<z.input<typeof migrateRequest>, "version" | "state"> & {
      version: Target;
      /** New values for some fields. The others are carried over. */
      state?: JsonObject | ((state: State) => object);
    },
  ): Promise<MigrationPlan> {
    const { state: given, ...rest } = request;
    const mapped =
      typeof given === "function"
        ? mappedBy(given, await this.read({ reveal: true }))
        : { state: given };
    const { state, ...how } = checked(migrateRequest, { ...hashed(rest), state: mapped.state });
    const problem = valueProblem(toJson(state, "state"));
    if (problem) throw new EdgeweaveError("invalid_request", `state: ${problem}.`);
    const version = (await this.#version(request.version)) as Version;
    const migration = { ...mapped, ...how, state, version };
    let reply = await this.#invoke(this.id, "migrate", migration);
    while ("needs" in reply) {
      await this.#keys?.takeNewKey(this.id, reply.needs, how.dryRun);
      reply = await this.#invoke(this.id, "migrate", migration, reply.needs.hash);
    }
    return reply;
  }

  /** Removes a thread that has ended or is waiting, with all its history. Nothing is undone. */
  delete(): Promise<Pick<ThreadView, "id">> {
    return this.#invoke(this.id, "delete");
  }

  /** What its handlers stream, as server-sent events, for as long as it is running. */
  text(): Promise<ReadableStream<Uint8Array>> {
    return this.#invoke(this.id, "text");
  }

  /** Its graph as Mermaid, with the way that it has taken marked. */
  drawing(): Promise<string> {
    return this.#invoke(this.id, "drawing");
  }

  /** Sends an event, which is kept until a `wait` node takes it. A repeated `id` is ignored. */
  async send(event: z.input<typeof eventRequest>): Promise<Acknowledgement> {
    const { name, id, data = null } = checked(eventRequest, event);
    return this.#invoke(this.id, "submit", {
      type: "signal",
      name,
      id,
      data: toJson(data, "data"),
    });
  }

  cancel(): Promise<Acknowledgement> {
    return this.#invoke(this.id, "submit", { type: "cancel" });
  }

  /** Takes a failed thread up again from where it failed. */
  retry(): Promise<Acknowledgement> {
    return this.#invoke(this.id, "submit", { type: "retry" });
  }

  /** Says what became of an effect whose outcome is unknown. */
  async resolve(resolution: z.input<typeof resolveRequest>): Promise<Acknowledgement> {
    const { output = null, ...rest } = checked(resolveRequest, resolution);
    if (rest.outcome === "retry" && (await this.#invoke(this.id, "wouldGoLive", rest.wait)))
      await this.#keys?.takeOwnKey(this.id);
    return this.#invoke(this.id, "submit", {
      type: "resolve",
      ...rest,
      output: toJson(output, "output"),
    });
  }
}
