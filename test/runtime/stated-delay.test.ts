import { APICallError } from "@ai-sdk/provider";
import { afterEach, describe, expect, test, vi } from "vitest";
import { callSlack } from "../../src/channels/slack/api.ts";
import { modelError } from "../../src/models/errors.ts";
import { fetchText } from "../../src/runtime/handlers/http.ts";
import { isTransient, statedDelayMs } from "../../src/runtime/stated-delay.ts";

const NOW = Date.parse("2027-03-01T12:00:00.250Z");
const SECOND = Math.floor(NOW / 1000);
const replyOf = (status, headers, data) => ({ status, headers: new Headers(headers), data });
const delayOf = (status, headers, data) => statedDelayMs(replyOf(status, headers, data), NOW);
const github = (remaining) => ({
  "x-ratelimit-remaining": `${remaining}`,
  "x-ratelimit-reset": `${SECOND + 60}`,
});
const openAi = (requests, tokens) => ({
  "x-ratelimit-remaining-requests": `${requests}`,
  "x-ratelimit-reset-requests": "6m0s",
  "x-ratelimit-remaining-tokens": `${tokens}`,
  "x-ratelimit-reset-tokens": "1.5s",
});
const google = {
  error: {
    details: [
      { "@type": "type.googleapis.com/google.rpc.QuotaFailure" },
      { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "45.3s" },
    ],
  },
};

test.for([
  [{ "retry-after": "30" }, 30_000],
  [{ "retry-after": "1.1" }, 1100],
  [{ "retry-after": "Mon, 01 Mar 2027 12:01:00 GMT" }, 59_750],
  [{ "retry-after": "1", "retry-after-ms": "120.5" }, 121],
  [{ "x-ms-retry-after-ms": "80" }, 80],
  [{ "retry-after": "2", "ratelimit-reset": "9" }, 2000],
  [{ "retry-after": "0", "ratelimit-reset": "9" }, 9000],
  [{ "ratelimit-remaining": "0", "ratelimit-reset": "1" }, 1000],
  [{ ratelimit: "limit=100, remaining=0, reset=7" }, 7000],
  [{ ratelimit: '"day";r=90;t=3600, "burst";r=0;t=2, "minute";r=0;t=30' }, 30_000],
  [github(0), 59_750],
  [{ "x-ratelimit-reset": `${NOW + 4000}` }, 4000],
  [{ "x-rate-limit-reset": "24" }, 24_000],
  [{ "x-ratelimit-reset": "Mon Mar 01 2027 13:00:10 GMT+0100 (Central European Time)" }, 9750],
  [{ ...github(0), "x-ratelimit-reset-after": "0.75" }, 750],
  [openAi(0, 900), 360_000],
  [openAi(5, 0), 1500],
  [openAi(5, 900), 1500],
  [{ "x-ratelimit-reset-tokens": "1h2m3.5s" }, 3_723_500],
  [{ "x-ratelimit-reset-tokens": "20ms" }, 20],
  [
    {
      "anthropic-ratelimit-requests-remaining": "8",
      "anthropic-ratelimit-requests-reset": "2027-03-01T12:00:50Z",
      "anthropic-ratelimit-input-tokens-remaining": "0",
      "anthropic-ratelimit-input-tokens-reset": "2027-03-01T12:00:04.5Z",
    },
    4250,
  ],
])("a 429 with %j states %d ms", ([headers, ms]) => {
  expect(delayOf(429, headers)).toBe(ms);
});

test.for([
  ["Discord", { retry_after: 64.57, global: false }, 64_570],
  ["Telegram", { ok: false, parameters: { retry_after: 5 } }, 5000],
  ["Matrix", { errcode: "M_LIMIT_EXCEEDED", retry_after_ms: 2000 }, 2000],
  ["Google", google, 45_300],
  ["Google's stream", [google], 45_300],
  ["OpenRouter", { error: { metadata: { headers: { "X-RateLimit-Reset": `${NOW + 9}` } } } }, 9],
])("the body of %s states a delay", ([, data, ms]) => {
  expect(delayOf(429, {}, data)).toBe(ms);
});

test.for([-3600, 0, 3600])("a time is read against a service's clock that is %d s off", (off) => {
  const at = (seconds) => new Date((SECOND + off + seconds) * 1000).toUTCString();
  const expected = off === 0 ? 29_750 : 30_000;
  expect(delayOf(503, { date: at(0), "retry-after": at(30) })).toBe(expected);
  expect(delayOf(429, { date: at(0), "x-ratelimit-reset": `${SECOND + off + 30}` })).toBe(expected);
});

test("a reset counts only if its limit turned the request away", () => {
  const statuses = [400, 403, 404, 429, 500, 503];
  const stating = (headers) => statuses.filter((status) => delayOf(status, headers));
  expect(stating(github(0))).toEqual([403, 429, 503]);
  expect(stating(github(4999))).toEqual([]);
  expect(stating({ "ratelimit-reset": "5" })).toEqual([429]);
  expect(stating({ ratelimit: '"default";r=3;t=30' })).toEqual([]);
});

test.for(["", "0", "0s", "-1", "soon", "May 2099", "1e3", "9".repeat(400), `${SECOND - 5}`])(
  "%j is no delay",
  (value) => {
    const headers = { "retry-after": value, "x-ratelimit-reset": value };
    expect(delayOf(429, headers, { retry_after: value })).toBeUndefined();
  },
);

test.for([null, "text", [], { retry_after: [5] }, { retry_after_ms: true }, { error: null }])(
  "the body %j states no delay",
  (data) => {
    expect(delayOf(429, { "retry-after-ms": "-5", date: "never" }, data)).toBeUndefined();
  },
);

test("a 403 is tried again only if it states a delay", () => {
  expect(isTransient(replyOf(403, { "retry-after": "60" }))).toBe(true);
  expect(isTransient(replyOf(403, { "ratelimit-remaining": "9", "ratelimit-reset": "5" }))).toBe(
    false,
  );
  expect(isTransient(replyOf(404, { "retry-after": "60" }))).toBe(false);
});

describe.for([
  ["a 403 with a spent limit", 403, { "ratelimit-remaining": "0", "ratelimit-reset": "7" }, {}],
  ["a delay in the body", 429, {}, { retry_after: 7 }],
])("%s is honoured by", ([, status, headers, body]) => {
  const env = {
    EDGEWEAVE_ALLOW_HOSTS: "api.example.com",
  };
  const context = { env, key: "key", attempt: 1, signal: new AbortController().signal };
  const expected = { failure: { retry: true, retryAfterMs: 7000, unknown: false } };
  afterEach(() => vi.unstubAllGlobals());

  test.for([
    ["fetchText", () => fetchText("https://api.example.com/", context)],
    ["Slack", () => callSlack(env, "chat.postMessage", {}, context.signal)],
  ])("%s", async ([, send]) => {
    vi.stubGlobal("fetch", async () => Response.json(body, { status, headers }));
    await expect(send()).rejects.toMatchObject(expected);
  });

  test("a model's call", () => {
    const error = new APICallError({
      message: "Slow down.",
      url: "https://api.example.com/",
      statusCode: status,
      responseHeaders: headers,
      responseBody: JSON.stringify(body),
    });
    expect(modelError(error, "fast")).toMatchObject(expected);
  });
});
