import { rounded } from "../statistics.ts";
import { invalid, type Settings } from "../suite.ts";

export const OUT_OF_BUDGET = "The budget ran out.";

/** Counts what an eval or a search has really used, against its budget. Reused results are free. */
export class Meter {
  costUsd = 0;
  steps = 0;
  /** Calls of real handlers and models, and the calls that took an earlier one's result instead. */
  liveCalls = 0;
  reusedCalls = 0;
  /** Whether a model was called whose price is not known. */
  unpriced = false;
  budget: Settings["budget"];

  constructor(budget: Settings["budget"]) {
    this.budget = budget;
  }

  get outOfMoney(): boolean {
    return this.costUsd >= (this.budget.costUsd ?? Infinity);
  }

  get outOfSteps(): boolean {
    return this.steps > (this.budget.steps ?? Infinity);
  }

  checkPriced(): void {
    if (this.unpriced && this.budget.costUsd !== undefined)
      throw invalid(
        'The budget is in dollars, but a model has no price. Give it { model, price }, or a "costUsd" in "prices".',
      );
  }

  get spent(): Spent {
    const { steps, liveCalls, reusedCalls } = this;
    return { costUsd: this.unpriced ? null : rounded(this.costUsd), steps, liveCalls, reusedCalls };
  }
}

export interface Spent {
  /** The cost, including the judge's. It is `null` if a model has no price. */
  costUsd: number | null;
  steps: number;
  liveCalls: number;
  reusedCalls: number;
}
