/** What model calls have used. Each part is a sum, so a later charge can correct an earlier one. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  /** Calls whose tokens are estimated, and calls whose price is not known. */
  estimated: number;
  unpriced: number;
}

export const noUsage: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  costUsd: 0,
  estimated: 0,
  unpriced: 0,
};

/** `a` and `b` together, or with `sign` -1, `a` less `b`. */
export const sum = (a: Usage = noUsage, b: Usage = noUsage, sign: 1 | -1 = 1): Usage => ({
  inputTokens: a.inputTokens + sign * b.inputTokens,
  outputTokens: a.outputTokens + sign * b.outputTokens,
  // To a billionth of a cent, which keeps rounding errors from adding up.
  costUsd: Math.round((a.costUsd + sign * b.costUsd) * 1e11) / 1e11,
  estimated: a.estimated + sign * b.estimated,
  unpriced: a.unpriced + sign * b.unpriced,
});
