import { Refused } from "edgeweave";
import { expect, onTestFinished, test, vi } from "vitest";
import { chain, eventually, run, settled } from "./api.ts";
import { signedIn, tokenWith } from "./browsing.ts";
import { channels, load } from "./worker.ts";

test("a thread's page lists what was not delivered, as text, and sends it again", async () => {
  const logged = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  let tries = 0;
  channels.sms = {
    send() {
      if (++tries === 1) throw new Refused("No <b>such</b> phone.");
    },
  };
  load([]);
  const gate = { kind: "approval", title: "Go on?", ask: [{ to: ["sms:1"] }] };
  const { id } = await run(chain({ gate }));
  await eventually(async () => (await settled(id)).undelivered).toHaveLength(1);
  expect(logged).toHaveBeenCalledWith(
    expect.objectContaining({ event: "message_undelivered", thread: id, code: "refused" }),
  );

  const [admin, reader] = [await signedIn(), await signedIn(await tokenWith(["read"]))];
  const page = await admin.open(`/threads/${id}`);
  expect(page.main).toContain("No &lt;b&gt;such&lt;/b&gt; phone.");
  expect(page.text).toMatch(/1 message could not be delivered.*sms:1.*Send again…/);
  expect(await reader.textAt(`/threads/${id}`)).not.toContain("Send again…");
  expect((await reader.open(`/threads/${id}/resend`)).status).toBe(403);

  expect((await admin.submit(`/threads/${id}/resend`)).status).toBe(303);
  await eventually(() => tries).toBe(2);
  expect(await admin.textAt(`/threads/${id}/resend`)).toContain("nothing to send again");
});
