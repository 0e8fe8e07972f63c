// One case, run to its end by the real pump on a clock of its own, so that no case waits for another.
import { setImmediate } from "node:timers/promises";
import { labelOf } from "../core/flow.ts";
import { attempt, EdgeweaveError } from "../errors.ts";
import type { Tally } from "../graph/coverage.ts";
import type { Json, JsonObject } from "../graph/json.ts";
import { graphOf, type Version } from "../graph/version.ts";
import { momentsAfter } from "../history/moments.ts";
import { decisionCommand } from "../operations/decisions.ts";
import type { Operations } from "../operations/operations.ts";
import type { Handlers } from "../runtime/handler.ts";
import { Journal } from "../runtime/journal.ts";
import { Host } from "../testing/host.ts";
import { Stage } from "../testing/stage.ts";
import { VirtualClock } from "../testing/virtual-clock.ts";
import type { ThreadView, Wait } from "../views/thread.ts";
import { Cast, type Company, OUT_OF_BUDGET } from "./cast.ts";
import { type Answer, entry, type NamedCase, Turns } from "./suite.ts";

/** What a case is scored on. */
export interface Outcome<State = JsonObject>
  extends Pick<ThreadView<State>, "status" | "verdict" | "state" | "error"> {
  /** The node of each step, in order of finishing. */
  path: string[];
  /** The exit that each node last took. */
  exits: Record<string, string>;
  /** For each effect, the input of each visit that would have been carried out, and of each undo. */
  effects: Record<string, Json[]>;
  undos: Record<string, Json[]>;
  /** The nodes at which people were asked. */
  asked: string[];
  /** `null` if a model has no price. */
  costUsd: number | null;
  /** Along the slowest lane, without the time spent waiting for people, events and sleeps. */
  latencyMs: number;
}

export interface Trial {
  outcome: Outcome;
  /** The state with its sensitive parts masked. */
  shown: JsonObject;
  tally: Tally;
  journal: Journal;
  /** Why it could not be run to its end. */
  problem?: string;
}

/** A version with what the pump must know of its handlers. They have no code. */
export interface Piece {
  version: Version;
  declarations: Handlers;
  company: Company;
}

const START = Date.parse("2030-01-01T00:00:00Z");
const ENDED = ["completed", "failed", "cancelled", "held"];

/** Gives the reason if the answer is not one for this wait. */
function give(
  operations: Operations,
  wait: Wait,
  answer: Exclude<Answer, "ignore">,
): string | undefined {
  const said = typeof answer === "string" ? { approved: answer === "approve" } : answer;
  const refusal = attempt(() => {
    if (wait.kind === "wait" && "event" in said)
      return operations.submit({ type: "signal", name: wait.event, data: said.event });
    if (!("to" in wait) || "event" in said)
      throw new EdgeweaveError("invalid_answer", "A wait takes {event}, and nothing else does.");
    const people = "approved" in said && said.approved ? wait.to.slice(0, wait.need) : [wait.to[0]];
    return people.map((by = "", index) => {
      // The first to approve makes the edits, and the others approve what came of them.
      const { hash } = index === 0 ? wait : operations.approval(wait.id, by);
      const request = index === 0 ? said : { approved: true };
      return operations.submit(decisionCommand(wait.id, { ...request, by, hash }, "eval"));
    });
  });
  return refusal instanceof EdgeweaveError
    ? `The answer for "${wait.node}" was refused: ${refusal.message}`
    : undefined;
}

function outcomeOf(
  view: ThreadView,
  steps: { node: string; exit: string }[],
  stage: Stage,
  { version }: Piece,
): Omit<Outcome, "asked" | "latencyMs"> {
  const { status, verdict, state, error, usage } = view;
  // An effect's attempts share a key.
  const visits = new Map(stage.calls.map((call) => [call.key, call]));
  const inputs = Map.groupBy(visits.values(), ({ node }) => node);
  const labels = effectsOf(version);
  const sent = (suffix: string): Record<string, Json[]> =>
    Object.fromEntries(
      labels.map((label) => [
        label,
        (inputs.get(label + suffix) ?? []).map(({ input }) => input as Json),
      ]),
    );
  return {
    ...{ status, verdict, state, error },
    path: steps.map(({ node }) => node),
    exits: Object.fromEntries(steps.map(({ node, exit }) => [node, exit])),
    effects: sent(""),
    undos: sent(".undo"),
    costUsd: usage ? usage.costUsd : 0,
  };
}

const effects = new WeakMap<Version, string[]>();

function effectsOf(version: Version): string[] {
  const labels =
    effects.get(version) ??
    [...graphOf(version).everyNode()].flatMap(({ label, node }) =>
      node.kind === "effect" ? label : [],
    );
  effects.set(version, labels);
  return labels;
}

export async function drive(piece: Piece, given: NamedCase): Promise<Trial> {
  const { version, declarations, company } = piece;
  const { meter, settings } = company;
  const clock = new VirtualClock(START);
  const [stage, cast, turns] = [new Stage(clock), new Cast(company, given), new Turns()];
  const answering = Object.fromEntries([...declarations.keys()].map((name) => [name, cast.answer]));
  const errors: unknown[] = [];
  const host = new Host({
    clock,
    env: company.env,
    handlers: (life) => stage.cast(declarations, answering, life),
    crashes: () => false,
    announces: false,
    deliver: () => undefined,
    report: (error) => errors.push(error),
  });
  const { operations } = host;
  const met = new Set<string>();
  const asked: string[] = [];

  /** Whether it answered one. */
  function attend(waits: Wait[]): boolean {
    const wait = waits.find(({ id, kind }) => kind !== "sleep" && !met.has(id));
    if (!wait) return false;
    met.add(wait.id);
    if ("to" in wait) asked.push(wait.node);
    const script = entry(given.answers, wait.node) ?? entry(settings.answers, wait.node);
    const answer = script && turns.pick(wait.node, script);
    if (!answer) cast.problem = `"${wait.node}" waits, and "answers" has nothing for it.`;
    else if (answer !== "ignore") cast.problem = give(operations, wait, answer);
    return true;
  }

  if (meter.outOfSteps) cast.problem = OUT_OF_BUDGET;
  operations.start({ id: `eval-${given.id}`, version, pinned: false, input: given.input });
  let [idleMs, counted] = [0, 0];
  let view: ThreadView;
  for (;;) {
    await setImmediate();
    if (await stage.quiet()) continue;
    if (errors.length > 0) throw errors[0];
    view = await operations.read(0, true);
    meter.steps += view.steps - counted;
    counted = view.steps;
    if (cast.problem || ENDED.includes(view.status)) break;
    if (meter.outOfSteps) cast.problem = OUT_OF_BUDGET;
    if (cast.problem || attend(view.waits)) continue;
    const [before, idle] = [clock.now(), view.status === "waiting"];
    // With no alarm, nothing is left that could move a waiting thread.
    if (idle && host.store.alarm === null) break;
    if (!clock.step(Number.MAX_SAFE_INTEGER)) throw new Error(`The case "${given.id}" is stuck.`);
    if (idle) idleMs += clock.now() - before;
  }
  const [{ state: shown }, tally] = [await operations.read(0), operations.tally()];
  host.kill();
  const journal = new Journal(host.store);
  const steps = Array.from(momentsAfter(journal, 0), ({ flow, fact }) => ({
    node: labelOf(flow),
    exit: fact.exit,
  }));
  const latencyMs = clock.now() - START - idleMs;
  const outcome = { ...outcomeOf(view, steps, stage, piece), asked, latencyMs };
  return { outcome, shown, tally, journal, problem: cast.problem };
}
