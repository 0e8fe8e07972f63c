import { Refused } from "edgeweave";
import { describe, expect, test } from "vitest";
import { ann, bob, chain, eve, gate, pay, run, task } from "../support/documents.ts";
import { Rig } from "../support/rig.ts";

const document = (ask) => chain({ gate: gate("pay", { ask }), pay: pay() });
const twoSteps = [{ to: [ann], within: "48h" }, { to: [bob] }];

/** A stand-in channel. `fault(to, tries)` may throw; each message's reference is its address. */
async function asking(ask, fault = () => {}) {
  const [tries, updates] = [[], []];
  const deliver = ({ kind, notice, messages }) => {
    if (kind === "update")
      for (const {
        ref,
        notice: { request },
      } of messages)
        updates.push(`${ref} ${request.lapse ?? request.outcome ?? request.approvedBy}`);
    if (kind !== "notice") return undefined;
    fault(notice.to, tries.push(notice.to));
    return notice.to;
  };
  const started = await run(document(ask), {}, { deliver });
  return { ...started, tries, updates, wait: async () => (await started.thread.approvals())[0] };
}
const passing = (times) => (_, tries) => {
  if (tries <= times) throw new Error("Busy.");
};
const down = (person) => (to) => {
  if (to === person) throw new Error("Busy.");
};
const gone =
  (...people) =>
  (to) => {
    if (people.includes(to)) throw new Refused("No such person.");
  };

describe("a notice", () => {
  function rigged(deliver) {
    const rig = new Rig(document([{ to: [ann] }]));
    rig.deliver = deliver;
    return rig.start();
  }

  test("does not leave until it is stored", async () => {
    const sent = [];
    const rig = new Rig(chain({ first: task(), gate: gate() }));
    rig.deliver = (channel) => void sent.push(channel);
    rig.refuses = ({ rows }) => rows.some((row) => row.includes('"queued"'));
    await rig.start().ring();
    expect([sent, rig.reported.length, rig.calls.length]).toEqual([[], 1, 1]);
    rig.refuses = () => false;
    await rig.ring();
    expect(sent).toEqual(["user"]);
  });

  test("that a crash cut off is sent again with its key, while the thread reads as waiting", async () => {
    const keys = [];
    const rig = rigged((_, __, { key }) =>
      keys.push(key) === 1 ? new Promise(() => {}) : undefined,
    );
    await rig.ring();
    expect((await rig.read()).status).toBe("waiting");
    rig.crash();
    await rig.ring({ isRetry: true });
    expect([keys, rig.store.alarm]).toEqual([[keys[0], keys[0]], null]);
  });

  test("is tried again through restarts, and then never again", async () => {
    const { world, thread, tries, wait } = await asking(twoSteps, passing(3));
    for (let round = 0; round < 5; round++) {
      expect((await thread.read()).status).toBe("waiting");
      await world.restart();
      await world.advance("20s");
    }
    expect([tries.length, world.notices.length]).toEqual([4, 1]);
    expect(await wait()).toMatchObject({ to: [ann], undelivered: [] });
  });

  test("that is still owed holds up no decision, and is then dropped", async () => {
    const { world, thread, tries } = await asking(twoSteps, passing(1));
    await thread.approve();
    expect((await thread.read()).status).toBe("completed");
    await world.advance("1h");
    expect([tries, world.notices]).toEqual([[ann], []]);
  });

  test("is not sent to someone who has said yes in the meantime", async () => {
    const { world, thread } = await asking([{ to: [ann, bob], need: 2 }], passing(1));
    await thread.approve({ by: ann });
    await world.advance("1h");
    expect(world.notices.map(({ to }) => to)).toEqual([[bob]]);
  });
});

describe("a lasting fault", () => {
  test("shows on the wait, and moves the chain on at once", async () => {
    const { tries, wait } = await asking(twoSteps, gone(ann));
    const undelivered = [{ to: ann, code: "refused", message: "No such person." }];
    expect([tries, await wait()]).toMatchObject([[ann, bob], { to: [bob], undelivered }]);
  });

  test("is what a temporary one becomes after half an hour", async () => {
    const { world, thread, tries, wait } = await asking(twoSteps, down(ann));
    await world.advance("30m");
    expect((await wait()).to).toEqual([ann]);
    await world.advance("15m");
    expect(await wait()).toMatchObject({ to: [bob], undelivered: [{ to: ann }] });
    // The notice is no longer wanted, so it is neither tried nor offered for a resend.
    tries.length = 0;
    await thread.resend({});
    await world.advance("1d");
    expect([tries, (await thread.read()).undelivered]).toEqual([[], []]);
    expect((await wait()).undelivered).toMatchObject([{ to: ann }]);
  });

  test.for([
    [1, [ann, eve]],
    [2, [bob]],
  ])("for one of two people, where %i must approve, leaves it with %j", async ([need, to]) => {
    const { wait } = await asking(
      [{ to: [ann, eve], need, within: "1h" }, { to: [bob] }],
      gone(ann),
    );
    expect((await wait()).to).toEqual(to);
  });

  test("at the last step leaves it open", async () => {
    const { thread, wait, called } = await asking(twoSteps, gone(ann, bob));
    expect(await wait()).toMatchObject({ to: [bob], undelivered: [{ to: ann }, { to: bob }] });
    expect(called()).toEqual([]);
    await thread.approve();
    expect(called()).toEqual(["pay"]);
  });
});

test.for([
  ["a first yes", ({ thread }) => thread.approve({ by: bob }), bob],
  ["a rejection", ({ thread }) => thread.reject(), "rejected"],
  ["expiry", ({ world }) => world.advance("1h"), "expired"],
  ["a cancel", ({ thread }) => thread.cancel(), "withdrawn"],
])("every message is brought up to date after %s", async ([, act, state]) => {
  const started = await asking([{ to: [ann, bob], need: 2, within: "1h" }]);
  await started.world.restart();
  await act(started);
  await started.world.advance("1s");
  expect(started.updates).toEqual([`${ann} ${state}`, `${bob} ${state}`]);
});

test("a message of an earlier step says that it has gone on, whatever follows", async () => {
  const { world, thread, updates } = await asking(twoSteps);
  await world.advance("48h");
  expect(updates).toEqual([`${ann} escalated`]);
  await thread.approve();
  expect(updates.slice(1)).toEqual([`${ann} escalated`, `${bob} approved`]);
});

test("a message that was on its way at the decision is brought up to date too", async () => {
  const [posted, sent] = [Promise.withResolvers(), []];
  const rig = new Rig(document([{ to: [ann] }]));
  rig.deliver = (_, outgoing) => sent.push(outgoing) && posted.promise;
  await rig.start().ring();
  const [{ id, hash }] = (await rig.read()).waits;
  rig.operations.submit({ type: "decide", wait: id, hash, by: ann, approved: false });
  posted.resolve("ref");
  await rig.pass(0);
  expect(sent[1].messages).toMatchObject([
    { ref: "ref", notice: { request: { outcome: "rejected" } } },
  ]);
});
