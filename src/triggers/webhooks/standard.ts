// Standard Webhooks, with its symmetric `v1` signatures.
import { Buffer } from "node:buffer";
import { EdgeweaveError } from "../../base/errors.ts";
import { hmac } from "../../service/signing.ts";
import { fresh, header, type Scheme } from "./scheme.ts";

export function standardSignature(
  secret: string,
  id: string,
  seconds: string,
  body: string | Uint8Array,
): string {
  const encoded = /^(?:whsec_)?([A-Za-z0-9+/]{2,}={0,2})$/.exec(secret)?.[1];
  if (!encoded)
    throw new EdgeweaveError("not_configured", 'The secret is not "whsec_" and a key in base64.');
  return `v1,${hmac(Buffer.from(encoded, "base64"), [`${id}.${seconds}.`, body], "base64")}`;
}

export const standard: Scheme = {
  signatures(delivery, secret) {
    const seconds = fresh(header(delivery, "webhook-timestamp"), "webhook-timestamp");
    const expected = standardSignature(
      secret,
      header(delivery, "webhook-id"),
      seconds,
      delivery.bytes,
    );
    return { given: header(delivery, "webhook-signature").split(" "), expected };
  },
  read: ({ headers }, { type }) => ({ id: headers.get("webhook-id"), type }),
};
