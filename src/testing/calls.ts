// Runs handlers on a virtual clock, and knows which are at work, so that time moves only when none is.
import { setImmediate } from "node:timers/promises";
import { after, type Duration } from "../base/duration.ts";
import type { Json } from "../base/json.ts";
import type { Context, Handler, Handlers, Site } from "../runtime/handler.ts";
import type { Clock } from "../runtime/ports.ts";

/** What a replacement is given: a handler's context, and two ways to wait. */
export interface TestContext extends Context {
  /** Waits on the virtual clock. */
  sleep(duration: Duration): Promise<void>;
  /** Never answers. A bare promise that never settles would keep the harness waiting for it. */
  hang(): Promise<never>;
}

export type Replacement<Input, Output = unknown> = (
  input: Input,
  context: TestContext,
  site: Site,
) => Output;

/** One start of a handler. */
export interface HandlerCall {
  thread: string;
  /** The node, or `NODE.undo`. */
  node: string;
  input: Json;
  key: string;
}

export const callLabel = ({ node }: Context, site: Site): string =>
  site.call === site.node ? node : `${node}.undo`;

const never = (): Promise<never> => new Promise(() => {});

export class CallTracker {
  readonly calls: HandlerCall[] = [];
  /** What the pump has reported, for `settled` to throw. */
  readonly errors: unknown[] = [];
  readonly #clock: Clock;
  readonly #working = new Set<Context>();
  readonly #waiting: (() => void)[] = [];

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Resolves once nothing more can happen until time passes. */
  async settled(): Promise<void> {
    await setImmediate();
    while (this.#working.size > 0) {
      await new Promise<void>((wake) => this.#waiting.push(wake));
      await setImmediate();
    }
    if (this.errors.length > 0) throw this.errors.shift();
  }

  #rest(context: Context): void {
    this.#working.delete(context);
    if (this.#working.size === 0) for (const wake of this.#waiting.splice(0)) wake();
  }

  #extended(context: Context, life: AbortSignal): TestContext {
    const hang = (): Promise<never> => {
      this.#rest(context);
      return never();
    };
    const sleep = async (duration: Duration): Promise<void> => {
      this.#rest(context);
      await new Promise<void>((wake) => this.#clock.at(after(this.#clock.now(), duration), wake));
      if (life.aborted) await never();
      this.#working.add(context);
    };
    return { ...context, sleep, hang };
  }

  /** `handlers` for one instance, each giving way to the replacement for its call, if there is one. */
  tracked(
    handlers: Handlers,
    replacementFor: (label: string, handler: string) => Replacement<never> | undefined,
    life: AbortSignal,
  ): Handlers {
    const mine = new Set<Context>();
    life.addEventListener("abort", () => {
      for (const context of mine) this.#rest(context);
    });
    const runOf =
      (name: string, handler: Handler): Handler["run"] =>
      async (input, context, site) => {
        if (life.aborted) return never();
        const node = callLabel(context, site);
        const replacement = replacementFor(node, name);
        this.calls.push({ thread: context.thread, node, input, key: context.key });
        mine.add(context);
        this.#working.add(context);
        context.signal.addEventListener("abort", () => this.#rest(context));
        try {
          return await (replacement
            ? replacement(input as never, this.#extended(context, life), site)
            : handler.run(input, context, site));
        } finally {
          mine.delete(context);
          this.#rest(context);
        }
      };
    return new Map(
      [...handlers].map(([name, handler]) => [name, { ...handler, run: runOf(name, handler) }]),
    );
  }
}
