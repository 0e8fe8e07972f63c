import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import {
  call,
  chain,
  expectRefusal,
  get,
  run,
  set,
  settled,
  tablesOf,
  threadObject,
  threadPath,
  unique,
} from "./api.ts";

const keyOf = (words) => `whsec_${btoa(words.padEnd(24, "."))}`;
const [KEY, OLD_KEY] = [keyOf("the present key"), keyOf("the key before")];
const BODY = '{ "data": {"person": {"name": "Zoë 😀", "extra": 1}} }\n';

/** A delivery as the `standardwebhooks` package signs it. */
function signed({ id = unique("msg"), raw = BODY, minutes = 0, keys = [KEY] } = {}) {
  const at = new Date(Date.now() + minutes * 60_000);
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": keys.map((key) => new Webhook(key).sign(id, at, raw)).join(" "),
  };
  return { raw, headers };
}

const deliver = (delivery, key = KEY, hook = "people") =>
  call("POST", `/hooks/${hook}`, { ...delivery, settings: { PEOPLE_SECRET: key } });
const withHeader = (name, change) => {
  const { raw, headers } = signed();
  return { raw, headers: { ...headers, [name]: change(headers[name]) } };
};
const tablesFor = ({ headers }) => tablesOf(threadObject(`people:${headers["webhook-id"]}`));

test("a signed delivery starts a thread on its mapped input", async () => {
  const delivery = signed();
  const { status, body } = await deliver(delivery);
  expect([status, body]).toEqual([201, { id: `people:${delivery.headers["webhook-id"]}` }]);
  expect((await settled(body.id)).state).toEqual({
    person: { name: "Zoë 😀" },
    said: "Hello, Zoë 😀",
  });
});

test("a delivery whose id is another graph's is refused, also once that thread is deleted", async () => {
  const delivery = signed();
  const [id, document] = [`people:${delivery.headers["webhook-id"]}`, chain({ only: set({}) })];
  await run(document, {}, { id });
  expectRefusal(await deliver(delivery), 409, "id_taken", document.id);
  await call("DELETE", threadPath(id));
  expectRefusal(await deliver(delivery), 409, "id_taken", `"${document.id}" was deleted`);
});

test.for([
  ["four minutes old", () => signed({ minutes: -4 })],
  ["four minutes ahead", () => signed({ minutes: 4 })],
  ["signed with the old key and the new", () => signed({ keys: [OLD_KEY, KEY] })],
  ["signed with the new key and the old", () => signed({ keys: [KEY, OLD_KEY] })],
  [
    "also signed in a scheme unknown here",
    () => withHeader("webhook-signature", (s) => `v1a,AAAA ${s}`),
  ],
])("a delivery %s is taken, as the package takes it", async ([, make]) => {
  const delivery = make();
  expect(new Webhook(KEY).verify(delivery.raw, delivery.headers)).toEqual(JSON.parse(BODY));
  expect((await deliver(delivery)).status).toBe(201);
});

test.for([
  ["with an altered body", () => ({ ...signed(), raw: BODY.replace("Zoë", "Zoe") })],
  ["with its JSON written again", () => ({ ...signed(), raw: JSON.stringify(JSON.parse(BODY)) })],
  ["with an altered id", () => withHeader("webhook-id", (id) => `${id}x`)],
  ["with an altered time", () => withHeader("webhook-timestamp", (time) => String(time - 1))],
  ["with its time in milliseconds", () => withHeader("webhook-timestamp", (time) => `${time}000`)],
  ["with a cut-off signature", () => withHeader("webhook-signature", (s) => s.slice(0, -4))],
  [
    "with another scheme's name",
    () => withHeader("webhook-signature", (s) => s.replace("v1", "v2")),
  ],
  ["with no signature", () => withHeader("webhook-signature", () => "")],
  ["six minutes old", () => signed({ minutes: -6 })],
  ["six minutes ahead", () => signed({ minutes: 6 })],
  ["signed with the old key alone", () => signed({ keys: [OLD_KEY] })],
])("a delivery %s is refused, as the package refuses it", async ([, make]) => {
  const delivery = make();
  expect(() => new Webhook(KEY).verify(delivery.raw, delivery.headers)).toThrow();
  expectRefusal(await deliver(delivery), 401, "bad_signature");
  expect(await tablesFor(delivery)).toEqual([]);
});

describe("one message gives one thread", () => {
  test("when it is delivered many times at once, and again later", async () => {
    const id = unique("msg");
    const replies = await Promise.all([1, 2, 3, 4, 5].map(() => deliver(signed({ id }))));
    const thread = await settled(`people:${id}`);
    replies.push(await deliver(signed({ id, minutes: 1 })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 200, 201]);
    for (const { body } of replies) expect(body).toEqual({ id: thread.id });
    expect(await settled(thread.id)).toEqual(thread);
  });

  test("when a later delivery has another body, which is ignored", async () => {
    const id = unique("msg");
    const first = await deliver(signed({ id }));
    const second = await deliver(signed({ id, raw: BODY.replace("Zoë", "Max") }));
    expect([second.status, second.body]).toEqual([200, first.body]);
    expect((await settled(first.body.id)).state.person.name).toBe("Zoë 😀");
  });
});

test.for([
  ["is not JSON", "name=Ada", 400, "invalid_json", "not JSON"],
  ["the mapping cannot read", "{}", 422, "invalid_input", '"people"'],
  ["has a wrong type", '{"data":{"person":{"name":1}}}', 422, "invalid_input", "person.name"],
])("a signed body that %s is refused by its cause", async ([, raw, ...refusal]) => {
  const delivery = signed({ raw });
  expectRefusal(await deliver(delivery), ...refusal);
  expect(await tablesFor(delivery)).toEqual([]);
});

test("a body over the limit is refused by its size", async () => {
  const raw = " ".repeat(4 * 2 ** 20 + 1);
  expectRefusal(await deliver({ ...signed(), raw }), 413, "too_large", "4 MiB");
});

test("a hook whose secret is unset names it, and the rest of the Worker serves", async () => {
  expectRefusal(await deliver(signed(), KEY, "unset"), 503, "not_configured", "UNSET_SECRET");
  expect((await deliver(signed())).status).toBe(201);
  expect((await get("/health")).status).toBe(200);
});

test("the key may lack its prefix, but one that is not base64 is named and not shown", async () => {
  expect((await deliver(signed(), KEY.replace("whsec_", ""))).status).toBe(201);
  const reply = await deliver(signed(), "my pass phrase");
  expectRefusal(reply, 503, "not_configured", "PEOPLE_SECRET");
  expect(reply.body.error.message).not.toContain("phrase");
});

test.each(["other", "constructor"])("there is no hook %s", async (hook) => {
  expectRefusal(await deliver(signed(), KEY, hook), 404, "unknown_hook", hook);
});
