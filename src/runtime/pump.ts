// Keeps what is running in line with what the thread wants. A request only commits facts and sets
// the alarm; the alarm runs the handlers, many steps at a time, with a commit before each.

import { backoffMs } from "../backoff.ts";
import { isEager, isSettled, nextTimer, wakeAt } from "../core/agenda.ts";
import { decide, type Input, isWanted } from "../core/decide.ts";
import type { Outcome } from "../core/outcome.ts";
import type { Thread } from "../core/thread.ts";
import { Turn } from "../core/turn.ts";
import { EdgeweaveError } from "../errors.ts";
import { effortSpent } from "../graph/effort.ts";
import { limits } from "../limits.ts";
import { Alarm, type AlarmChange } from "./alarm.ts";
import { expiryOf, graveOf, sweep, sweepAt } from "./deletion.ts";
import { outcomeOf } from "./handler.ts";
import { Idling } from "./idling.ts";
import { Journal } from "./journal.ts";
import { Lister } from "./lister.ts";
import type { Ports } from "./ports.ts";
import { type Outlets, Run, type TextPart } from "./run.ts";

/** A slice that goes on tells the Directory after this long, and then this often. */
const LISTING_MS = { first: 1000, next: 3000 };

export class Pump {
  readonly journal: Journal;
  /**
   * Called after each commit, and with each piece of text that a handler streams. "forgotten" says
   * that the thread in memory was dropped, after a failed write or for a deletion, and is not to be read.
   */
  readonly watchers = new Set<(news?: TextPart | "forgotten") => void>();
  readonly #ports: Ports;
  readonly #lister: Lister;
  readonly #idling: Idling;
  readonly #runs = new Set<Run>();
  /** From the handlers, for the next commit. */
  #results: (Extract<Input, { type: "result" | "charge" }> & { attempt: Run })[] = [];
  #thread: Thread | undefined;
  readonly #alarm = new Alarm();
  #afterCrash = false;
  /** The next load follows no crash. */
  #unloaded = false;
  #failures = 0;

  readonly #outlets: Outlets = {
    charge: (attempt, charge) => {
      const input = { type: "charge", attempt, ...charge } as const;
      // A closing charge shares a row with the result that follows it.
      if (!charge.opening && this.#runs.has(attempt)) this.#results.push(input);
      else if (attempt.thread === this.#thread) this.submit(attempt.thread, input);
    },
    stream: (run, part) => {
      if (this.#runs.has(run)) for (const watcher of this.watchers) watcher(part);
    },
  };

  constructor(ports: Ports) {
    this.#ports = ports;
    this.journal = new Journal(ports.store);
    this.#idling = new Idling(ports.clock);
    this.#lister = new Lister(ports, (thread, seq) => {
      try {
        if (thread === this.#thread)
          this.submit(thread, seq ? { type: "listed", seq } : { type: "tick" });
      } catch (error) {
        ports.report(error);
      }
      this.#idling.wake();
    });
  }

  /** The thread, brought up to the present, if there is one. This also repairs its alarm. */
  open(): Thread | undefined {
    const thread = this.#load();
    if (thread) this.submit(thread, { type: "tick" });
    else this.#tendGrave();
    return thread;
  }

  /** What the running handlers have streamed so far. */
  said(): TextPart[] {
    return [...this.#runs].flatMap((run) => run.said ?? []);
  }

  /** Commits what follows from `input`, then throws if it was refused. */
  submit(thread: Thread, input: Input): void {
    this.#thread = thread;
    let refusal: EdgeweaveError | undefined;
    const { facts } = this.#commit(thread, (turn) => {
      refusal = decide(turn, input);
    });
    this.#abortUnwanted(thread);
    if (facts.length > 0) this.#idling.wake();
    if (refusal) throw refusal;
  }

