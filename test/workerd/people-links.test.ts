import { env } from "cloudflare:workers";
import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import {
  ANN,
  asking,
  call,
  get,
  headingOf,
  ORIGIN,
  open,
  post,
  settled,
  skipHours,
  submit,
} from "./api.ts";
import { app } from "./worker.ts";

test("a link outlives a rotation for as long as the old secret is kept, and new links use the new", async () => {
  const { url, wait } = await asking();
  const rotated = { EDGEWEAVE_SECRET: "new" };
  const settings = { ...rotated, EDGEWEAVE_SECRET_PREVIOUS: "secret" };
  const fresh = (await post(`/v1/approvals/${wait.id}/links`, { to: ANN }, { settings })).body.url;
  const pages = [
    get(url, { settings }),
    get(url, { settings: rotated }),
    get(fresh, { settings: rotated }),
  ];
  expect((await Promise.all(pages)).map(({ status }) => status)).toEqual([200, 404, 200]);
});

describe("a link ends with the token that made it", () => {
  const as = (token) => ({ headers: { authorization: `Bearer ${token}` } });
  const mint = async (request, maker = env.EDGEWEAVE_TOKEN) =>
    (await post("/v1/tokens", request, as(maker))).body.token;

  async function madeBy(token) {
    const { id, wait } = await asking();
    const { url } = (await post(`/v1/approvals/${wait.id}/links`, { to: ANN }, as(token))).body;
    return { id, url, form: { decision: "approve", hash: wait.hash } };
  }

  test.for([
    ["a token", () => mint({ scopes: ["approve"], within: "2h" })],
    [
      "a token's token",
      async () => mint({ scopes: ["approve"] }, await mint({ scopes: ["admin"], within: "2h" })),
    ],
  ])("when %s expires", async ([, token]) => {
    const { id, url, form } = await madeBy(await token());
    skipHours(1);
    expect((await open(url)).status).toBe(200);
    skipHours(1);
    const pages = [await open(url), await submit(url, form), await submit(url, { more: "rows" })];
    for (const { status, body } of pages)
      expect([status, /It expired at/.test(body), /Go on/.test(body)]).toEqual([404, true, false]);
    expect((await settled(id)).status).toBe("waiting");
  });

  test("and decides until then", async () => {
    const { url, form } = await madeBy(await mint({ scopes: ["approve"], within: "2h" }));
    expect(headingOf(await submit(url, form))).toBe("Approved");
  });

  test("also when the form's body is still arriving at that time", async () => {
    const { id, url, form } = await madeBy(await mint({ scopes: ["approve"], within: "2h" }));
    const bytes = new TextEncoder().encode(String(new URLSearchParams(form)));
    const pull = (controller) => {
      skipHours(3);
      controller.enqueue(bytes);
      controller.close();
    };
    const raw = new ReadableStream({ pull }, { highWaterMark: 0 });
    const headers = { "content-length": String(bytes.length) };
    expect((await call("POST", url, { raw, headers })).status).toBe(404);
    expect((await settled(id)).status).toBe("waiting");
  });

  test("when a new setting revokes that token, which leaves a channel's link alone", async () => {
    const minted = await madeBy(await mint({ scopes: ["approve"] }));
    const { url, wait } = await asking();
    const sent = await app.client(env).link(wait.id, ANN, ORIGIN, "email");
    const statuses = (settings) =>
      Promise.all(
        [minted.url, url, sent].map(async (link) => (await get(link, { settings })).status),
      );
    expect(await statuses({ EDGEWEAVE_TOKEN: "new" })).toEqual([404, 404, 200]);
    const rotated = { EDGEWEAVE_SECRET: "new", EDGEWEAVE_SECRET_PREVIOUS: "secret" };
    expect(await statuses(rotated)).toEqual([404, 200, 200]);
  });

  test("and cannot be passed off as a link of format 1", async () => {
    const { url } = await madeBy(await mint({ scopes: ["approve"] }));
    expect(url).toContain("?t=2.");
    expect((await open(url.replace("t=2.", "t=1."))).status).toBe(404);
  });
});

test.for([
  ["after", (url) => `${url}&utm_source=mail&fbclid=a.b`],
  ["before", (url) => url.replace("?", "?utm_source=mail&")],
  ["after a second question mark", (url) => `${url}?utm_source=mail&x=1`],
])("a link decides with tracking parameters %s", async ([, track]) => {
  const { url, wait } = await asking();
  expect(headingOf(await submit(track(url), { decision: "approve", hash: wait.hash }))).toBe(
    "Approved",
  );
});

test("under a mount path, a link has the path and its form posts back to it", async () => {
  const via = new Hono().route("/flows", app);
  const { wait } = await asking();
  const { url } = (await post(`/flows/v1/approvals/${wait.id}/links`, { to: ANN }, { via })).body;
  expect(url).toMatch(/^https:\/\/flows\.test\/flows\/approve\?t=/);
  expect((await get(url, { via })).body).toContain('<form method="post">');
});

test("behind a proxy, a link is built from EDGEWEAVE_URL whatever the request says", async () => {
  const { wait } = await asking();
  const headers = {
    authorization: "Bearer token",
    host: "forged.test",
    "x-forwarded-host": "forged.test",
  };
  const settings = { EDGEWEAVE_URL: "https://public.test/flows/" };
  const { body } = await post(
    `https://forged.test/v1/approvals/${wait.id}/links`,
    { to: ANN },
    { headers, settings },
  );
  expect(body.url).toMatch(/^https:\/\/public\.test\/flows\/approve\?t=/);
  const page = await open(body.url.replace("public.test/flows", "forged.test"));
  expect([page.status, page.body.includes("forged.test")]).toEqual([200, false]);
});

describe('identity: "access", with a stand-in for Access,', () => {
  async function visit(access, headers) {
    const { id, url, wait } = await asking({ identity: "access" });
    const body = new URLSearchParams({ decision: "approve", hash: wait.hash });
    const page = await app.request(url, { headers }, env, { access });
    const sent = await app.request(url, { method: "POST", headers, body }, env, { access });
    return {
      statuses: [page.status, sent.status, (await settled(id)).status],
      text: await page.text(),
    };
  }
  const signedIn = (email) => ({ getIdentity: async () => ({ email }) });

  test("admits the person asked, in any case of letters", async () => {
    expect((await visit(signedIn("Ann@Example.com"))).statuses).toEqual([200, 200, "completed"]);
  });

  test.for([
    ["someone else who was asked", signedIn("bob@example.com"), "signed in as bob@example.com"],
    ["a service token", signedIn(undefined), "not signed in"],
    ["a header alone", undefined, "not signed in"],
  ])("shows and allows nothing to %s", async ([, access, words]) => {
    const { statuses, text } = await visit(access, {
      "cf-access-authenticated-user-email": "ann@example.com",
    });
    expect(statuses).toEqual([403, 403, "waiting"]);
    expect(text).toContain(words);
    expect(text).not.toContain("Go on?");
  });
});
