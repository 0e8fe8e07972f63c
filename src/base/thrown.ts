// What was thrown, in words. An object is never written out whole, because a client library's error
// holds its request, and with it the credentials.

/** The most errors and fields that one account takes in. This also ends a chain that getters make up. */
const MOST_PARTS = 20;

/** Fields that say what went wrong, and those that hold further errors. */
const telling = /^(name|code|type|status|statusCode|reason|title|detail|description|error)$/;
const nesting = ["error", "errors", "cause"];
const guarded = /key|token|secret|pass|pwd|auth|cookie|credential|session|signature/i;
const wording = /^[\p{L}\d _.,-]{1,80}$/u;

/** A getter or a proxy may throw, which must not cost the rest of the account. */
function tried<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const fieldIn = (thrown: unknown, name: string): unknown =>
  tried(() => Reflect.get(thrown as object, name));

function isShown(name: string, value: unknown): boolean {
  if (!["string", "number", "bigint", "boolean"].includes(typeof value)) return false;
  return telling.test(name) || (!guarded.test(name) && wording.test(String(value)));
}

/** An error's message. Of any other object, its message and those of its fields that are safe to show. */
function headOf(thrown: object): string {
  const message = fieldIn(thrown, "message");
  const said = typeof message === "string" ? message : "";
  const isError = thrown instanceof Error;
  if (said && isError) return said;
  const keys = Array.isArray(thrown) ? [] : Object.keys(thrown);
  const names = new Set(["code", "status", ...keys.slice(0, MOST_PARTS)]);
  const fields = [...names]
    .map((name) => [name, fieldIn(thrown, name)] as const)
    .filter(([name, value]) => name !== "message" && isShown(name, value))
    .map(([name, value]) => `${name}: ${value}`)
    .join(", ");
  if (said) return fields ? `${said} (${fields})` : said;
  return fields || (isError ? String(fieldIn(thrown, "name")) : "");
}

function innerOf(thrown: object): unknown[] {
  const parts = Array.isArray(thrown) ? [thrown] : nesting.map((name) => fieldIn(thrown, name));
  return parts
    .flatMap((part) => (Array.isArray(part) ? part.slice(0, MOST_PARTS) : [part]))
    .filter((part) => part !== undefined && part !== null);
}

/** A wrapper often quotes its cause. A very short cause could be in it by chance. */
const repeats = (earlier: string, head: string): boolean =>
  head.length < 8 ? earlier === head : earlier.includes(head);

/** Its own words, and then those of its causes that add something. Empty if it has none. */
export function accountOf(thrown: unknown): string {
  const parts = new Set([thrown]);
  const heads: string[] = [];
  for (const part of parts) {
    const isObject = Object(part) === part;
    const head = isObject ? tried(() => headOf(part as object)) : String(part);
    if (head && !heads.some((earlier) => repeats(earlier, head))) heads.push(head);
    for (const inner of (isObject && tried(() => innerOf(part as object))) || [])
      if (parts.size < MOST_PARTS) parts.add(inner);
  }
  const [first = "", ...causes] = heads;
  // A driver's error often quotes its connection string.
  const because = causes.join("; ").replace(/:\/\/[^\s/@]+@/g, "://[secret]@");
  return because ? `${first} (cause: ${because})` : first;
}
