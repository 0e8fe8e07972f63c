import { expect, test } from "vitest";
import { sha256 } from "../../src/base/json.ts";
import { served } from "../served/served.ts";
import { KEY, OTHER_KEY, post, signed } from "./senders.ts";

const worker = served(() => ({ GITHUB_SECRET: KEY }));
const deliver = (delivery) => post(`${worker.runtime.url}/hooks/github`, delivery);

const user = { login: "ada", id: 583_231, type: "User", site_admin: false };
const repository = {
  id: 1_296_269,
  name: "shop",
  full_name: "acme/shop",
  private: true,
  owner: user,
};
const sha = (digit) => digit.repeat(40);

const pullRequest = (action, number, commit) => ({
  action,
  number,
  ...(action === "synchronize" && { before: sha("0"), after: commit }),
  pull_request: {
    id: 279_147_437,
    number,
    state: "open",
    title: "Round prices <b>down</b>",
    body: null,
    draft: false,
    merged_at: null,
    labels: [],
    user,
    head: { ref: "rounding", sha: commit, user, repo: { ...repository, full_name: "ada/shop" } },
    base: { ref: "main", sha: sha("f"), user, repo: repository },
  },
  repository,
  sender: user,
});
const event = (...what) => signed("github", { type: "pull_request", body: pullRequest(...what) });

const idOf = ({ raw }) => `github:${sha256(raw).slice(0, 32)}`;

async function run(delivery) {
  expect(await deliver(delivery)).toEqual({ status: 201, body: { id: idOf(delivery) } });
  return worker.settled(idOf(delivery));
}

test("a push supersedes the run for the commit before, whose repeat cancels nothing, under any id", async () => {
  const opened = await event("opened", 1, sha("a"));
  const first = await run(opened);
  expect(first).toMatchObject({ graph: "release", status: "waiting", waits: [{ node: "gate" }] });
  expect(first.state.change).toEqual({
    repo: "acme/shop",
    pullRequest: 1,
    commit: sha("a"),
    summary: "Round prices <b>down</b>",
  });
  const other = await run(await event("opened", 2, sha("a")));
  const second = await run(await event("synchronize", 1, sha("b")));
  expect(await worker.settled(first.id)).toMatchObject({
    status: "cancelled",
    successor: second.id,
    waits: [],
  });
  expect(await deliver(opened)).toEqual({ status: 200, body: { id: first.id } });
  const renamed = { ...opened, headers: { ...opened.headers, "x-github-delivery": "another" } };
  expect(await deliver(renamed)).toEqual({ status: 200, body: { id: first.id } });

  const approve = ({ waits: [{ id, hash }] }) =>
    worker.api(`/approvals/${id}`, { approved: true, by: "email:lead@example.com", hash });
  await expect(approve(first)).rejects.toThrow("410");
  await approve(second);
  expect(await worker.settled(second.id)).toMatchObject({
    status: "completed",
    state: { deployId: expect.stringContaining(sha("b")) },
  });
  expect((await worker.settled(other.id)).status).toBe("waiting");
});

test("GitHub's form encoding starts it too", async () => {
  const raw = String(
    new URLSearchParams({ payload: JSON.stringify(pullRequest("opened", 3, sha("c"))) }),
  );
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const { state } = await run(await signed("github", { type: "pull_request", raw, headers }));
  expect(state.change.commit).toBe(sha("c"));
});

test("every other event is acknowledged, and neither starts nor cancels a run", async () => {
  const live = await run(await event("opened", 4, sha("d")));
  const others = [
    ...["closed", "reopened", "edited", "labeled"].map((action) => [
      "pull_request",
      pullRequest(action, 4, sha("e")),
    ]),
    ["pull_request_review", pullRequest("submitted", 4, sha("e"))],
    ["issues", { action: "opened", issue: { number: 4 }, repository }],
    ["push", { ref: "refs/heads/rounding", after: sha("e"), commits: [], repository }],
    ["ping", { zen: "Hello.", hook_id: 1, repository }],
  ];
  for (const [type, body] of others) {
    const delivery = await signed("github", { type, body });
    expect([body.action ?? type, await deliver(delivery)]).toEqual([
      body.action ?? type,
      { status: 200, body: { ignored: true } },
    ]);
    await expect(worker.settled(idOf(delivery))).rejects.toThrow("unknown_thread");
  }
  const body = pullRequest("synchronize", 4, sha("e"));
  expect(
    (await deliver(await signed("github", { type: "pull_request", body, key: OTHER_KEY }))).status,
  ).toBe(401);
  expect((await worker.settled(live.id)).status).toBe("waiting");
});
