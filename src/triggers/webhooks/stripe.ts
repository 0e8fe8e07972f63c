import { hmac } from "../../service/signing.ts";
import { fresh, header, type Scheme } from "./scheme.ts";

/** The key is the whole `whsec_…` text, not decoded. */
export const stripe: Scheme = {
  signatures(delivery, secret) {
    const pairs = header(delivery, "stripe-signature")
      .split(",")
      .map((pair) => pair.trim().split("="));
    const named = (wanted: string): string[] =>
      pairs.flatMap(([name, value]) => (name === wanted && value ? value : []));
    const seconds = fresh(named("t")[0], "The time in stripe-signature");
    return { given: named("v1"), expected: hmac(secret, [`${seconds}.`, delivery.bytes], "hex") };
  },
  read: (_, { id, type }) => ({ id, type }),
};
