import { describe, expect, test } from "vitest";
import {
  ANN,
  asking,
  atRest,
  BOB,
  expectRefusal,
  get,
  headingOf,
  open,
  post,
  settled,
  skipHours,
  submit,
} from "./api.ts";

const answer = ({ url, wait }, decision, more) =>
  submit(url, { decision, hash: wait.hash, ...more });

function expectPage(page, status, heading, words = "") {
  expect([page.status, headingOf(page)]).toEqual([status, heading]);
  expect(page.body).toContain(words);
  expect(Object.fromEntries(page.headers)).toMatchObject({
    "content-type": "text/html; charset=UTF-8",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
    "content-security-policy": expect.stringMatching(/default-src 'none'.*frame-ancestors 'none'/),
  });
}

function expectClosed(page, ...expected) {
  expectPage(page, ...expected);
  expect(page.body).not.toContain("<form");
}

test("an open link shows the question, the payload and the deadline", async () => {
  const { url, wait } = await asking({
    with: { item: "kettle" },
    ask: [{ to: [ANN], within: "2h" }],
  });
  const page = await open(url);
  expectPage(page, 200, "Go on?", "kettle");
  expect(page.body).toContain(`datetime="${wait.deadline}"`);
});

test("GET and HEAD decide nothing, whatever the query says", async () => {
  const { id, url, wait } = await asking();
  const before = await atRest(id);
  const loaded = `${url}&decision=approve&hash=${wait.hash}`;
  expectPage(await open(loaded), 200, "Go on?");
  expect(await open(loaded, "HEAD")).toMatchObject({ status: 200, body: "" });
  expect(await settled(id)).toEqual(before);
});

test("what a customer wrote is shown as text, with direction overrides made visible", async () => {
  const note = '</textarea><b id="x">bold</b> \u202e005$';
  const gate = {
    title: { $state: "note" },
    with: { [note]: { $state: "note" } },
    editable: { note: {} },
  };
  const link = await asking(gate, { note: { type: "string" } }, { note });
  for (const { body } of [await open(link.url), await answer(link, "approve", { comment: note })]) {
    expect(body).not.toContain("<b ");
    expect(body).toContain("&lt;b id=&quot;x&quot;&gt;bold&lt;/b&gt; [U+202E]005$");
  }
});

describe("a decided link", () => {
  test.each([
    ["approve", "Approved", "passed"],
    ["reject", "Rejected", "rejected"],
  ])("shows who chose to %s, to everyone asked", async (decision, heading, verdict) => {
    const link = await asking();
    const bobs = await link.linkFor(BOB);
    expectClosed(await answer(link, decision, { comment: "Checked." }), 200, heading, "Checked.");
    for (const url of [link.url, bobs])
      expectClosed(await open(url), 200, heading, "ann@example.com");
    expect((await settled(link.id)).verdict).toBe(verdict);
  });

  test("takes the same answer again, and says that another changed nothing", async () => {
    const link = await asking();
    await answer(link, "approve");
    expectClosed(await answer(link, "approve"), 200, "Approved");
    expectClosed(await answer(link, "reject"), 409, "Already approved", "changed nothing");
    expect((await settled(link.id)).verdict).toBe("passed");
  });

  test("is not given out again", async () => {
    const link = await asking();
    await answer(link, "approve");
    const reply = await post(`/v1/approvals/${link.wait.id}/links`, { to: BOB });
    expectRefusal(reply, 409, "already_decided");
  });
});

test("where two must approve, the first is told so and the second decides", async () => {
  const link = await asking({ ask: [{ to: [ANN, BOB], need: 2 }] });
  expectClosed(await answer(link, "approve"), 200, "Your approval is recorded", "1 of the 2");
  const url = await link.linkFor(BOB);
  expectPage(await open(url), 200, "Go on?", "So far: ann@example.com");
  expectClosed(await answer({ ...link, url }, "approve"), 200, "Approved");
});

test("an expired link says so, even when the alarm is late", async () => {
  const link = await asking({ ask: [{ to: [ANN], within: "1h" }] });
  skipHours(2);
  for (const page of [await answer(link, "approve"), await open(link.url)])
    expectClosed(page, 410, "This request is closed", "time to answer ran out");
  expect((await get(`/v1/threads/${link.id}/steps`)).body.items).toMatchObject([
    { exit: "expired" },
  ]);
});

test("a link stops working when the question has gone up the chain", async () => {
  const link = await asking({ ask: [{ to: [ANN], within: "1h" }, { to: [BOB] }] });
  skipHours(2);
  expectClosed(await answer(link, "approve"), 410, "This request is closed", "someone else");
  expectPage(await open(await link.linkFor(BOB)), 200, "Go on?");
});

test("the link of a cancelled thread says that it was withdrawn", async () => {
  const link = await asking();
  await post(`/v1/threads/${link.id}/cancel`);
  for (const page of [await open(link.url), await answer(link, "approve")])
    expectClosed(page, 410, "This request is closed", "withdrawn");
});

test.for([
  ["cut short", (url) => url.slice(0, -1)],
  ["with a letter added", (url) => `${url}A`],
  ["in lower case", (url) => url.toLowerCase()],
  ["with no token", (url) => url.split("?")[0]],
  ["with another person's name", (url, bobs) => bobs.replace(/[^.]+$/, url.split(".").at(-1))],
])("a link %s is not valid, and shows nothing of the question", async ([, alter]) => {
  const link = await asking();
  const url = alter(link.url, await link.linkFor(BOB));
  for (const page of [await open(url), await answer({ ...link, url }, "approve")]) {
    expectClosed(page, 404, "This link is not valid", "Open it again");
    expect(page.body).not.toContain("Go on?");
  }
  expect((await settled(link.id)).status).toBe("waiting");
});

test("a link survives a mail program's tracking parameters, and not a new secret", async () => {
  const { url } = await asking();
  expectPage(await open(`${url}&utm_source=mail`), 200, "Go on?");
  const page = await get(url, { settings: { EDGEWEAVE_SECRET: "another" } });
  expectClosed(page, 404, "This link is not valid");
});

test("no link is made for someone who was not asked", async () => {
  const { wait } = await asking();
  const reply = await post(`/v1/approvals/${wait.id}/links`, { to: "user:eve" });
  expectRefusal(reply, 403, "not_asked", "user:eve");
});
