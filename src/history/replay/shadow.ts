// A second run of a thread, which calls nothing and keeps what each of its steps is compared by.

import { advance, catchUp, guard } from "../../core/advance.ts";
import { isSettled } from "../../core/agenda.ts";
import { decide, type Input } from "../../core/decide.ts";
import { evolve } from "../../core/evolve.ts";
import type { Fact, Left } from "../../core/facts.ts";
import { addressOf, type Flow, labelOf } from "../../core/flow.ts";
import { givenTo } from "../../core/nodes/call.ts";
import { nodeOf, rootOf, type Thread } from "../../core/thread.ts";
import { Turn } from "../../core/turn.ts";
import { touch } from "../../core/upkeep/live.ts";
import type { Visit } from "../../core/visit.ts";
import type { Json } from "../../graph/json.ts";
import type { CallNode } from "../../graph/traits.ts";
import { limits } from "../../limits.ts";

/** What a step is compared by. */
interface Mark {
  node: string;
  input: Json;
  exit: string;
  to: string;
}

/** What the visit was given: a handler's name and input, or what people were shown. */
export function inputAt(thread: Thread, flow: Flow): Json {
  const [visit, node] = [flow.visit as Visit, nodeOf(thread, flow)];
  if (visit.kind === "approval") return [node.kind, visit.payload];
  if (visit.kind !== "call") return [node.kind, visit.kind === "fork" ? visit.size : null];
  return [(node as CallNode).handler, givenTo(flow, node as CallNode)];
}

export function markOf(thread: Thread, flow: Flow, { exit, to = "nowhere", edge }: Left): Mark {
  const rejected = edge !== undefined && flow.live.graph.document.edges[edge]?.verdict;
  return {
    node: labelOf(flow),
    input: inputAt(thread, flow),
    exit,
    to: rejected ? `${to}, as rejected` : to,
  };
}

const moves = new Set<Fact["type"]>([
  "opened",
  "measured",
  "committed",
  "began",
  "left",
  "ended",
  "finished",
]);

/** Whether it moves a flow on. A shadow has the same of these, though it sends no notices. */
const isMove = (fact: Fact): boolean =>
  moves.has(fact.type) || (fact.type === "changed" && fact.why === "closed");

function movesIn({ counts, live }: Thread, facts: Fact[]): number {
  const couriers = new Map([...live.couriers].map(([channel, { id }]) => [channel, id]));
  let flows = counts.flows;
  return facts.filter((fact) => {
    if (fact.type === "opened") flows++;
    if (fact.type === "queued" && !couriers.has(fact.channel)) couriers.set(fact.channel, flows++);
    return isMove(fact) && !(fact.type === "began" && [...couriers.values()].includes(fact.flow));
  }).length;
}

export class Shadow extends Turn {
  declare now: number;
  /** By address: the visits that it is at, and the steps that the journal has not come to yet. */
  readonly visiting = new Map<string, Flow>();
  readonly ahead = new Map<string, Mark>();
  /** Moves in this row: those that it has made, those of the journal so far, and the most that fit. */
  #made = 0;
  #seen = 0;
  #room = Infinity;
  /** It takes its flows in the journal's order, since a restart changes which of those that are due goes first. */
  #isLed = false;

  constructor(thread: Thread, now: number) {
    super(thread, now);
    for (const flow of thread.flows.values())
      if (flow.visit) this.visiting.set(addressOf(flow), flow);
  }

  override get isFull(): boolean {
    const isAhead = this.#isLed && this.#made > this.#seen;
    return isAhead || this.#made >= this.#room || this.writtenBytes >= limits.turnBytes;
  }

  /** Starts the turn of a row of `thread`. Where that turn was full and left work for the next, so does this. */
  startRow(thread: Thread, at: number, facts: Fact[]): void {
    const wasFull = facts.length >= limits.turnFacts;
    this.#room = wasFull ? movesIn(thread, facts.slice(0, limits.turnFacts)) : Infinity;
    this.#made = this.#seen = this.writtenBytes = 0;
    this.now = at;
    if (!isSettled(this.thread)) this.#lineUp(thread, facts);
    // A crash is dealt with before deadlines are.
    if (facts.at(-1)?.type !== "loaded") catchUp(this);
    this.#isLed = true;
  }

  /** Does what needs nothing from outside, as far as `fact` at least. */
  keepUp(original: Flow, fact: Fact): void {
    if (!isMove(fact) || original.channel) return;
    const twin = this.#isLed && this.#made <= this.#seen && this.#twinOf(original);
    if (twin && fact.type === "opened") this.#dissolveQueue(twin);
    if (twin) touch(this.thread, twin);
    advance(this);
    this.#seen++;
    // On another version, it may need more moves to come as far.
    if (fact.type === "left" && !this.ahead.has(addressOf(original))) this.runOn();
  }

  /** Does all that is left of this turn, in its own order. */
  runOn(): void {
    this.#isLed = false;
    advance(this);
  }

  /** Puts what a full turn left in the row's order, since it is taken up between deadlines, unled. */
  #lineUp({ flows }: Thread, facts: Fact[]): void {
    for (const fact of facts.filter(isMove).reverse()) {
      const flow = "flow" in fact ? flows.get(fact.flow) : undefined;
      const twin = flow && !flow.channel && this.#twinOf(flow);
      if (twin) touch(this.thread, twin);
    }
  }

  /** Which map a flow queues at follows from moves that add no fact, so the queued ask again, last. */
  #dissolveQueue({ live: { fork } }: Flow): void {
    for (const waiting of fork?.queue.values() ?? [])
      this.thread.live.unsettled.unshift(...waiting);
    fork?.queue.clear();
  }

  #twinOf({ lane, live: { parent } }: Flow): Flow | undefined {
    if (!parent) return rootOf(this.thread);
    const fork = this.#twinOf(parent)?.live.fork;
    return lane === undefined ? fork?.undo : fork?.lanes[lane];
  }

  override emit(fact: Fact): void {
    const flow = "flow" in fact ? (this.thread.flows.get(fact.flow) as Flow) : undefined;
    if (flow && fact.type === "left") {
      this.ahead.set(addressOf(flow), markOf(this.thread, flow, fact));
      if (fact.to !== undefined) this.visiting.delete(addressOf(flow));
    }
    if (isMove(fact) && !flow?.channel) this.#made++;
    evolve(this.thread, fact, this.now);
    if (flow && fact.type === "began") this.visiting.set(addressOf(flow), flow);
  }

  /** A refusal shows as the step that then does not come. */
  take(input: Input): void {
    decide(this, input);
  }

  /** Applies a rule to its own flow at the address of the thread's, if it has an open visit there. */
  at(original: Flow, rule: (flow: Flow, visit: Visit) => void): void {
    const address = addressOf(original);
    if (!this.visiting.has(address) && !this.ahead.has(address)) this.runOn();
    const flow = this.visiting.get(address);
    const visit = flow?.visit;
    if (!flow || !visit || visit.phase === "over" || visit.kind !== original.visit?.kind) return;
    guard(this, flow, () => rule(flow, visit));
    if (!this.#isLed) advance(this);
  }
}
