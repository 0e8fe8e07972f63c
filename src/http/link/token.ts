// A link names one approval and one person. It has no expiry of its own: the thread knows whose turn it is.

import { EdgeweaveError } from "../../errors.ts";
import { keyring } from "../../runtime/settings.ts";
import { hmac, type Seal, sealed, unsealed } from "../signing.ts";

const FORMAT = "1";
export const LINK_PATH = "/approve";

export interface Bearer {
  wait: string;
  to: string;
  /** The channel that the link was sent through, for the record. */
  via: string;
}

const sealOf = (secret: string): Seal => ({
  mark: FORMAT,
  sign: (text) => hmac(secret, [`edgeweave link ${FORMAT}.${text}`], "base64url"),
});

/** The token is in the query, which is the part of an address that Workers can keep out of its logs. */
export function linkTo(env: Cloudflare.Env, base: string, { wait, to, via }: Bearer): string {
  const token = sealed([wait, to, via], sealOf(keyring(env, "EDGEWEAVE_SECRET")[0]));
  return `${base.replace(/\/+$/, "")}${LINK_PATH}?t=${token}`;
}

export function bearerOf(env: Cloudflare.Env, query = ""): Bearer {
  // Some trackers add "?utm_…" to an address that already has a query.
  const [token = ""] = query.split("?");
  const claim = unsealed<[string, string, string]>(
    token,
    keyring(env, "EDGEWEAVE_SECRET").map(sealOf),
  );
  if (!claim) {
    throw new EdgeweaveError(
      "bad_link",
      "Part of it is missing or was changed. Open it again from the message that you were sent.",
    );
  }
  const [wait, to, via] = claim;
  return { wait, to, via };
}
