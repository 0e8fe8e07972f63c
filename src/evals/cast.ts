// Who answers each call of one case. An effect or an undo is answered from data alone: no function
// of the graph's or of the suite's is in reach of `#effect`.

import { noUsage } from "../core/bounds/usage.ts";
import type { Charge } from "../core/nodes/call.ts";
import type { Outcome } from "../core/outcome.ts";
import { targetOf } from "../graph/diff/weakening.ts";
import { millis } from "../graph/duration.ts";
import { canonical, isObject, type Json, type JsonObject } from "../graph/json.ts";
import { modelHandlers } from "../graph/model-call.ts";
import { asText } from "../graph/values.ts";
import {
  FaultError,
  faultOf,
  type Handler,
  type Handlers,
  Refused,
  type Site,
} from "../runtime/handler.ts";
import type { Replacement, TestContext } from "../testing/stage.ts";
import { perform, type Take, Takes } from "./live.ts";
import type { Meter } from "./meter.ts";
import { entry, type NamedCase, type Settings, Turns } from "./suite.ts";

export const OUT_OF_BUDGET = "The budget ran out.";

/** What the cases of one run share. */
export interface Company {
  settings: Pick<Settings, "results" | "answers" | "prices" | "live">;
  scripts: Record<string, Replacement<never>>;
  /** Real handlers. None of them declares a mode. */
  tasks: Handlers;
  /** What some version at hand calls only as an effect. It does not run for another that calls it a task. */
  barred: Set<string>;
  env: object;
  meter: Meter;
  takes?: Takes;
}

interface Call {
  /** The node, or `NODE.undo`. */
  label: string;
  input: Json;
  context: TestContext;
  site: Site;
}

function outcomeFrom(result: JsonObject): Outcome {
  const { $error, $refused } = result;
  if ($refused !== undefined) return { fault: new Refused(asText($refused)).fault };
  return $error === undefined ? { output: result } : { fault: faultOf(asText($error), true) };
}

type Recorded = NonNullable<NamedCase["calls"]>[number];

function takeFrom({ handler, output = null, durationMs = 0, usage }: Recorded): Take {
  if (!usage) return { outcome: { output }, charges: [], durationMs };
  const { inputTokens, outputTokens, costUsd, unpriced = Number(costUsd === null) } = usage;
  const used = {
    inputTokens,
    outputTokens,
    costUsd: costUsd ?? 0,
    unpriced,
  };
  const charge = { model: handler, usage: { ...noUsage, ...used }, opening: true };
  return { outcome: { output }, charges: [charge], durationMs };
}

export class Cast {
  /** Why the case cannot go on. It is not the graph's fault, so no error edge may hide it. */
  problem: string | undefined;
  readonly #company: Company;
  readonly #case: NamedCase;
  readonly #turns = new Turns();
  readonly #recorded: Map<string, Recorded[]>;

