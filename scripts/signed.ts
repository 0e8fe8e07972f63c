import { Webhook } from "standardwebhooks";

/** A delivery as a sender that follows Standard Webhooks makes it. */
export function signed(secret: string, id: string, value: object): RequestInit {
  const [body, now] = [JSON.stringify(value), new Date()];
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, body),
  };
  return { method: "POST", headers, body };
}