  /** Lets go of the thread's memory, unless something is under way. Whatever comes next loads it again. */
  unload(): void {
    const busy = this.#runs.size + this.#results.length + this.watchers.size > 0;
    if (busy || this.#alarm.ringing || !this.#thread) return;
    this.#thread = undefined;
    this.#unloaded = true;
  }

  /** Deletes the thread. Its alarm does what is left to do. */
  remove(thread: Thread): void {
    this.#forget();
    const alarm = this.#alarm.clamped(this.#ports.clock.now());
    this.journal.bury(graveOf(thread, this.#ports), alarm);
    this.#alarm.stored(alarm);
  }

  /** Never throws: the platform gives up on an alarm after six tries, and this does not. */
  async alarm(scheduledTime: number, isRetry: boolean): Promise<void> {
    const { clock, report } = this.#ports;
    this.#alarm.ring(scheduledTime);
    this.#afterCrash ||= isRetry;
    try {
      const thread = this.#load();
      if (thread) await this.#slice(thread);
      else await sweep(this.journal, this.#ports);
      this.#alarm.ringing = this.#afterCrash = false;
      const rested = this.open();
      if (rested && (this.#expiry(rested, clock.now()) ?? Infinity) <= clock.now())
        this.remove(rested);
      this.#failures = 0;
    } catch (error) {
      report(error);
      this.#forget();
      // Only a deploy mends a newer format, and the count of failures is lost after ten idle seconds.
      const lasting = error instanceof EdgeweaveError && error.code === "newer_format";
      const retryMs = backoffMs(lasting ? Infinity : 1000 * 2 ** this.#failures++);
      this.#setAlarm(this.#alarm.clamped(clock.now() + retryMs));
    } finally {
      this.#alarm.ringing = false;
      this.#idling.end();
    }
  }

  #load(): Thread | undefined {
    if (this.#thread) return this.#thread;
    const thread = this.journal.load();
    if (!thread) return undefined;
    const { ready, running } = thread.live.phases;
    this.#afterCrash ||= !this.#unloaded && ready.size + running.size > 0;
    this.#unloaded = false;
    this.submit(thread, { type: "recover", handlers: this.#ports.handlers });
    return thread;
  }

  /** Memory is ahead of storage, so it goes. The next load treats this as a crash. */
  #forget(): void {
    for (const run of this.#runs) run.controller.abort();
    this.#runs.clear();
    this.#results = [];
    this.#thread = undefined;
    this.#idling.wake();
    for (const watcher of this.watchers) watcher("forgotten");
  }

  /** Its last totals reach the Directory before it is deleted. */
  #expiry(thread: Thread, now: number): number | undefined {
    return this.#lister.dueAt(thread, now) === undefined ? expiryOf(thread, now) : undefined;
  }

  #setAlarm(alarm: AlarmChange): void {
    if (alarm !== undefined) this.#ports.store.commit({ rows: [], alarm });
    this.#alarm.stored(alarm);
  }

  #tendGrave(): void {
    const [grave, now] = [this.journal.grave(), this.#ports.clock.now()];
    if (grave && !this.#alarm.ringing)
      this.#setAlarm(this.#alarm.changeFor(sweepAt(grave, now), now));
  }

  #wantedAt(thread: Thread, now: number): number {
    const upkeep = this.#lister.dueAt(thread, now) ?? this.#expiry(thread, now);
    return Math.min(wakeAt(thread, now) ?? Infinity, upkeep ?? Infinity);
  }

  #commit(thread: Thread, decideAll: (turn: Turn) => void): Turn {
    const turn = new Turn(thread, this.#ports.clock.now(), this.#ports.announces);
    try {
      decideAll(turn);
      const alarm = this.#alarm.ringing
        ? this.#alarm.whileRinging(this.#afterCrash, turn.now)
        : this.#alarm.changeFor(this.#wantedAt(thread, turn.now), turn.now);
      this.journal.commit(thread, turn.facts, turn.now, alarm);
      this.#alarm.stored(alarm);
    } catch (error) {
      this.#forget();
      this.#alarm.forget();
      throw error;
    }
    this.#ports.observe?.(thread, turn.facts);
    for (const watcher of this.watchers) watcher();
    return turn;
  }

  #abortUnwanted(thread: Thread): void {
    if (this.#runs.size === thread.live.phases.running.size) return;
    for (const run of this.#runs) {
      if (isWanted(run)) continue;
      this.#runs.delete(run);
      run.controller.abort();
    }
  }

  /** One commit: the results that have come in, and the start of whatever is ready after them. */
  #step(thread: Thread, most: number): Run[] {
    const { facts } = this.#commit(thread, (turn) => {
      // After a full turn a join may be decided and not yet closed, so nothing is taken until that is settled.
      if (!isSettled(thread)) decide(turn, { type: "tick" });
      let taken = 0;
      for (const result of this.#results) {
        if (!isSettled(thread)) break;
        taken++;
        if (result.type === "result") this.#runs.delete(result.attempt);
        decide(turn, result);
      }
      this.#results.splice(0, taken);
      decide(turn, { type: "launch", handlers: this.#ports.handlers, most });
    });
    const runs: Run[] = [];
    for (const fact of facts) {
      const flow = fact.type === "sent" ? thread.flows.get(fact.flow) : undefined;
      if (flow?.visit?.phase === "running") runs.push(new Run(thread, flow));
    }
    for (const run of runs) this.#runs.add(run);
    this.#abortUnwanted(thread);
    return runs;
  }

  async #start(attempt: Run): Promise<void> {
    let outcome: Outcome;
    try {
      outcome = outcomeOf(await attempt.call(this.#ports, this.#outlets));
    } catch (error) {
      outcome = { fault: attempt.faultOf(error, this.#ports.env) };
    }
    if (!this.#runs.has(attempt)) return;
    this.#results.push({ type: "result", attempt, outcome });
    this.#idling.wake();
  }

  async #slice(thread: Thread): Promise<void> {
    const { clock, store } = this.#ports;
    const began = clock.now();
    let room: number = limits.sliceCalls;
    let listAt = began + LISTING_MS.first;
    let effort = 0;
    while (this.#thread === thread) {
      effort -= effortSpent();
      const runs = this.#step(thread, room);
      effort += effortSpent();
      // A handler that kills the object would take the record of its own start with it.
      if (this.#afterCrash && runs.length > 0) await store.sync();
      for (const run of runs) if (this.#runs.has(run)) void this.#start(run);
      const now = clock.now();
      room =
        now - began < limits.sliceMs && effort < limits.effort
          ? room - Math.max(1, runs.length)
          : 0;
      const eager = isEager(thread);
      // A spent slice stays with its running handlers, but not at the cost of work that is ready.
      const over = eager ? room <= 0 : now - began >= limits.alarmMs;
      const idle = !eager && this.#runs.size === 0;
      if (over || idle || now >= listAt) {
        this.#lister.send(thread);
        listAt = now + LISTING_MS.next;
      }
      const { awaitedUntil } = this.#lister;
      if (over || (idle && awaitedUntil <= now)) return;
      if (eager || this.#results.length > 0) continue;
      const listing = idle
        ? awaitedUntil
        : Math.max(listAt, this.#lister.dueAt(thread, now) ?? Infinity);
      await this.#idling.until(
        Math.min(nextTimer(thread)?.at ?? Infinity, began + limits.alarmMs, listing),
      );
    }
  }
}
