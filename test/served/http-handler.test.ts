import { fetchText } from "edgeweave";
import Stripe from "stripe";
import { describe, expect, test, vi } from "vitest";
import { outcome } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";
import { chain, effect, eventually, keysOf, mockServer, served, task } from "./served.ts";

const mock = mockServer();
const worker = served(() => ({ EDGEWEAVE_ALLOW_HOSTS: mock.host }));
const text = { type: "string" };
const run = (call, input) => worker.run(chain({ call }, { word: text }), input);

describe("a long integer in a reply", () => {
  const refunding = async (id, schema) => {
    const [found, refund] = [
      mock.route({ body: `{"id":${id},"other":9007199254740993}` }),
      mock.route({ body: '{"receipt":9007199254740995}' }),
    ];
    const nodes = {
      find: task({ url: found.url }, { writes: ["id"] }),
      refund: effect({ url: { $text: `${refund.url}/{{id}}` }, method: "POST" }),
    };
    const thread = await worker.run(chain(nodes, { id: schema }));
    return { thread, refunded: refund.calls.map(({ url }) => url.split("/").at(-1)) };
  };

  test.for([
    ["1234567890123456789", text],
    ["1234567890123456789", {}],
    ["1234567890123456800", text],
    ["1234567890123456800", { type: "integer" }],
  ])("%s keeps its digits in a field of %j, and in a receipt", async ([id, schema]) => {
    const { thread, refunded } = await refunding(id, schema);
    const [, { receipt }] = await worker.steps(thread.id);
    expect([refunded, receipt]).toEqual([[id], { receipt: "9007199254740995" }]);
  });

  test("is refused by its path where a number would round it", async () => {
    const { thread, refunded } = await refunding("1234567890123456789", { type: "integer" });
    expect([thread.error.message, refunded]).toEqual([
      expect.stringMatching(/^"id" .* too many digits .* Declare it as text\.$/),
      [],
    ]);
  });
});

describe("a request", () => {
  test("with no body is a GET, and only the keys in writes are kept", async () => {
    const { url, calls } = mock.route({ body: '\ufeff{"word":"Zoë 😀","other":1}' });
    expect((await run(task({ url }, { writes: ["word"] }))).state).toEqual({ word: "Zoë 😀" });
    expect(calls).toMatchObject([{ method: "GET", body: "" }]);
    expect(keysOf({ calls })).toEqual([undefined]);
  });

  test("with a body is a POST of JSON, and an effect's reply is its receipt", async () => {
    const { url, calls } = mock.route({ status: 201, body: { id: "r1" } });
    const { id } = await run(effect({ url, body: { word: { $state: "word" } } }), { word: "é" });
    const [{ key, receipt }] = await worker.steps(id);
    const headers = { "content-type": "application/json", "idempotency-key": key };
    expect(calls).toMatchObject([{ method: "POST", body: '{"word":"é"}', headers }]);
    expect(receipt).toEqual({ id: "r1" });
  });

  test("names its sender, which a Worker's fetch does not, unless it has a name of its own", async () => {
    const { url, calls } = mock.route({});
    for (const headers of [{}, { "User-Agent": "shop" }]) await run(task({ url, headers }));
    expect(calls.map(({ headers }) => headers["user-agent"])).toEqual(["edgeweave", "shop"]);
  });

  test("as a form has its fields encoded as Stripe's own package encodes them", async () => {
    const { url, calls } = mock.route({});
    const body = { amount: 500, note: "a&b=c é", none: null, items: [{ price: "p", tax: true }] };
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    await run(effect({ url, headers, body }));
    const [host, port] = mock.host.split(":");
    const stripe = new Stripe("stand-in", { host, port, protocol: "http" });
    await stripe.rawRequest("POST", new URL(url).pathname, body);
    const [ours, theirs] = calls.map((call) => [...new URLSearchParams(call.body)].sort());
    expect([ours.length, ours]).toEqual([5, theirs]);
  });

  test("has the values in its address percent-encoded", async () => {
    const { url, path, calls } = mock.route({});
    const word = "a/b?c=d&e#f 100% é+";
    const query = { also: { $state: "word" }, n: [1, 2] };
    await run(task({ url: { $text: `${url}/{{word}}/x?q={{word}}` }, query }), { word });
    const sent = new URL(calls[0].url, url);
    expect(sent.pathname).toBe(`${path}/${encodeURIComponent(word)}/x`);
    expect([...sent.searchParams]).toEqual([
      ["q", word],
      ["also", word],
      ["n", "1"],
      ["n", "2"],
    ]);
  });

  test("is not sent when a value would climb out of its path", async () => {
    const { url, calls } = mock.route({});
    const thread = await run(task({ url: { $text: `${url}/orders/{{word}}/x` } }), { word: ".." });
    expect([thread.status, calls]).toEqual(["failed", []]);
  });
});

