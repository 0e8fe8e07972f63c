import { github } from "./github.ts";
import { plainHmac } from "./hmac.ts";
import { type Hook, type HookOptions, hookOf } from "./hook.ts";
import type { Scheme } from "./scheme.ts";
import { slack } from "./slack.ts";
import { standard } from "./standard.ts";
import { stripe } from "./stripe.ts";

const signedBy =
  <Own>(scheme: (options: Own) => Scheme) =>
  <Input, Body = never>(options: HookOptions<Input, Body> & Own): Hook =>
    hookOf(scheme(options), options);

/**
 * Signed webhooks that start a thread or send one an event, by their sender.
 *
 * @example
 * webhook.standard({ secret: "TICKETS_SECRET", start: support, input: (ticket) => ({ ticket }) })
 */
export const webhook = {
  // The calls are marked as pure so that a Worker with no webhook carries no scheme.
  github: /* @__PURE__ */ signedBy(github),
  hmac: /* @__PURE__ */ signedBy(plainHmac),
  slack: /* @__PURE__ */ signedBy(() => slack),
  standard: /* @__PURE__ */ signedBy(() => standard),
  stripe: /* @__PURE__ */ signedBy(() => stripe),
};
