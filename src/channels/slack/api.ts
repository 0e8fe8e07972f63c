import type { JsonObject } from "../../base/json.ts";
import { setting } from "../../runtime/settings.ts";
import { isTransient } from "../../runtime/stated-delay.ts";
import { post, throttled, undeliverable } from "../post.ts";

const rateLimits = ["ratelimited", "rate_limited"];
const transientErrors = [
  "internal_error",
  "fatal_error",
  "service_unavailable",
  "request_timeout",
  "update_failed",
  "team_added_to_org",
  "org_login_required",
  "external_channel_migrating",
];

/** Calls a method of Slack's Web API, which reports most failures as a 200. */
export async function callSlack(
  env: Cloudflare.Env,
  method: string,
  body: object,
  signal: AbortSignal,
): Promise<JsonObject> {
  const url = `${setting(env, "SLACK_API_URL") ?? "https://slack.com/api"}/${method}`;
  const { reply, result } = await post(
    "Slack",
    url,
    { authorization: `Bearer ${setting(env, "SLACK_BOT_TOKEN")}` },
    body,
    signal,
  );
  if (result.ok === true) return result;
  const error = String(result.error ?? reply.status);
  const message = `Slack refused ${method}: ${error}`;
  if (reply.status === 429 || rateLimits.includes(error)) throw throttled(message, reply);
  throw undeliverable(message, isTransient(reply) || transientErrors.includes(error), reply);
}
