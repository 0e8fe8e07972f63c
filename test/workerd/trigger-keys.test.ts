import { evictAllDurableObjects } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import {
  ANN,
  atRest,
  expectRefusal,
  get,
  open,
  post,
  set,
  settled,
  threadPath,
  unique,
} from "./api.ts";
import { keyed, statusOf } from "./trigger-keyed.ts";

/** It writes a number to a field of text. */
const failing = set({ commit: { $state: "pull" } });
const approve = ({ waits: [{ id, hash }] }) =>
  post(`/v1/approvals/${id}`, { approved: true, by: ANN, hash });

describe("cancel", () => {
  test("a new thread cancels the one with its key, withdraws its approval and is named by it", async () => {
    const { run } = await keyed("cancel");
    const [first, other] = [await run(), await run({ pull: 2 })];
    const link = (await post(`/v1/approvals/${first.waits[0].id}/links`, { to: ANN })).body.url;
    await evictAllDurableObjects();
    const second = await run();
    await evictAllDurableObjects();
    expect(await settled(first.id)).toMatchObject({
      status: "cancelled",
      successor: second.id,
      waits: [],
    });
    expectRefusal(await approve(first), 410, "approval_closed");
    expect((await open(link)).status).toBe(410);
    for (const { id } of [second, other]) {
      expect(await statusOf(id)).toBe("waiting");
      expect(await settled(id)).not.toHaveProperty("successor");
    }
  });

  test("with an order, an older start that comes late is dropped, and an equal or newer one wins", async () => {
    const { push, run } = await keyed("cancel", undefined, "commit");
    const newer = await run({ pull: 1, commit: "b" });
    const late = unique("run");
    expect((await push(late, { pull: 1, commit: "a" })).body).toEqual({
      id: newer.id,
      dropped: true,
    });
    expect([await statusOf(newer.id), await statusOf(late)]).toEqual(["waiting", "absent"]);
    const equal = await run({ pull: 1, commit: "b" });
    await run({ pull: 1, commit: "c" });
    expect([await statusOf(newer.id), await statusOf(equal.id)]).toEqual([
      "cancelled",
      "cancelled",
    ]);
  });

  test.each([
    ["times in two zones", "2030-01-31T10:00:00+02:00", "2030-01-31T09:00:00Z"],
    ["times of two precisions", "2030-01-31T09:00:00Z", "2030-01-31T09:00:00.500Z"],
    ["times within a millisecond", "2030-01-31T11:00:00.00009+02:00", "2030-01-31T09:00:00.0001Z"],
    ["numbers as text", "9", "10"],
    ["fractions as text", "1.25", "1.5"],
    ["ids of 19 digits", "1893456000000000001", "1893456000000000002"],
    ["seconds with nanoseconds", "1893456000.000000001", "1893456000.000000002"],
  ])("an order goes by what it means, for %s", async (_, older, newer) => {
    const { push, run } = await keyed("cancel", undefined, "commit");
    const first = await run({ pull: 1, commit: older });
    const id = unique("run");
    expect((await push(id, { pull: 1, commit: newer })).body).toEqual({ id });
    expect(await statusOf(first.id)).toBe("cancelled");
    expect((await push(unique("run"), { pull: 1, commit: older })).body).toEqual({
      id,
      dropped: true,
    });
  });

  test("another graph's key is another key", async () => {
    const first = await (await keyed("cancel")).run();
    await (await keyed("cancel")).run();
    expect(await statusOf(first.id)).toBe("waiting");
  });

  test("simultaneous starts leave one live, at the end of a line of successors", async () => {
    const { push } = await keyed("cancel");
    const ids = Array.from({ length: 8 }, () => unique("run"));
    const replies = await Promise.all([...ids, ...ids].map((id) => push(id)));
    expect(replies.filter(({ status }) => status === 201)).toHaveLength(8);
    const threads = await Promise.all(ids.map(settled));
    expect(threads.map(({ status }) => status).sort()).toEqual([
      ...Array(7).fill("cancelled"),
      "waiting",
    ]);
    const line = [threads.find(({ status }) => status === "waiting").id];
    for (const _ of ids.slice(1))
      line.push(threads.find(({ successor }) => successor === line.at(-1))?.id);
    expect(line.sort()).toEqual(ids.sort());
  });

  test("a repeat, a taken id and a bad input cancel nothing", async () => {
    const { push, run } = await keyed("cancel");
    const [old, live] = [await run(), await run()];
    for (const { id } of [old, live])
      expect(await push(id)).toMatchObject({ status: 200, body: { id } });
    expectRefusal(await push(old.id, { pull: 1, commit: "b" }), 409, "id_taken");
    expectRefusal(
      await push(unique("run"), { pull: 1, commit: 7 }),
      422,
      "invalid_input",
      "commit",
    );
    expectRefusal(await push(unique("run"), {}), 422, "invalid_input", "pull");
    expect(await statusOf(live.id)).toBe("waiting");
  });

  test("of two starts that race for one id, the one that is refused changes nothing", async () => {
    const { push, run } = await keyed("cancel", undefined, "commit");
    const before = [await run({ pull: 0, commit: "a" }), await run({ pull: 1, commit: "a" })];
    const id = unique("run");
    const replies = await Promise.all([0, 1].map((pull) => push(id, { pull, commit: "z" })));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 409]);
    const pull = replies.findIndex(({ status }) => status === 409);
    expect(await statusOf(before[pull].id)).toBe("waiting");
    // The refused start has not become its key's thread, nor raised its order.
    const next = await run({ pull, commit: "b" });
    expect(await settled(before[pull].id)).toMatchObject({ successor: next.id });
    expect(await statusOf(id)).toBe("waiting");
  });
});

describe("drop", () => {
  test("a start is dropped while one is live, and stays dropped when it is repeated", async () => {
    const { push, run } = await keyed("drop");
    const [live, late] = [await run(), unique("run")];
    const dropped = { status: 200, body: { id: live.id, dropped: true } };
    expect(await push(late)).toMatchObject(dropped);
    expect((await approve(live)).status).toBe(200);
    expect(await statusOf(live.id)).toBe("completed");
    expect(await push(late)).toMatchObject(dropped);
    expectRefusal(await get(threadPath(late)), 404, "unknown_thread");
  });

  test("of simultaneous starts one runs, and all are told which", async () => {
    const { push } = await keyed("drop");
    const ids = Array.from({ length: 8 }, () => unique("run"));
    const replies = await Promise.all(ids.map((id) => push(id)));
    const statuses = await Promise.all(ids.map(statusOf));
    expect(statuses.toSorted()).toEqual([...Array(7).fill("absent"), "waiting"]);
    for (const { body } of replies) expect(body.id).toBe(ids[statuses.indexOf("waiting")]);
  });
});

describe.each(["cancel", "drop"])("%s, once the thread before has ended", (onConflict) => {
  test("a completed one is left as it is", async () => {
    const { run } = await keyed(onConflict);
    const first = await run();
    await approve(first);
    const ended = await atRest(first.id);
    expect([ended.status, (await run()).status]).toEqual(["completed", "waiting"]);
    expect(await settled(first.id)).toEqual(ended);
  });

  test("a failed one can no longer be retried", async () => {
    const { run } = await keyed(onConflict, { failing });
    const [first, second] = [await run(), await run()];
    expect(await settled(first.id)).toMatchObject({ status: "failed", successor: second.id });
    expectRefusal(await post(`${threadPath(first.id)}/retry`, {}), 409, "cannot_retry", second.id);
  });
});
