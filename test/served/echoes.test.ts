// Errors and receipts of calls that carried a `$secret` or a sensitive value, from a server that echoes them.
import { fetchText, Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import { exported, publish } from "../history/support.ts";
import {
  $,
  chain,
  doc,
  map,
  run,
  send,
  set,
  subgraph,
  task,
  throwing,
  wait,
} from "../support/documents.ts";
import { mockServer } from "./served.ts";

const mock = mockServer();
const [KEY, NAME] = ["made/up+KEY/0123456789=", "Sam O'Example"];
const LEFT_OUT = "Its text is left out, since it could repeat a secret or a sensitive value.";
const marked = { fields: { name: {}, card: {} }, sensitive: ["name", "card.number"] };
const key = { "x-key": { $secret: "PAY_KEY" } };

const base64 = (text) => Buffer.from(text).toString("base64");
const entities = (text) => text.replace(/\W/g, (mark) => `&#${mark.charCodeAt(0)};`);
const http = (request, more) => task({ handler: "http", with: request, ...more });
const refusing = (body = "Helpful words") => mock.route({ status: 400, body }).url;

function started(document, handlers, input) {
  const env = {
    EDGEWEAVE_ALLOW_HOSTS: mock.host,
    EDGEWEAVE_SECRET_HOSTS: `PAY_KEY=${mock.host}`,
    PAY_KEY: KEY,
  };
  const card = { number: "q7z", brand: "visa" };
  return run(document, handlers, { env, input: { name: NAME, card, text: "public", ...input } });
}

async function errorOf(...args) {
  const { error, waits, undoErrors } = await (await started(...args)).thread.read();
  return (undoErrors[0] ?? error?.cause ?? error ?? waits[0].error).message;
}

describe("a request's error keeps only its status", () => {
  const copying = task({ with: $("name"), writes: ["out"] });
  const sending = (url, path) => http({ url, body: $(path) });

  test.for([
    ["a $secret", (url) => ({ a: http({ url, headers: key }) })],
    ["a sensitive body", (url) => ({ a: sending(url, "name") })],
    ["a sensitive header", (url) => ({ a: http({ url, headers: { to: $("name") } }) })],
    ["a sensitive query", (url) => ({ a: http({ url, query: { to: $("name") } }) })],
    ["a short value", (url) => ({ a: sending(url, "card.number") })],
    ["an object with a sensitive part", (url) => ({ a: sending(url, "card") })],
    ["the whole state", (url) => ({ a: sending(url, "*") })],
    ["a copy", (url) => ({ copy: set({ out: $("card.number") }), a: sending(url, "out") })],
    ["what a handler made of a value", (url) => ({ copy: copying, a: sending(url, "out") })],
    [
      "a subgraph's input",
      (url) => ({
        sub: subgraph(chain({ a: sending(url, "out") }), { with: { out: $("card.number") } }),
      }),
    ],
    [
      "a subgraph's result",
      (url) => ({
        sub: subgraph(chain({ b: set({ out: $("item") }) }), {
          with: { item: $("card.number") },
          returns: { out: "out" },
        }),
        a: sending(url, "out"),
      }),
    ],
    [
      "an undo's input",
      (url) => ({
        a: send({ undo: { handler: "http", with: { url, body: $("card.number") } } }),
        last: task(),
      }),
    ],
  ])("if it carried %s", async ([, nodes]) => {
    const url = refusing(`<p>${base64(NAME)}</p>`);
    const handlers = {
      ...(nodes(url).copy === copying && { copy: (name) => ({ out: base64(name) }) }),
      ...(nodes(url).last && { last: throwing(new Refused("No.")) }),
    };
    const message = await errorOf(chain(nodes(url), marked), handlers);
    expect(message.replace(/^\w+ /, "")).toBe(`${url} gave 400. ${LEFT_OUT}`);
  });

  test("if it carried an item of a copied list", async () => {
    const nodes = {
      copy: set({ items: [$("card.number")] }),
      each: map("a"),
      a: sending(refusing(), "item"),
    };
    expect(await errorOf(doc(nodes, ["copy > each > end", "a > join"], marked))).toContain(
      LEFT_OUT,
    );
  });

  test("if the value came in by another field too", async () => {
    const document = chain({ a: sending(refusing(), "text") }, marked);
    expect(await errorOf(document, {}, { text: `I am ${NAME}.` })).toContain(LEFT_OUT);
  });

  test("if an earlier version made the copy", async () => {
    const nodes = { w: wait("go"), a: sending(refusing(), "out") };
    const { thread } = await started(
      chain({ copy: set({ out: $("card.number") }), ...nodes }, marked),
    );
    await thread.migrate({ version: publish(chain(nodes, marked)) });
    await thread.send({ name: "go" });
    expect((await thread.read()).error.message).toContain(LEFT_OUT);
  });

  test("and not a path that was filled in or redirected to, nor a host that could be an echo", async () => {
    const redirect = (location) =>
      http({ url: mock.route({ status: 307, location }).url, headers: key });
    const messages = [];
    for (const a of [
      http({ url: { $text: `${refusing()}/{{card.number}}` } }),
      redirect(`${refusing()}/${base64(KEY)}`),
    ])
      messages.push(await errorOf(chain({ a }, marked)));
    for (const message of messages)
      expect(
        [mock.host, "its host"].map((host) => `GET to ${host} gave 400. ${LEFT_OUT}`),
      ).toContain(message);
    const away = redirect("http://0123456789.invalid/");
    expect(await errorOf(chain({ a: away }, marked))).toMatch(
      /^its host is not in EDGEWEAVE_ALLOW_HOSTS/,
    );
  });

  test.for([
    ["a sensitive value", (name) => name, $("name")],
    ["a key from the settings", (_, env) => env.PAY_KEY, {}],
  ])("also for a handler that catches it from fetchText, with %s", async ([, part, input]) => {
    const url = refusing(base64(NAME));
    const a = (name, context) =>
      fetchText(`${url}?q=${encodeURIComponent(part(name, context.env))}`, { ...context }).catch(
        ({ message }) => ({ out: message }),
      );
    const { thread } = await started(chain({ a: task({ with: input, writes: ["out"] }) }, marked), {
      a,
    });
    expect((await thread.read()).state.out).toMatch(
      /^GET to [^/]* gave 400\. Its text is left out/,
    );
  });
});

test.for([
  ["another field", { a: (url) => http({ url, body: $("text") }) }],
  ["another part of the object", { a: (url) => http({ url, body: $("card.brand") }) }],
  [
    "a field that was set beside a copy",
    { b: () => set({ out: $("name"), n: 1 }), a: (url) => http({ url, body: $("n") }) },
  ],
])("a request that carried only %s keeps the text of its error", async ([, makers]) => {
  const url = refusing("<p>No such order.</p>");
  const nodes = Object.fromEntries(Object.entries(makers).map(([name, make]) => [name, make(url)]));
  expect(await errorOf(chain(nodes, marked))).toBe(`POST ${url} gave 400: <p>No such order.</p>`);
});

test.for([
  [{ error: { code: "card_declined", message: NAME } }, " (card_declined)"],
  [{ error: "invalid_api_key" }, " (invalid_api_key)"],
  [{ errors: [{ code: 21211 }] }, " (21211)"],
  [{ code: "NoSuchKey" }, " (NoSuchKey)"],
  [{ error: { code: "q7z", type: "bad_request" } }, " (bad_request)"],
  [{ error: "No such order" }, ""],
  [{ code: "bad_Q7Z" }, ""],
  [{ code: "SAM_O_EXAMPLE" }, ""],
  [{ code: "no_madeup" }, ""],
  [{ code: 56789 }, ""],
  [{ code: base64("q7z") }, ""],
  [{ code: Buffer.from("q7z").toString("hex") }, ""],
  [{ code: "pin_is_42" }, ""],
])("of the reply %j, the code that is kept is%j", async ([body, code]) => {
  const url = refusing(body);
  const document = chain(
    { a: http({ url, headers: key, body: $("*") }) },
    { ...marked, sensitive: [...marked.sensitive, "n"] },
  );
  expect(await errorOf(document, {}, { n: 42 })).toBe(`POST ${url} gave 400${code}. ${LEFT_OUT}`);
});

describe("a handler that was given a sensitive value", () => {
  const long = `${"x".repeat(60)} has measles`;
  const thrown = (error, name = NAME) =>
    errorOf(chain({ a: task({ with: $("name") }) }, marked), { a: throwing(error) }, { name });

  test("keeps a message of plain words, in which a copy is masked", async () => {
    expect(await thrown(new Refused("The card was declined."))).toBe("The card was declined.");
    expect(await thrown(new Error(`No ${NAME} here.`))).toBe("No [masked] here.");
  });

  test.for([
    ["entities", new Error(entities(NAME)), "failed"],
    ["base64", new Refused(`No ${base64(NAME)}.`), "refused"],
    ["other letter case", new Error(NAME.toUpperCase()), "failed"],
    ["a part", new Error("Mr Example is unknown."), "failed"],
    ["a cause", new Error("No.", { cause: entities(NAME) }), "failed"],
    ["an object", { code: "card_declined", detail: base64(NAME) }, "failed (card_declined)"],
  ])("loses one that holds the value as %s", async ([, error, what]) => {
    expect(await thrown(error)).toBe(`The handler ${what}. ${LEFT_OUT}`);
  });

  test("loses one that holds the end of a long value", async () => {
    expect(await thrown(new Error("Not with measles."), long)).toContain(LEFT_OUT);
  });
});

describe("a receipt", () => {
  async function receipt(request, body) {
    const a = send({
      handler: "http",
      with: { url: mock.route({ body }).url, body: {}, ...request },
    });
    const { thread } = await started(chain({ a }, marked));
    return { shown: (await thread.step(1)).receipt, stored: await exported(thread) };
  }

  test("in JSON keeps all but the strings that hold a $secret", async () => {
    const body = { id: "re_3Nx%41", echo: [`Key ${KEY}`, `<b>${entities(KEY)}</b>`] };
    const { shown, stored } = await receipt({ headers: key }, body);
    expect(shown).toEqual({ id: "re_3Nx%41", echo: ["Key [secret]", "[secret]"] });
    expect(stored).not.toContain("0123456789");
  });

  test("in JSON does not show an escaped sensitive value", async () => {
    const { shown } = await receipt({ body: $("name") }, { id: "r1", to: entities(NAME) });
    expect(shown).toEqual({ id: "r1", to: "[masked]" });
  });

  test.for([
    [{ headers: key }, `<p>${base64(KEY)}</p>`, `The reply is not JSON. ${LEFT_OUT}`],
    [{ body: $("name") }, `{"to": "${base64(NAME)}`, `The reply is not JSON. ${LEFT_OUT}`],
    [{ headers: key }, "OK", "OK"],
    [{}, "<p>Paid</p>", "<p>Paid</p>"],
  ])("of %j that is the text %s is kept as %s", async ([request, body, kept]) => {
    expect((await receipt(request, body)).shown).toBe(kept);
  });
});