describe("a task", () => {
  test.for([408, 429, 500, 503, "drop"])("is tried again after %s", async (status) => {
    const { url, calls } = mock.route(typeof status === "string" ? status : { status }, {});
    expect((await run(task({ url }))).status).toBe("completed");
    expect(calls).toHaveLength(2);
  });

  test.for([400, 401, 404, 409, 422])("fails at once on %s, quoting the reply", async (status) => {
    const { url, calls } = mock.route({ status, body: "No such order." });
    const { error } = await run(task({ url, query: { key: "private" } }));
    const message = `GET ${url} gave ${status}: No such order.`;
    expect([error, calls.length]).toEqual([{ code: "http_error", node: "call", message }, 1]);
  });

  test("fails when its attempts are used up", async () => {
    const { url, calls } = mock.route({ status: 502 });
    expect([(await run(task({ url }))).error.code, calls.length]).toEqual(["http_error", 3]);
  });

  test.for([
    ["a page of HTML", "<h1>Sign in</h1>", "JSON object"],
    ["over 4 MiB", `{"word":"${"x".repeat(4 * 2 ** 20)}"}`, "4 MiB"],
    ["of the wrong type", '{"word":7}', "word"],
  ])("fails, writing nothing, on a reply that is %s", async ([, body, words]) => {
    const { state, error } = await run(
      task({ url: mock.route({ body }).url }, { writes: ["word"] }),
    );
    expect([state, error.message]).toEqual([{}, expect.stringContaining(words)]);
  });
});

describe("a reply's charset", () => {
  const json = (...bytes) =>
    Buffer.concat([Buffer.from('{"word":"'), Buffer.from(bytes), Buffer.from('"}')]);
  const reply = (charset, body, status) =>
    mock.route({ status, body, "content-type": `application/json${charset}` });
  /** In workerd, and then in Node. */
  async function both(call) {
    const env = { EDGEWEAVE_ALLOW_HOSTS: mock.host };
    return [await run(call), await outcome(chain({ call }, { word: text }), {}, { env })];
  }

  test.for([
    ["; charset=ISO-8859-1", json(0x5a, 0xfc), "Zü"],
    [';CHARSET="windows-1252"', json(0x80, 0x93), "€“"],
    ["; charset=Shift_JIS; x=y", json(0x93, 0xfa, 0x96, 0x7b), "日本"],
    ["; charset=utf-16le", Buffer.from('\ufeff{"word":"😀"}', "utf16le"), "😀"],
    ["", json(0xc3, 0xbc), "ü"],
  ])("%j is how it is read", async ([charset, body, word]) => {
    for (const { state } of await both(
      task({ url: reply(charset, body).url }, { writes: ["word"] }),
    ))
      expect(state).toEqual({ word });
  });

  test.for([
    ["", json(0xfc), '"UTF-8" does not fit its bytes'],
    ["; charset=utf-8", Buffer.from([0x22, 0xe6, 0x97]), '"utf-8" does not fit its bytes'],
    ["; charset=Shift_JIS", json(0x81), '"Shift_JIS" does not fit its bytes'],
    ["; charset=klingon", json(0x41), '"klingon" is not known'],
  ])(
    "%j refuses a reply that it cannot read, and holds an effect",
    async ([charset, body, why]) => {
      const { url, calls } = reply(charset, body);
      const error = {
        code: "invalid_value",
        message: `The reply cannot be read: the charset ${why}.`,
      };
      for (const thread of await both(task({ url }, { writes: ["word"] })))
        expect(thread).toMatchObject({ status: "failed", error });
      for (const thread of await both(effect({ url }, { writes: ["word"], onUnknown: "retry" })))
        expect(thread).toMatchObject({ status: "held", waits: [{ kind: "effect", error }] });
      expect(calls).toHaveLength(4);
    },
  );

  test("stops no effect that reads nothing of the reply, and hides no status", async () => {
    const { id } = await run(effect({ url: reply("", json(0xfc)).url }));
    expect(await worker.steps(id)).toMatchObject([
      { exit: "completed", receipt: expect.stringContaining("cannot be read") },
    ]);
    const { url } = reply("", json(0xfc), 402);
    expect((await run(effect({ url }))).error.message).toBe(`POST ${url} gave 402.`);
  });
});