  constructor(company: Company, given: NamedCase) {
    this.#company = company;
    this.#case = given;
    this.#recorded = Map.groupBy(given.calls ?? [], ({ node, handler, input }) =>
      canonical([node, handler, input]),
    );
  }

  readonly answer: Replacement<Json> = async (input, context, site) => {
    if (this.problem) return context.hang();
    const label = site.call === site.node ? context.node : `${context.node}.undo`;
    const call = { label, input, context, site: this.#priced(label, input, site) };
    const take = site.node.kind === "task" ? await this.#task(call) : this.#effect(call);
    if (!take?.outcome) return context.hang();
    const { latency } = this.#price(label, input, site);
    const durationMs = Math.round(latency ? millis(latency) : take.durationMs);
    if (durationMs > 0) await context.sleep(`${durationMs}ms`);
    if ("fault" in take.outcome) throw new FaultError(take.outcome.fault);
    return take.outcome.output;
  };

  #price(label: string, input: Json, { call }: Site): Settings["prices"][string] {
    const { prices } = this.#company.settings;
    const model = modelHandlers.has(call.handler) && isObject(input) ? String(input.model) : label;
    return entry(prices, label) ?? entry(prices, model) ?? entry(prices, call.handler) ?? {};
  }

  /** Charges a stated price at once, and then nothing for what the call says that it used. */
  #priced(label: string, input: Json, site: Site): Site {
    const { costUsd } = this.#price(label, input, site);
    if (costUsd === undefined) return site;
    site.charge({ model: label, usage: { ...noUsage, costUsd }, opening: true });
    const charge = ({ model, usage }: Charge): void =>
      site.charge({ model, usage: { ...usage, costUsd: 0, unpriced: 0 } });
    return { ...site, charge };
  }

  #play(take: Take, { context, site }: Call): Take {
    for (const charge of take.charges) if (!context.signal.aborted) site.charge(charge);
    return take;
  }

  /** From the case's results, then its recorded calls, then the suite's results. */
  #written(call: Call): Take | undefined {
    const { label, input, site } = call;
    const from = (results: Settings["results"]): Take | undefined => {
      const given = entry(results, label) ?? entry(results, site.call.handler);
      const result = given && this.#turns.pick(label, given);
      return result && { outcome: outcomeFrom(result), charges: [], durationMs: 0 };
    };
    const recorded = (): Take | undefined => {
      const key = this.#recorded.size > 0 ? canonical([label, site.call.handler, input]) : "";
      const calls = this.#recorded.get(key);
      return calls && this.#play(takeFrom(this.#turns.pick(key, calls)), call);
    };
    return from(this.#case.results) ?? recorded() ?? from(this.#company.settings.results);
  }

  #effect(call: Call): Take {
    return this.#written(call) ?? { outcome: { output: {} }, charges: [], durationMs: 0 };
  }

  async #task(call: Call): Promise<Take | undefined> {
    const { label, input, context, site } = call;
    const { scripts, tasks, barred, settings } = this.#company;
    const written = this.#written(call);
    if (written || context.signal.aborted) return written;
    const script = entry(scripts, label) ?? entry(scripts, site.call.handler);
    if (script) {
      const run: Handler["run"] = () => script(input as never, context, site);
      const take = await this.#spend({ run }, call);
      return take && { ...take, durationMs: 0 };
    }
    if (site.call.handler === "set")
      return { outcome: { output: input }, charges: [], durationMs: 0 };
    const isEffect = barred.has(targetOf(site.call));
    const handler = tasks.get(site.call.handler);
    if (handler && settings.live && !isEffect) return this.#live(handler, call);
    const lack = handler ? "live is off" : `its handler "${site.call.handler}" was not given`;
    const why = isEffect ? "it is an effect in another version" : lack;
    this.problem = `"${label}" has no result, script or recording of this input, and ${why}.`;
    return undefined;
  }

  async #live(handler: Handler, call: Call): Promise<Take | undefined> {
    const { takes, meter } = this.#company;
    const { label, input, context, site } = call;
    const same = takes && Takes.key(context.thread, label, input, site);
    // A retry, or another pass with the same input, is a call of its own.
    const key = `${same}#${same && this.#turns.next(same)}`;
    const known = takes?.of(handler).get(key);
    if (known) {
      meter.reusedCalls++;
      return this.#play(known, call);
    }
    const take = await this.#spend(handler, call);
    if (take) meter.liveCalls++;
    if (take?.outcome && !context.signal.aborted) takes?.of(handler).set(key, take);
    return take;
  }

  async #spend(handler: Handler, { label, input, context, site }: Call): Promise<Take | undefined> {
    const { meter } = this.#company;
    if (meter.outOfMoney || meter.outOfSteps) {
      this.problem = OUT_OF_BUDGET;
      return undefined;
    }
    const stated = this.#price(label, input, site).costUsd;
    meter.costUsd += stated ?? 0;
    const charge = (charged: Charge): void => {
      if (stated === undefined) meter.costUsd += charged.usage.costUsd;
      meter.unpriced ||= stated === undefined && charged.usage.unpriced > 0;
      site.charge(charged);
    };
    return perform(handler, input, context, { ...site, charge });
  }
}
