// The send_email binding as the local runtime has it: mail goes to files, whose names it logs.
import { readFileSync } from "node:fs";
import { convertV4MiniflareOptions, Log, Miniflare } from "miniflare";
import { expect, onTestFinished, test, vi } from "vitest";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { bundle } from "../../scripts/local-runtime.ts";
import { chain } from "../served/served.ts";
import { linkIn } from "./mocks.ts";

test("the binding takes the email, and its link opens the page", async () => {
  const { main, workerOptions } = unstable_getMiniflareWorkerOptions("wrangler.toml");
  const { modulesRules: _, ...worker } = workerOptions;
  let log = "";
  const runtime = new Miniflare(
    convertV4MiniflareOptions({
      ...worker,
      modules: true,
      script: await bundle(main),
      cf: false,
      email: { send_email: [{ name: "EDGEWEAVE_EMAIL" }] },
      bindings: {
        EDGEWEAVE_TOKEN: "token",
        EDGEWEAVE_SECRET: "secret",
        EDGEWEAVE_URL: "http://flows.test",
        EDGEWEAVE_EMAIL_FROM: "flows@example.com",
      },
      log: new (class extends Log {
        log(line) {
          log += `${line}\n`;
        }
      })(),
      handleStructuredLogs: ({ message }) => {
        log += `${message}\n`;
      },
    }),
  );
  onTestFinished(() => runtime.dispose());
  const post = (path, body) =>
    runtime.dispatchFetch(`http://flows.test/v1${path}`, {
      method: "POST",
      headers: { authorization: "Bearer token" },
      body: JSON.stringify(body),
    });
  const document = chain({
    gate: { kind: "approval", title: "Go\r\non?", ask: [{ to: ["email:ann@example.com"] }] },
  });
  expect((await post(`/graphs/${document.id}/versions`, document)).status).toBe(201);
  await post("/threads", { graph: document.id, input: {} });
  await vi.waitFor(() => expect(log).toMatch(/\.html/), { timeout: 20_000 });
  expect(log).toMatch(/To: ann@example\.com.*Subject: Go on\?/s);
  const [text, html] = [/\/\S+\.txt/, /\/\S+\.html/].map((name) =>
    readFileSync(name.exec(log)[0], "utf8"),
  );
  expect(html).toContain(`href="${linkIn(text)}"`);
  expect(await (await runtime.dispatchFetch(linkIn(text))).text()).toContain(
    "Asked of ann@example.com",
  );
});
