// Each vendor's side of a webhook. `sign` gives a delivery's headers, and `accepts` is the vendor's own verdict on one.
import { createHmac, randomUUID } from "node:crypto";
import * as octokit from "@octokit/webhooks-methods";
import { isValidSlackRequest } from "@slack/bolt";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const keyOf = (words) => `whsec_${btoa(words.padEnd(24, "."))}`;
export const [KEY, OLD_KEY, OTHER_KEY] = ["present", "previous", "unrelated"].map(keyOf);

const mac = (key, raw, encoding) => createHmac("sha256", key).update(raw).digest(encoding);
const passes = (check) => {
  try {
    return Boolean(check());
  } catch {
    return false;
  }
};

const senders = {
  github: {
    sign: async ({ key, raw, id, type }) => ({
      "x-hub-signature-256": await octokit.sign(key, raw),
      "x-github-delivery": id,
      "x-github-event": type,
    }),
    accepts: ({ raw, headers }) => octokit.verify(KEY, raw, headers["x-hub-signature-256"]),
  },
  stripe: {
    body: ({ id, type }) => ({ id, type, object: "event" }),
    sign: ({ key, raw, seconds }) => ({
      "stripe-signature": Stripe.webhooks.generateTestHeaderString({
        secret: key,
        payload: raw,
        timestamp: seconds,
      }),
    }),
    accepts: ({ raw, headers }) =>
      passes(() => Stripe.webhooks.constructEvent(raw, headers["stripe-signature"], KEY)),
  },
  // Slack's package only verifies.
  slack: {
    body: ({ id, type }) => ({ type: "event_callback", event_id: id, event: { type } }),
    sign: ({ key, raw, seconds }) => ({
      "x-slack-request-timestamp": String(seconds),
      "x-slack-signature": `v0=${mac(key, `v0:${seconds}:${raw}`, "hex")}`,
    }),
    accepts: ({ raw, headers }) =>
      isValidSlackRequest({
        signingSecret: KEY,
        body: raw,
        headers: {
          ...headers,
          "x-slack-request-timestamp": Number(headers["x-slack-request-timestamp"]),
        },
      }),
  },
  standard: {
    sign: ({ key, raw, id, seconds }) => ({
      "webhook-id": id,
      "webhook-timestamp": String(seconds),
      "webhook-signature": new Webhook(key).sign(id, new Date(seconds * 1000), raw),
    }),
    accepts: ({ raw, headers }) => passes(() => new Webhook(KEY).verify(raw, headers)),
  },
  hex: {
    sign: ({ key, raw, id }) => ({ "x-mac": `sha256=${mac(key, raw, "hex")}`, "x-id": id }),
    accepts: ({ raw, headers }) => headers["x-mac"] === `sha256=${mac(KEY, raw, "hex")}`,
  },
  base64: {
    body: ({ id }) => ({ id }),
    sign: ({ key, raw }) => ({ "x-mac": mac(key, raw, "base64") }),
    accepts: ({ raw, headers }) => headers["x-mac"] === mac(KEY, raw, "base64"),
  },
};

export const schemes = Object.keys(senders);

/** `body` is laid over what the vendor always sends, and `raw` replaces it all. */
export async function signed(scheme, options = {}) {
  const { id = randomUUID(), type = "thing", key = KEY, minutes = 0, headers } = options;
  const body = { ...senders[scheme].body?.({ id, type }), text: "Zoë 😀", ...options.body };
  const { raw = JSON.stringify(body, null, 2) } = options;
  const seconds = Math.floor(Date.now() / 1000) + minutes * 60;
  const signatures = await senders[scheme].sign({ id, type, key, raw, seconds });
  return {
    id,
    body,
    raw,
    headers: { "content-type": "application/json", ...signatures, ...headers },
  };
}

export const accepts = async (scheme, delivery) => senders[scheme].accepts(delivery);

export async function post(url, { raw, headers }) {
  const response = await fetch(url, { method: "POST", headers, body: raw });
  const text = await response.text();
  return { status: response.status, body: text && JSON.parse(text) };
}
