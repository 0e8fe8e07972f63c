// On the local runtime, a stand-in for each channel that has no settings: notices go to the terminal and to a page.
import { Hono } from "hono";
import { html } from "hono/html";
import { hashOf } from "../../base/json.ts";
import { clipped, oneLine } from "../../base/text.ts";
import { binding } from "../../cloudflare/bindings.ts";
import { type AppEnv, noRoute } from "../../http/guards.ts";
import { isLocal } from "../../runtime/settings.ts";
import { ownSecrets } from "../../service/secrets.ts";
import { isSameSecret, outboxKey } from "../../service/signing.ts";
import type { Channel } from "../channel.ts";
import { page, pageHeaders } from "../link/pages.ts";
import { timeInWords } from "../wording.ts";

const PREFIX = "outbox/";
const KEPT_SECONDS = 7 * 24 * 3600;
const SHOWN = 50;

interface Item {
  at: string;
  to: string;
  title: string;
  link?: string;
}

export const outbox: Channel = {
  async send({ to, people, link, reminder, request }, { env, key }) {
    const item: Item = {
      at: new Date().toISOString(),
      to,
      link,
      title: clipped(oneLine(request.title), 200),
    };
    const told = people.includes(to) ? (reminder ? "is reminded" : "is asked") : "gets a copy";
    const line = `${to} ${told}, in the thread ${oneLine(request.thread)}: ${item.title}`;
    console.log(link ? `${line}\n  ${link}` : line);
    // KV lists in order of key, and the newest should come first.
    const name = `${PREFIX}${Number.MAX_SAFE_INTEGER - Date.now()}-${hashOf([key, to]).slice(0, 8)}`;
    await binding(env, "EDGEWEAVE_GRAPHS").put(name, JSON.stringify(item), {
      expirationTtl: KEPT_SECONDS,
    });
  },
};

export const outboxRoutes = new Hono<AppEnv>().get("/", async (c) => {
  if (!isLocal(c.env) || !isSameSecret(c.req.query("key") ?? "", outboxKey(ownSecrets(c.env)[1])))
    return noRoute(c);
  const kv = binding(c.env, "EDGEWEAVE_GRAPHS");
  const { keys } = await kv.list({ prefix: PREFIX, limit: SHOWN });
  const items = await Promise.all(keys.map(({ name }) => kv.get<Item>(name, "json")));
  const rows = items.map(
    (item) =>
      item &&
      html`<h2>${item.link ? html`<a href="${item.link}">${item.title}</a>` : item.title}</h2><p class="hint">To ${item.to}, ${timeInWords(item.at)}</p>`,
  );
  const body = html`<h1>Outbox</h1><p>What would have been sent, newest first, through the channels that have no settings.</p>${rows.length > 0 ? rows : html`<p class="hint">Nobody has been asked yet.</p>`}`;
  return c.html(page("Outbox", body), 200, pageHeaders);
});
