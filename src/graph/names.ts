import * as z from "zod";
import { limits } from "../base/limits.ts";

/** Checks stop at the first fault, so that no pattern runs on a long text and a long list is given up early. */
const abort = true;

/** The name of a node, a field or an exit. It is safe as a key of a plain object, and in a path. */
export const nameSchema = z
  .string()
  .max(limits.nameLength, { abort })
  .regex(/^[\p{L}\p{M}\p{N}_-]+$/u, { error: "a name has only letters, digits, _ and -", abort })
  .refine((name) => !(name in Object.prototype), { error: "that name is reserved", abort });

export const graphIdSchema = z
  .string()
  .max(limits.nameLength, { abort })
  .regex(/^\w[\w.-]*$/, "a graph's id has only ASCII letters, digits, _, . and -");

/** An id that a user chooses: of a thread, or of an event. */
export const idSchema = z
  .string()
  .max(limits.idLength, { abort })
  .regex(/^(?!\.{1,2}$)[^\p{Cc}\p{Cs}]+$/u, {
    error: 'an id is text with no control characters, and not "." or ".."',
    abort,
  });

/** A channel and someone in it: `email:name@host`, `slack:U123`, `user:name`, or a channel of your own. */
export type Address = `${string}:${string}`;

/**
 * Matches one part of an email address. Lists, display names and comments are refused, so that one
 * address is one person and cannot add to a header.
 */
const mailbox = String.raw`[^\s@<>()[\]\\,;:"\p{C}]+`;

/** Email addresses are lower-cased, so that one person never counts as two. */
export const addressSchema = z
  .string()
  .max(320, { abort })
  .regex(
    new RegExp(
      String.raw`^(email:${mailbox}@${mailbox}|slack:\w+|(?!email:|slack:)[a-z][a-z0-9]*:[^\s\p{C}]+)$`,
      "u",
    ),
    "an address is email:name@host, slack:ID or user:name",
  )
  .overwrite((address) => (address.startsWith("email:") ? address.toLowerCase() : address));

/** Returns the `names` that are not among `others`. */
export function without(names: string[], others: string[]): string[] {
  const known = new Set(others);
  return names.filter((name) => !known.has(name));
}
