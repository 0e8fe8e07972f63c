import { isObject, type Json } from "../../base/json.ts";
import { asText } from "../../graph/values.ts";

/** Nested as Stripe reads them: `items[0][price]`. */
function fieldsOf(name: string, value: Json): [string, string][] {
  if (value === null || typeof value !== "object") return [[name, String(value ?? "")]];
  return Object.entries(value).flatMap(([key, part]) => fieldsOf(`${name}[${key}]`, part));
}

/** A request's body, as its content type has it. */
export function encoded(body: Json, type: string): string {
  if (/\bjson\b/i.test(type)) return JSON.stringify(body);
  if (!/x-www-form-urlencoded/i.test(type) || !isObject(body)) return asText(body);
  const fields = Object.entries(body).flatMap(([name, value]) => fieldsOf(name, value));
  return String(new URLSearchParams(fields));
}
