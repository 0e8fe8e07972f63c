// Stand-ins for all that a thread calls: workers, a model, a receiver of effects, and channels.
import { noUsage } from "../src/core/bounds/usage.ts";
import { millis } from "../src/graph/duration.ts";
import type { Json, JsonObject } from "../src/graph/json.ts";
import { type Context, type Handler, Refused, type Site } from "../src/runtime/handler.ts";
import type { Parcel } from "../src/views/parcels.ts";
import type { HANDLERS } from "./subject.ts";
import { Injected, type Weather } from "./weather.ts";
import { type Call, type Position, visitOf, type Witness } from "./witness.ts";

export const AMOUNTS = [5, 50, 100, 700] as const;

const never = (): Promise<never> => new Promise(() => {});

export class Outside {
  readonly #weather: Weather;
  readonly #witness: Witness;
  readonly #answered = new Set<string>();

  constructor(weather: Weather, witness: Witness) {
    this.#weather = weather;
    this.#witness = witness;
  }

  /** For one instance of an object. Nothing leaves it once it has died. */
  handlers(life: AbortSignal, crash: () => void): Record<(typeof HANDLERS)[number], Handler> {
    const handler = (kind: Call["kind"], metered = false): Handler => ({
      run: async (input, context, site) => {
        const charge = (opening: boolean): void => {
          const usage = { ...noUsage, inputTokens: 10, estimated: opening ? 1 : -1 };
          if (metered) site.charge({ model: "stand-in", usage, opening });
        };
        charge(true);
        if (life.aborted || (metered && context.signal.aborted)) return never();
        const call = this.#record(kind, input as JsonObject, context);
        const result = kind === "task" ? this.#work(call) : this.#act(call, context.thread);
        if (this.#weather.strikes("crash in a handler", context.thread)) crash();
        await this.#take(site);
        if (life.aborted) return never();
        if (this.#answered.has(call.key)) this.#weather.occurred("result repeated", call.visit);
        this.#answered.add(call.key);
        charge(false);
        if (result instanceof Error) throw result;
        return result;
      },
    });
    return {
      work: handler("task"),
      think: handler("task", true),
      act: handler("effect"),
      revert: handler("undo"),
    };
  }

  #record(kind: Call["kind"], input: JsonObject, { thread, key, attempt }: Context): Call {
    const { name, at } = input as Position;
    const { calls, ledger } = this.#witness.of(thread);
    this.#witness.sawLog(thread, input.log);
    const [order, visit, repeats] = [this.#witness.next(), visitOf({ name, at }), ledger.has(key)];
    const call = { order, kind, name, at, visit, key, attempt, input, repeats };
    calls.push(call);
    this.#weather.trace(thread, "calls", kind, visit, {
      attempt,
      key: key.slice(0, 6),
      amount: input.amount,
    });
    return call;
  }

  /** However long it takes, it pays no heed to its signal. */
  async #take({ node }: Site): Promise<void> {
    const weather = this.#weather;
    if (weather.strikes("handler hangs")) await never();
    else if (weather.strikes("handler slow"))
      await weather.sleep(weather.dice.pick([1, 20, 2000, 4000]));
    else if (weather.strikes("handler outlasts its timeout"))
      await weather.sleep(millis(node.timeout) + weather.dice.pick([0, 1, 15, 1500, 61_000]));
  }

  #failure(): Error | undefined {
    const weather = this.#weather;
    if (weather.strikes("handler throws")) return new Injected("It went wrong.");
    if (!weather.strikes("handler refuses")) return undefined;
    return new Refused("No.", weather.dice.chance(50) ? { retryAfter: "3s" } : {});
  }

  #work({ visit, order, input }: Call): Json | Date | Error {
    const { dice } = this.#weather;
    if (this.#weather.strikes("result invalid")) return new Date(0);
    const values: JsonObject = { log: [{ visit, call: order }], amount: dice.pick(AMOUNTS) };
    const writes = (input.fields as string[]).map((field) => [field, values[field] ?? 1]);
    return (
      this.#failure() ?? {
        ...Object.fromEntries(writes),
        ...(dice.chance(4) && { $exit: "rejected" }),
      }
    );
  }

  #act(call: Call, thread: string): Json | Error {
    const { ledger } = this.#witness.of(thread);
    const failure = call.repeats ? undefined : this.#failure();
    if (failure) return failure;
    const done = ledger.get(call.key) ?? {
      call,
      receipt: { number: call.order, log: [{ visit: call.visit }] },
    };
    ledger.set(call.key, done);
    return this.#weather.strikes("effect's reply lost", call.visit)
      ? new Injected("No reply.")
      : done.receipt;
  }

  async deliver(thread: string, parcel: Parcel): Promise<Json> {
    const { told } = this.#witness.of(thread);
    if (parcel.kind === "notice") told.add(parcel.notice.request.id);
    if (parcel.kind === "news") told.add(parcel.news.status);
    await this.#weather.reach("channel down");
    return "message";
  }
}
