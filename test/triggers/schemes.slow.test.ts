import { describe, expect, test } from "vitest";
import { accepts, KEY, OLD_KEY, OTHER_KEY, schemes, signed } from "./senders.ts";
import { refusal, triggered } from "./triggered.ts";

const { deliver, thread, expectNoThread } = triggered();

async function expectTaken(scheme, delivery) {
  expect(await accepts(scheme, delivery)).toBe(true);
  const { status, body } = await deliver(scheme, delivery);
  expect(status).toBe(201);
  expect((await thread(body.id)).state.body).toEqual(delivery.body);
}

async function expectRefused(scheme, delivery) {
  expect(await accepts(scheme, delivery)).toBe(false);
  expect(await deliver(scheme, delivery)).toMatchObject(refusal(401, "bad_signature"));
  await expectNoThread(`${scheme}:${delivery.id}`);
}

describe.each(schemes)("%s", (scheme) => {
  test("a good delivery is taken, as its vendor takes it", async () => {
    await expectTaken(scheme, await signed(scheme));
  });

  test.for([
    ["an altered body", (raw) => raw.replace("Zoë", "Zoe")],
    ["its JSON written again", (raw) => JSON.stringify(JSON.parse(raw))],
  ])("one with %s is refused, as its vendor refuses it", async ([, alter]) => {
    const delivery = await signed(scheme);
    await expectRefused(scheme, { ...delivery, raw: alter(delivery.raw) });
  });

  test("one with no signature is refused", async () => {
    const { raw } = await signed(scheme);
    expect(await deliver(scheme, { raw })).toMatchObject(refusal(401, "bad_signature", "missing"));
  });

  test("the key before counts only while it is NAME_PREVIOUS", async () => {
    await expectRefused(scheme, await signed(scheme, { key: OLD_KEY }));
    const statuses = [];
    for (const key of [KEY, OLD_KEY, OTHER_KEY])
      statuses.push((await deliver(`${scheme}-rotating`, await signed(scheme, { key }))).status);
    expect(statuses).toEqual([201, 201, 401]);
  });

  test("repeats give one thread, at once or later", async () => {
    const delivery = await signed(scheme);
    const replies = await Promise.all([1, 2, 3, 4].map(() => deliver(scheme, delivery)));
    const first = await thread(replies[0].body.id);
    replies.push(await deliver(scheme, await signed(scheme, { id: delivery.id, minutes: 1 })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 201]);
    for (const { body } of replies) expect(body).toEqual({ id: first.id });
    expect(await thread(first.id)).toEqual(first);
  });
});

test.each(schemes.filter((scheme) => scheme !== "base64"))(
  "%s: the vendor's id alone says what is a repeat",
  async (scheme) => {
    const { id, body, ...delivery } = await signed(scheme);
    const reply = { id: `${scheme}:${id}` };
    expect(await deliver(scheme, delivery)).toEqual({ status: 201, body: reply });
    const changed = await signed(scheme, { id, body: { pending_webhooks: 2 } });
    expect(await deliver(scheme, changed)).toEqual({ status: 200, body: reply });
    expect((await thread(reply.id)).state.body).toEqual(body);
    expect((await deliver(scheme, await signed(scheme))).status).toBe(201);
    // Standard Webhooks signs the id, so there an empty one is a bad signature.
    for (const bad of ["x".repeat(1000), ...(scheme === "standard" ? [] : [""])])
      expect(await deliver(scheme, await signed(scheme, { id: bad }))).toMatchObject(
        refusal(400, "invalid_delivery"),
      );
  },
);

describe.each(["stripe", "slack", "standard"])("%s signs the time", (scheme) => {
  test("four minutes old is taken", async () => {
    await expectTaken(scheme, await signed(scheme, { minutes: -4 }));
  });

  test("six minutes old is refused", async () => {
    await expectRefused(scheme, await signed(scheme, { minutes: -6 }));
  });

  test("so a stale one cannot be given a new time", async () => {
    const stale = await signed(scheme, { minutes: -6 });
    const renewed = Object.entries(stale.headers).map(([name, value]) => [
      name,
      value.replace(/(?<=^|^t=)\d{10}(?=$|,)/, (seconds) => Number(seconds) + 360),
    ]);
    expect(Object.fromEntries(renewed)).not.toEqual(stale.headers);
    await expectRefused(scheme, { ...stale, headers: Object.fromEntries(renewed) });
  });

  test("six minutes ahead is refused", async () => {
    const reply = await deliver(scheme, await signed(scheme, { minutes: 6 }));
    expect(reply).toMatchObject(refusal(401, "bad_signature", "300 seconds"));
  });
});

describe("Stripe's list of signatures", () => {
  const OTHER = "0".repeat(64);
  async function listing(write) {
    const delivery = await signed("stripe");
    const [, time, good] = /^t=(\d+),v1=(\w+)$/.exec(delivery.headers["stripe-signature"]);
    return { ...delivery, headers: { "stripe-signature": `t=${time},${write(good)}` } };
  }

  test.for([
    ["first", (good) => `v1=${good},v1=${OTHER}`],
    ["last", (good) => `v1=${OTHER},v1=${good}`],
    ["beside a v0", (good) => `v1=${good},v0=${OTHER}`],
  ])("passes with the good one %s", async ([, write]) => {
    await expectTaken("stripe", await listing(write));
  });

  test("fails when only a v0 is good", async () => {
    await expectRefused("stripe", await listing((good) => `v1=${OTHER},v0=${good}`));
  });
});

test("a plain HMAC may be in capitals, but needs its prefix", async () => {
  const statusOf = async (write) => {
    const { raw, headers } = await signed("hex");
    const mac = write(headers["x-mac"].replace("sha256=", ""));
    return (await deliver("hex", { raw, headers: { ...headers, "x-mac": mac } })).status;
  };
  expect(await statusOf((hex) => `sha256=${hex.toUpperCase()}`)).toBe(201);
  expect(await statusOf((hex) => hex)).toBe(401);
});

test("a malformed NAME_PREVIOUS is named as itself, and the present key still works", async () => {
  expect((await deliver("mistyped", await signed("standard"))).status).toBe(201);
  expect(await deliver("mistyped", await signed("standard", { key: OLD_KEY }))).toMatchObject(
    refusal(503, "not_configured", "MISTYPED_PREVIOUS"),
  );
});
