import { EdgeweaveError, messageOf } from "../../errors.ts";
import { limits } from "../../limits.ts";
import { type Directory, directoryOf } from "./directory.ts";

/** With a time limit, so that a Directory that hangs cannot keep a Registry's alarm from its other work. */
export async function askDirectory<Answer>(
  env: Cloudflare.Env,
  ask: (directory: Directory) => Promise<Answer>,
): Promise<Answer> {
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(() => late.reject(new Error("It took too long.")), limits.directoryMs);
  try {
    return await Promise.race([ask(directoryOf(env)), late.promise]);
  } catch (error) {
    if (error instanceof EdgeweaveError) throw error;
    const message = `The Directory did not answer, so try again: ${messageOf(error)}`;
    throw new EdgeweaveError("directory_unavailable", message);
  } finally {
    clearTimeout(timer);
  }
}
