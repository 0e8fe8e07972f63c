import { secrets, setting } from "../runtime/settings.ts";

/** Whether the deployment has an outgoing webhook. */
export const announces = (env: Cloudflare.Env): boolean =>
  setting(env, "EDGEWEAVE_WEBHOOK_URL") !== undefined;

/** The Worker serves nothing of ours until it has both, and the key of its outgoing webhook if it has one. */
export function ownSecrets(env: Cloudflare.Env): [token: string, secret: string] {
  if (announces(env)) secrets(env, "EDGEWEAVE_WEBHOOK_SECRET");
  return secrets(env, "EDGEWEAVE_TOKEN", "EDGEWEAVE_SECRET");
}
