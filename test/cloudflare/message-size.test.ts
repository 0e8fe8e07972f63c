// Node's `serialize` is V8's structured clone, which is what carries a message between objects.
import { serialize } from "node:v8";
import { expect, test } from "vitest";
import { reply, unwrap } from "../../src/cloudflare/bindings.ts";
import { sendable } from "../../src/cloudflare/message-size.ts";

const MESSAGE_BYTES = 32 * 2 ** 20;

/** Each makes a value that is `share` of the largest message. */
const kinds = {
  "Latin-1 text": (share) => "é".repeat(share * MESSAGE_BYTES),
  "other text": (share) => `語${"a".repeat((share * MESSAGE_BYTES) / 2)}`,
  fractions: (share) => new Array(Math.floor((share * MESSAGE_BYTES) / 9)).fill(0.5),
  "long keys": (share) =>
    Object.fromEntries(
      Array.from({ length: share * 2 ** 15 }, (_, at) => [`k${at}`.padEnd(1020, "k"), true]),
    ),
};

test.for(Object.keys(kinds))("a request of %s is refused only if no message holds it", (kind) => {
  const [under, over] = [[kinds[kind](0.97)], [kinds[kind](1.03)]];
  const fits = (args) => serialize(args).length <= MESSAGE_BYTES;
  expect([fits(under), fits(over), sendable(under) === under]).toEqual([true, false, true]);
  expect(() => sendable(over)).toThrow(expect.objectContaining({ code: "too_large" }));
});

test("a long reply is made once, and crosses whole", async () => {
  const value = { text: kinds["other text"](1.03) };
  let made = 0;
  const sent = await reply(() => ++made && value);
  const received = await unwrap(Promise.resolve(sent));
  const isWhole = received.text === value.text;
  expect([Object.keys(sent), made, isWhole]).toEqual([["json"], 1, true]);
});

test("a short reply crosses as it is", async () => {
  const value = { state: { text: "語".repeat(1000) } };
  expect((await reply(() => value)).value).toBe(value);
});
