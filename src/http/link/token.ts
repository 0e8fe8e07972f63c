// A link names one approval and one person. It has no expiry of its own: the thread knows whose turn it is.
import { Buffer } from "node:buffer";
import { EdgeweaveError } from "../../errors.ts";
import { keyring } from "../../runtime/settings.ts";
import { hmac, isSameSecret } from "../signing.ts";

const FORMAT = "1";
export const LINK_PATH = "/approve";

export interface Bearer {
  wait: string;
  to: string;
  /** The channel that the link was sent through, for the record. */
  via: string;
}

const signed = (secret: string, claim: string): string =>
  `${FORMAT}.${claim}.${hmac(secret, [`edgeweave link ${FORMAT}.${claim}`], "base64url")}`;

/** The token is in the query, which is the part of an address that Workers can keep out of its logs. */
export function linkTo(env: Cloudflare.Env, base: string, { wait, to, via }: Bearer): string {
  const claim = Buffer.from(JSON.stringify([wait, to, via])).toString("base64url");
  return `${base.replace(/\/+$/, "")}${LINK_PATH}?t=${signed(keyring(env, "EDGEWEAVE_SECRET")[0], claim)}`;
}

export function bearerOf(env: Cloudflare.Env, query = ""): Bearer {
  // Some trackers add "?utm_…" to an address that already has a query.
  const [token = ""] = query.split("?");
  const claim = token.split(".")[1] ?? "";
  if (
    !keyring(env, "EDGEWEAVE_SECRET").some((secret) => isSameSecret(token, signed(secret, claim)))
  ) {
    throw new EdgeweaveError(
      "bad_link",
      "Part of it is missing or was changed. Open it again from the message that you were sent.",
    );
  }
  const [wait, to, via] = JSON.parse(Buffer.from(claim, "base64url").toString());
  return { wait, to, via };
}
