import { waitUntil } from "#workers";

const DELAYS_MS = [100, 400, 1600];

/** The runtime does not repeat a call that a deploy or a host's move cut off, once its method may have begun. */
async function withRetries<Result>(work: () => Promise<Result>): Promise<Result> {
  for (const delayMs of DELAYS_MS) {
    try {
      return await work();
    } catch (error) {
      const { retryable, overloaded } = Object(error) as Record<string, unknown>;
      if (!retryable || overloaded) throw error;
      // A deploy cuts off many calls at once, and jitter keeps them from coming back together.
      await new Promise((resolve) => setTimeout(resolve, delayMs * (1 + Math.random() / 2)));
    }
  }
  return work();
}

/**
 * Runs a trigger's calls to objects, and retries them if the runtime cuts them off. They go on if the
 * sender hangs up, as GitHub does after ten seconds. `work` must be safe to repeat, and must get new
 * stubs each time.
 */
export function retryIfCutOff<Result>(work: () => Promise<Result>): Promise<Result> {
  const done = withRetries(work);
  waitUntil(done.catch(() => {}));
  return done;
}
