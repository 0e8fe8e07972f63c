import { createHmac, timingSafeEqual } from "node:crypto";

const utf8 = new TextEncoder();

/** In a time that depends only on what was given, so not even the secret's length shows. */
export function isSameSecret(given: string, expected: string): boolean {
  const [a, b] = [utf8.encode(given), utf8.encode(expected)];
  return timingSafeEqual(a, a.length === b.length ? b : a) && a.length === b.length;
}

export function hmac(
  key: string | Uint8Array,
  parts: (string | Uint8Array)[],
  encoding: "base64" | "base64url" | "hex",
): string {
  const mac = createHmac("sha256", key);
  for (const part of parts) mac.update(part);
  return mac.digest(encoding);
}

/** A kind of token: its format's mark, and the signature that it gives a claim's text. */
export interface Seal {
  mark: string;
  sign(text: string): string;
}

const tokenOf = ({ mark, sign }: Seal, text: string): string => `${mark}.${text}.${sign(text)}`;

export const sealed = (claim: unknown, seal: Seal): string =>
  tokenOf(seal, Buffer.from(JSON.stringify(claim)).toString("base64url"));

/** The token's claim, if one of `seals` made it. */
export function unsealed<Claim>(token: string, seals: Seal[]): Claim | undefined {
  const text = token.split(".")[1] ?? "";
  const isOurs = seals.some((seal) => isSameSecret(token, tokenOf(seal, text)));
  return isOurs ? JSON.parse(Buffer.from(text, "base64url").toString()) : undefined;
}

/** The local outbox has links that decide, so its own address is a secret too. */
export const outboxKey = (secret: string): string =>
  hmac(secret, ["edgeweave outbox"], "base64url");
