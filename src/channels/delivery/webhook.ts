// Tells the deployment's own endpoint when a thread ends or is held, signed as Standard Webhooks.

import { messageOf } from "../../base/errors.ts";
import type { Context } from "../../runtime/handler.ts";
import { keyring, setting } from "../../runtime/settings.ts";
import { standardSignature } from "../../triggers/webhooks/standard.ts";
import type { Outgoing } from "../../views/outgoing.ts";
import { postJson, readReply, throttled, undeliverable } from "../post.ts";

export async function sendNews(
  { at, news }: Extract<Outgoing, { kind: "news" }>,
  { env, key, signal, attempt }: Context,
): Promise<void> {
  const url = setting(env, "EDGEWEAVE_WEBHOOK_URL");
  if (!url) return;
  try {
    const [id, seconds] = [`msg_${key.slice(0, 32)}`, String(Math.floor(Date.now() / 1000))];
    const body = JSON.stringify({ type: `thread.${news.status}`, timestamp: at, data: news });
    const signatures = keyring(env, "EDGEWEAVE_WEBHOOK_SECRET").map((secret) =>
      standardSignature(secret, id, seconds, body),
    );
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": seconds,
      "webhook-signature": signatures.join(" "),
    };
    const response = await postJson(url, headers, body, signal);
    if (response.ok) return await response.body?.cancel();
    const reply = await readReply(response);
    const message = `EDGEWEAVE_WEBHOOK_URL gave ${reply.status}.`;
    if (reply.status === 429) throw throttled(message, reply);
    throw undeliverable(message, reply.status !== 410, reply);
  } catch (error) {
    console.warn({ event: "webhook_failed", thread: news.id, attempt, error: messageOf(error) });
    throw error;
  }
}
