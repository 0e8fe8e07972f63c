import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { chain, effect, keysOf, mockServer, served, task } from "./served.ts";

const SECRET = "sk_test/never+stored";
/** Allowed and tied to the secret; only allowed; and neither. */
const [home, partner, stranger] = [mockServer(), mockServer(), mockServer()];
const worker = served(() => ({
  EDGEWEAVE_ALLOW_HOSTS: `${home.host}, ${partner.host}`,
  EDGEWEAVE_SECRET_HOSTS: `PAY_KEY=${home.host}`,
  PAY_KEY: SECRET,
}));
const run = (call, input) => worker.run(chain({ call }, { data: {} }), input);

describe("a host that is not allowed", () => {
  test("is not reached, and the failure names it and the setting", async () => {
    const { url, calls } = stranger.route({});
    const { status, error } = await run(effect({ url }));
    expect([status, error.code, calls]).toEqual(["failed", "host_not_allowed", []]);
    expect(error.message).toBe(
      `${stranger.host} is not in EDGEWEAVE_ALLOW_HOSTS. If it is meant to be reached, add it there, in .dev.vars.`,
    );
  });

  test("is not reached by a redirect", async () => {
    const { url: location, calls } = stranger.route({});
    const { error } = await run(task({ url: home.route({ status: 302, location }).url }));
    expect([error.code, calls]).toEqual(["host_not_allowed", []]);
  });

  test("is not reached by an address from state that only begins like an allowed one", async () => {
    const { path, calls } = stranger.route({});
    const data = `http://${home.host}@${stranger.host}${path}`;
    const { error } = await run(task({ url: { $state: "data" } }), { data });
    expect([error.code, calls]).toEqual(["host_not_allowed", []]);
  });
});

describe("a redirect", () => {
  test.for([301, 302, 303, 307, 308])("%s of a GET is followed", async (status) => {
    const { path: location } = home.route({ body: { data: "moved" } });
    const { state } = await run(
      task({ url: home.route({ status, location }).url }, { writes: ["data"] }),
    );
    expect(state).toEqual({ data: "moved" });
  });

  test("307 sends an effect on with its body and its key", async () => {
    const target = partner.route({});
    const first = home.route({ status: 307, location: target.url });
    await run(effect({ url: first.url, body: [1] }));
    expect(target.calls).toMatchObject([{ method: "POST", body: "[1]" }]);
    expect(keysOf(target)).toEqual(keysOf(first));
  });

  test("302 takes a task's POST on as a GET", async () => {
    const { url: location, calls } = home.route({});
    const { status } = await run(
      task({ url: home.route({ status: 302, location }).url, body: {} }),
    );
    expect([status, calls]).toMatchObject(["completed", [{ method: "GET", body: "" }]]);
  });

  test("302 never turns an effect into a GET that looks like success", async () => {
    const { url: location, calls } = home.route({});
    const { status } = await run(effect({ url: home.route({ status: 302, location }).url }));
    expect([status, calls]).toEqual(["held", []]);
  });

  test("303 fetches an effect's result, and a refusal there does not unsay the effect", async () => {
    const { url: location, calls } = home.route({ status: 404 });
    const { status } = await run(effect({ url: home.route({ status: 303, location }).url }));
    expect([status, calls]).toMatchObject(["held", [{ method: "GET", body: "" }]]);
  });

  test("that loops is given up", async () => {
    const { url, calls } = home.route((call) => ({ status: 302, location: call.url }));
    expect((await run(task({ url }))).error.message).toContain("more than 5 times");
    expect(calls).toHaveLength(6);
  });
});

describe("a secret", () => {
  const headers = { "x-key": { $secret: "PAY_KEY", prefix: "Key " } };

  test("reaches its host, and is neither stored nor logged even when it is echoed", async () => {
    const ids = [];
    for (const status of [200, 401]) {
      const { url, calls } = home.route((call) => ({
        status,
        body: { data: call.headers["x-key"] },
      }));
      const { id } = await run(effect({ url, headers }, { writes: ["data"] }));
      expect(calls[0].headers["x-key"]).toBe(`Key ${SECRET}`);
      ids.push(id);
    }
    expect(await worker.steps(ids[0])).toMatchObject([{ receipt: { data: "Key [secret]" } }]);
    expect(JSON.stringify(await worker.steps(ids[1]))).toContain("gave 401. Its text is left out");
    // A running workerd folds an idle object's log into its database, and removes the file.
    await worker.runtime.kill();
    onTestFinished(() => worker.runtime.boot(), 60_000);
    const stored = readdirSync(worker.runtime.data, { recursive: true, withFileTypes: true })
      .filter((entry) => /\.sqlite(-wal)?$/.test(entry.name))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name)));
    expect(stored.some((file) => file.includes("Key [secret]"))).toBe(true);
    expect(stored.some((file) => file.includes(SECRET))).toBe(false);
    expect(worker.runtime.output).not.toContain(SECRET);
  });

  test.for([
    String.raw`sk_test\/never+stored`,
    String.raw`sk_test/never\u002Bstored`,
    "sk_test%2Fnever%2Bstored",
  ])("is masked when it is echoed as %s", async (echo) => {
    const body = `{"data":"Key ${echo}."}`;
    const echoed = (status) =>
      run(effect({ url: home.route({ status, body }).url, headers }, { writes: ["data"] }));
    expect((await echoed(200)).state.data).toBe("Key [secret].");
    expect((await echoed(401)).error.message).toMatch(/gave 401\. Its text is left out[\w ,]*\.$/);
  });

  test.for([
    ["PAY_KEY", partner],
    ["EDGEWEAVE_TOKEN", home],
  ])("%s is not sent to a host that it is not tied to", async ([$secret, host]) => {
    const { url, calls } = host.route({});
    const { error } = await run(task({ url, headers: { "x-key": { $secret } } }));
    expect([error.code, calls]).toEqual(["secret_not_allowed", []]);
    expect(error.message).toContain($secret);
  });

  test("and a plain Authorization header stay behind when a redirect leaves the host", async () => {
    const { url: location, calls } = partner.route({});
    const { url } = home.route({ status: 307, location });
    await run(task({ url, headers: { ...headers, authorization: "Basic abc", accept: "text/x" } }));
    expect(calls[0].headers.accept).toBe("text/x");
    expect(
      Object.keys(calls[0].headers).filter((name) => /x-key|authorization/.test(name)),
    ).toEqual([]);
  });

  test.for([
    ["a header", { "x-key": { $state: "data" } }, { $secret: "PAY_KEY" }],
    ["all the headers", { $state: "data" }, { "x-key": { $secret: "PAY_KEY" } }],
  ])("is not filled in when state names it as %s", async ([, fromState, data]) => {
    const { url, calls } = home.route({});
    const { error } = await run(task({ url, headers: fromState }), { data });
    expect([error.code, calls]).toEqual(["invalid_value", []]);
  });

  test("named by state in a body is sent as the data that it is", async () => {
    const { url, calls } = home.route({});
    await run(task({ url, body: { $state: "data" } }), { data: { $secret: "PAY_KEY" } });
    expect(calls[0].body).toBe('{"$secret":"PAY_KEY"}');
  });
});
