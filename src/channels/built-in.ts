import type { Channel } from "./channel.ts";
import { email } from "./email.ts";
import { slack } from "./slack/channel.ts";

/** `user:` addresses are told nothing. They decide through the API, or a link from it. */
export const user: Channel = { send: () => {} };

export const channels: Record<string, Channel> = { email, slack, user };
