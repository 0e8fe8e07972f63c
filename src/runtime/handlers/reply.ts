// A reply's bytes as text, and that text without the secrets that its request carried.
import { Buffer } from "node:buffer";
import type { Vet } from "../../base/echoes.ts";
import { withoutSecrets } from "../../base/hiding.ts";
import { fromText } from "../../base/json.ts";
import { limits, mebibytes } from "../../base/limits.ts";
import { clipped } from "../../base/text.ts";
import { attemptError } from "../handler.ts";

export async function bytesOf(reply: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of reply.body ?? []) {
    bytes += chunk.length;
    if (bytes > limits.resultBytes)
      throw attemptError("too_large", `The reply is over ${mebibytes(limits.resultBytes)}.`, {
        unknown: true,
      });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The text, in the charset that the reply declares or else in UTF-8, or why there is none. */
export function decoded(
  bytes: Uint8Array,
  headers: Headers,
  vet: Vet,
): { text: string; problem?: string } {
  if (bytes.length === 0) return { text: "" };
  const [, charset = "UTF-8"] =
    /;\s*charset\s*=\s*"?([^\s";,]+)/i.exec(headers.get("content-type") ?? "") ?? [];
  try {
    const decoder = new TextDecoder(charset, { fatal: true, ignoreBOM: false });
    // Some releases of Node read windows-1252 without its € and its quotes, unless it is streamed.
    return { text: decoder.decode(bytes, { stream: true }) + decoder.decode() };
  } catch (error) {
    const name = vet(charset) ? `"${clipped(charset, 40)}"` : "that it declares";
    const why = error instanceof RangeError ? "is not known" : "does not fit its bytes";
    return { text: "", problem: `The reply cannot be read: the charset ${name} ${why}.` };
  }
}

/** Undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return fromText(text, "The reply");
  } catch {
    return undefined;
  }
}

/** Masks each string and number of a JSON text by itself, so that the rest stays exactly as it came. */
export function maskedJson(text: string, secrets: string[]): string {
  if (secrets.length === 0) return text;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[\d.eE+-]+/g, (literal) => {
    const value: string = literal.startsWith('"') ? JSON.parse(literal) : literal;
    const masked = withoutSecrets(value, secrets);
    return masked === value ? literal : JSON.stringify(masked);
  });
}
