import { expect, test } from "vitest";
import { chain, outcome, send, throwing } from "../support/documents.ts";

async function shown(thrown, env) {
  const { waits } = await outcome(chain({ a: send() }), { a: throwing(thrown) }, { env });
  return waits[0].error.message;
}

const failed = (cause) => new Error("The query failed.", { cause });
const broken = () => {
  throw new Error("Not readable.");
};
const looped = failed();
looped.cause = new Error("Again.", { cause: looped });
const revoked = Proxy.revocable({}, {});
revoked.revoke();
const NO_WORDS = "Something that is not an error was thrown.";

test.for(
  [
    ["an object", { code: "card_declined" }, "code: card_declined"],
    ["an object with a message", { message: "No.", status: 402 }, "No. (status: 402)"],
    ["an object with fields of its own", { left: 0, why: "no funds" }, "left: 0, why: no funds"],
    ["a reply's body", { error: { code: "E1", message: "No." } }, "No. (code: E1)"],
    ["a list", [{ message: "No." }, "Never."], "No. (cause: Never.)"],
    ["a response", new Response("", { status: 502 }), "status: 502"],
    ["text", "No.", "No."],
    ["null", null, "null"],
    ["an error with no message", new RangeError(), "RangeError"],
    ["a cause", failed(new Error("duplicate_key")), "The query failed. (cause: duplicate_key)"],
    [
      "a cause that is an object",
      failed({ code: 23505 }),
      "The query failed. (cause: code: 23505)",
    ],
    ["a cause that is quoted already", failed(new Error("query failed")), "The query failed."],
    [
      "an AggregateError",
      new AggregateError([new Error("A"), failed("B")], "Both failed."),
      "Both failed. (cause: A; The query failed.; B)",
    ],
    ["a cycle", looped, "The query failed. (cause: Again.)"],
    [
      "a getter that throws",
      Object.defineProperty({ code: "E1" }, "message", { get: broken }),
      "code: E1",
    ],
    ["a revoked proxy", failed(revoked.proxy), "The query failed."],
    ["an object with nothing to show", Object.create(null), NO_WORDS],
  ].map(([what, thrown, message]) => ({ what, thrown, message })),
)("$what is told in words", async ({ thrown, message }) =>
  expect(await shown(thrown)).toBe(message),
);

test("only so much is read of a huge object, a long list or an endless chain", async () => {
  let reads = 0;
  const endless = () => ({
    get cause() {
      return { ...{ code: ++reads }, __proto__: endless() };
    },
  });
  const huge = Object.fromEntries(Array.from({ length: 1e5 }, (_, index) => [`f${index}`, index]));
  for (const thrown of [endless(), huge, new AggregateError(Object.keys(huge))])
    expect((await shown(thrown)).length).toBeLessThan(300);
  expect(reads).toBeLessThan(25);
});

test("the credentials in an object or a cause are not told", async () => {
  const thrown = {
    code: "E1",
    apiKey: "made-up-1",
    url: "https://pay.example.com?key=made-up-2",
    config: { headers: { authorization: "Bearer made-up-3" } },
    cause: new Error("No postgres://shop:made-up-4@db.example.com for made-up-5."),
  };
  expect(await shown(thrown, { DB_PASSWORD: "made-up-5" })).toBe(
    "code: E1 (cause: No postgres://[secret]@db.example.com for [secret].)",
  );
});
