import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { serveLocally } from "../../scripts/local-runtime.ts";
import { KEY, OLD_KEY, post } from "./senders.ts";

const settings = {
  EDGEWEAVE_TOKEN: "token",
  EDGEWEAVE_SECRET: "secret",
  KEY,
  ROTATING: KEY,
  ROTATING_PREVIOUS: OLD_KEY,
  MISTYPED: KEY,
  MISTYPED_PREVIOUS: "not base64!",
};

/** worker.ts on the local runtime, for the tests of one file. */
export function triggered() {
  let [data, runtime, url] = [];
  beforeAll(async () => {
    data = mkdtempSync(join(tmpdir(), "edgeweave-"));
    const main = join(import.meta.dirname, "worker.ts");
    runtime = await serveLocally({ main, port: 0, data, settings, log() {} });
    url = (await runtime.ready).origin;
  });
  afterAll(async () => {
    await runtime?.dispose();
    rmSync(data, { recursive: true, force: true });
  });
  const headers = { authorization: "Bearer token" };
  const thread = async (id) =>
    (await fetch(`${url}/v1/threads/${encodeURIComponent(id)}?wait=20s`, { headers })).json();
  return {
    /** Once it is no longer running. */
    thread,
    expectNoThread: async (id) => expect((await thread(id)).error?.code).toBe("unknown_thread"),
    remove: (id) => fetch(`${url}/v1/threads/${id}`, { method: "DELETE", headers }),
    deliver: (hook, delivery) => post(`${url}/hooks/${hook}`, delivery),
    start: async (graph, input) =>
      (await post(`${url}/v1/threads`, { headers, raw: JSON.stringify({ graph, input }) })).body.id,
    tick: async (cron, time) =>
      (await (await runtime.getWorker()).scheduled({ cron, scheduledTime: new Date(time) }))
        .outcome,
  };
}

export const refusal = (status, code, words = "") => ({
  status,
  body: { error: { code, message: expect.stringContaining(words) } },
});
export const IGNORED = { status: 200, body: { ignored: true } };
