import { hmac } from "../../service/signing.ts";
import { header, type Identified, idOf, type Scheme } from "./scheme.ts";

export interface HmacOptions extends Identified {
  /** The header with the HMAC-SHA256 of the body, and what comes before it there, such as `sha256=`. */
  header: string;
  prefix?: string;
  encoding?: "hex" | "base64";
}

export const plainHmac = ({
  header: name,
  prefix = "",
  encoding = "hex",
  idHeader,
}: HmacOptions): Scheme => ({
  signatures(delivery, secret) {
    const given = header(delivery, name);
    const spelt =
      encoding === "hex"
        ? given.slice(0, prefix.length) + given.slice(prefix.length).toLowerCase()
        : given;
    return { given: [spelt], expected: prefix + hmac(secret, [delivery.bytes], encoding) };
  },
  read: (delivery, { type }) => ({ id: idOf(delivery, { idHeader }), type }),
});
