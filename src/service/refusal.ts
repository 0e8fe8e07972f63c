import { EdgeweaveError } from "../base/errors.ts";

/** An error that is no refusal is logged, and tells the caller nothing of the inside. */
export function refusalOf(error: Error): EdgeweaveError {
  if (error instanceof EdgeweaveError) return error;
  console.error({ event: "request_failed", error: error.stack ?? error.message });
  return new EdgeweaveError(
    "internal",
    "Something went wrong in the Worker. Its log has the cause.",
  );
}
