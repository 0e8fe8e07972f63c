import { EdgeweaveError } from "../base/errors.ts";
import { limits } from "../base/limits.ts";

/** A URL-encoded form. Each look for a field goes through them all, so their number is bounded first. */
export function readForm(text: string): URLSearchParams {
  if (text.split("&", limits.formFields + 1).length <= limits.formFields)
    return new URLSearchParams(text);
  throw new EdgeweaveError("too_large", `The form has over ${limits.formFields} fields.`);
}
