import { hmac } from "../../service/signing.ts";
import { header, type Identified, idOf, ignored, type Scheme } from "./scheme.ts";

/** An event's type is its name and its action: `pull_request.opened`. */
export const github = (options: Identified): Scheme => ({
  signatures: (delivery, secret) => ({
    given: [header(delivery, "x-hub-signature-256")],
    expected: `sha256=${hmac(secret, [delivery.bytes], "hex")}`,
  }),
  read(delivery, { action }) {
    const event = delivery.headers.get("x-github-event");
    if (event === "ping") return ignored;
    return {
      id: idOf(delivery, options),
      type: event && typeof action === "string" ? `${event}.${action}` : event,
    };
  },
});