describe("a request that is never answered", () => {
  test.for([
    ["a task", task, { status: "failed", error: { code: "timeout" } }],
    ["an effect", effect, { status: "held", waits: [{ kind: "effect" }] }],
  ])("is cut off at the timeout of %s", async ([, kind, end]) => {
    const { url } = mock.route("hang");
    expect(await run(kind({ url }, { timeout: "200ms" }))).toMatchObject(end);
  });

  /** On the rig's clock, so that the time is up once the request has arrived, and only then. */
  async function timedOut(kind, { url, calls }) {
    const document = chain({ call: kind({ url }, { timeout: "1s" }) });
    const env = { EDGEWEAVE_ALLOW_HOSTS: mock.host };
    const rig = new Rig(document, undefined, { env }).start();
    await rig.ring();
    await eventually(() => calls).toHaveLength(1);
    await rig.pass(1000);
    while (rig.store.alarm) {
      await rig.ring();
      await eventually(() => rig.ringing).toBe(false);
    }
    return rig.read();
  }

  test("is tried again by a task", async () => {
    const route = mock.route("hang", {});
    expect((await timedOut(task, route)).status).toBe("completed");
    expect(route.calls).toHaveLength(2);
  });

  test("is not sent again by an effect", async () => {
    const route = mock.route("hang", {});
    expect(await timedOut(effect, route)).toMatchObject({
      status: "held",
      waits: [{ kind: "effect", key: keysOf(route)[0] }],
    });
    expect(route.calls).toHaveLength(1);
  });
});

describe("Retry-After", () => {
  test("in seconds is waited out", async () => {
    const { url, calls } = mock.route({ status: 429, "retry-after": "1" }, {});
    await run(task({ url }));
    expect(calls[1].at).toBeGreaterThanOrEqual(calls[0].at + 1000);
  });

  test("as a date is waited for", async () => {
    const dateFor = ({ at }) => new Date(at + 1500).toUTCString();
    const { url, calls } = mock.route(
      (call) => ({ status: 503, "retry-after": dateFor(call) }),
      {},
    );
    await run(task({ url }));
    expect(calls[1].at).toBeGreaterThanOrEqual(Date.parse(dateFor(calls[0])));
  });

  test.for(["soon", "-1", "Thu, 01 Jan 1970 00:00:00 GMT"])("%j is ignored", async (header) => {
    const { url } = mock.route({ status: 429, "retry-after": header }, {});
    expect((await run(task({ url }))).status).toBe("completed");
  });
});

describe("an effect", () => {
  test.for([500, 504, "drop"])("is held, not sent again, after %s", async (status) => {
    const route = mock.route(typeof status === "string" ? status : { status }, {});
    const thread = await run(effect({ url: route.url }));
    expect(route.calls).toHaveLength(1);
    expect(thread).toMatchObject({
      status: "held",
      waits: [{ kind: "effect", key: keysOf(route)[0] }],
    });
  });

  test.for([408, 429])(
    "is sent again after %s, which says that nothing was done",
    async (status) => {
      const route = mock.route({ status }, {});
      const [{ key, exit }] = await worker.steps((await run(effect({ url: route.url }))).id);
      expect([exit, keysOf(route)]).toEqual(["completed", [key, key]]);
    },
  );

  test("is sent again under one key when onUnknown is retry", async () => {
    const route = mock.route("drop", { status: 500 }, {});
    const { id } = await run(effect({ url: route.url }, { onUnknown: "retry" }));
    const [{ key }] = await worker.steps(id);
    expect(keysOf(route)).toEqual([key, key, key]);
  });

  test("is sent again after a 409 to a repeat, which says that its key is still at work", async () => {
    const [repeated, first] = [
      mock.route("drop", { status: 409 }, {}),
      mock.route({ status: 409 }),
    ];
    const statuses = [];
    for (const { url } of [repeated, first])
      statuses.push((await run(effect({ url }, { onUnknown: "retry" }))).status);
    expect([statuses, first.calls.length]).toEqual([["completed", "failed"], 1]);
  });

  test.for(["hold", "retry"])(
    "whose repeat meets 409 is in doubt, also after a refusal (%s)",
    async (onUnknown) => {
      const { url } = mock.route({ status: 408 }, { status: 409 });
      expect((await run(effect({ url }, { onUnknown }))).status).toBe("held");
    },
  );

  test("that Workers turn away for want of subrequests is known not to have left", async () => {
    const refusal = new Error("Too many subrequests by single Worker invocation.");
    vi.spyOn(globalThis, "fetch").mockRejectedValueOnce(refusal);
    const env = { EDGEWEAVE_ALLOW_HOSTS: mock.host };
    await expect(fetchText(mock.route({}).url, { env })).rejects.toMatchObject({
      failure: { unknown: false, retry: true },
    });
  });

  test("that is refused takes its error exit", async () => {
    const { id } = await run(effect({ url: mock.route({ status: 402 }).url }));
    expect(await worker.steps(id)).toMatchObject([{ exit: "error", attempts: 1 }]);
  });

  test("that is refused after an unknown outcome is still in doubt", async () => {
    const { url } = mock.route({ status: 500 }, { status: 409 });
    expect((await run(effect({ url }, { onUnknown: "retry" }))).status).toBe("held");
  });
});
