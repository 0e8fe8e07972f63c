import * as z from "zod";
import { abridged, EdgeweaveError, type ErrorCode } from "./errors.ts";
import { holdsOver, isObject } from "./json.ts";
import { limits } from "./limits.ts";
import { isKeptInteger, NOT_A_NUMBER } from "./long-integers.ts";

export interface Issue {
  path: PropertyKey[];
  message: string;
}

/** Whether a value got further into a branch of a union than being of the wrong type. */
const isMeant = (branch: readonly z.core.$ZodIssue[]): boolean =>
  branch.some(
    (issue) =>
      issue.path.length > 0 ||
      (issue.code === "invalid_union"
        ? issue.errors.some(isMeant)
        : !["invalid_type", "invalid_value"].includes(issue.code)),
  );

/**
 * Follows each of zod's issues to its cause: into a record's key, or into the branch of a union that
 * was meant.
 */
export function problemsOf(issues: readonly z.core.$ZodIssue[], base: PropertyKey[] = []): Issue[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    if (issue.code === "invalid_key") return problemsOf(issue.issues, path);
    const meant = (issue.code === "invalid_union" ? issue.errors : []).filter(isMeant);
    // Among several shapes of object, the one that knows all the given keys was meant.
    const known = meant.filter((branch) =>
      branch.every(({ code, path }) => path.length > 0 || code !== "unrecognized_keys"),
    );
    const cause = [meant, known].find((branches) => branches.length === 1);
    if (cause) return problemsOf(cause.flat(), path);
    return [
      {
        path,
        message: abridged(path.length > 0 ? `${path.join(".")}: ${issue.message}` : issue.message),
      },
    ];
  });
}

/**
 * Makes a record with a limit on its entries, for a request. zod reads a record to its end, however
 * many entries are at fault.
 */
export function boundedRecord<Value extends z.ZodType>(
  key: z.ZodString,
  value: Value,
): z.ZodType<Record<string, z.output<Value>>, Record<string, z.input<Value>>> {
  return z.preprocess(
    (input: Record<string, z.input<Value>>, { issues }) => {
      if (isObject(input) && Object.keys(input).length > limits.nodes)
        issues.push({ code: "custom", input, message: `at most ${limits.nodes} entries` });
      return input;
    },
    z.record(key, value),
  );
}

/**
 * Past this many values, parsing stops at the first issue. An issue takes far more memory than the
 * value that it is about.
 */
const FULLY_READ = 20_000;

/** Thrown from inside zod to stop it, once it has found more issues than would be listed. */
class TooManyIssues extends Error {}

/** Parses `value` with `schema`, and returns the data or what is wrong with it. */
export function examine<T>(
  schema: z.ZodType<T>,
  value: unknown,
  base: PropertyKey[] = [],
): { data: T } | { problems: Issue[] } {
  let room = 10 * limits.findings;
  const context = {
    abortEarly: holdsOver(value, FULLY_READ),
    error({ code, expected, input }: z.core.$ZodRawIssue): string | undefined {
      if (--room < 0) throw new TooManyIssues();
      const wantsNumber = code === "invalid_type" && expected === "number";
      return wantsNumber && isKeptInteger(input) ? NOT_A_NUMBER : undefined;
    },
  };
  try {
    const result = schema.safeParse(value, context);
    return result.success ? result : { problems: problemsOf(result.error.issues, base) };
  } catch (error) {
    const refusal = (message: string) => ({ problems: [{ path: [], message }] });
    if (error instanceof TooManyIssues) return refusal("It has too many faults to list");
    // Any RangeError is the value's fault. zod overflows the stack on a long list of issues and on a
    // deep value of a recursive schema, and a transform throws one for, say, an impossible date.
    if (!(error instanceof RangeError)) throw error;
    return refusal(
      abridged(`It has too many faults or levels, or a value out of range (${error.message})`),
    );
  }
}

/** Parses `value` with `schema`, or throws an error that names each field at fault. */
export function parse<T>(schema: z.ZodType<T>, value: unknown, code: ErrorCode): T {
  const result = examine(schema, value);
  if ("data" in result) return result.data;
  const messages = result.problems.slice(0, 10).map(({ message }) => message);
  throw new EdgeweaveError(code, `${messages.join("; ")}.`);
}
