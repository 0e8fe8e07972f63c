import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { statusOf, wakeAt } from "../../src/core/agenda.ts";
import { toSnapshot } from "../../src/core/snapshot.ts";
import { Journal } from "../../src/runtime/journal.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { threadView } from "../../src/views/thread.ts";
import { findings } from "../support/documents.ts";
import { drive } from "../support/drive.ts";
import { caseCounter, graphFrom, tapes } from "../support/generate.ts";
import { forAll } from "../support/property.ts";

afterEach(() => vi.restoreAllMocks());

const visits = ({ steps }) => steps.map(({ address, exit }) => `${address}:${exit}`).sort();
const keys = ({ events }) => events.filter(({ call }) => call?.startsWith("effect"));
const distinct = (calls) => new Set(calls.map(({ key }) => key)).size;

test("a restart after any step changes nothing", async () => {
  const { count, rarerThan } = caseCounter();
  const crashes = fc.noBias(fc.array(fc.nat(999), { minLength: 1, maxLength: 4 }));
  await forAll(120, [tapes, tapes, crashes], async (shape, schedule, points) => {
    const document = graphFrom(shape, { onUnknown: "retry" });
    const calm = await drive(document, schedule);
    const steps = points.map((point) => 1 + (point % calm.steps.length));
    const crashed = await drive(document, schedule, { restartAfter: (n) => steps.includes(n) });
    expect(crashed.view).toMatchObject({ status: "completed", state: calm.view.state });
    expect(visits(crashed)).toEqual(visits(calm));
    expect(distinct(keys(crashed))).toBe(keys(calm).length);
    count({
      "a handler cut off": crashed.steps.some(({ attempts }) => attempts > 1),
      "an effect sent again": keys(crashed).length > keys(calm).length,
    });
  });
  expect(rarerThan(5)).toEqual([]);
});

test("an effect that holds on an unknown outcome is never sent twice, whenever the crash", async () => {
  const { count, rarerThan } = caseCounter();
  await forAll(200, [tapes, tapes, fc.noBias(fc.nat(999))], async (shape, schedule, point) => {
    const document = graphFrom(shape, { onUnknown: "hold" });
    const calm = await drive(document, schedule);
    const restartAfter = (step) => step === 1 + (point % calm.steps.length);
    const crashed = await drive(document, schedule, { restartAfter });
    expect(crashed.view).toMatchObject({ status: "completed", state: calm.view.state });
    expect(distinct(keys(crashed))).toBe(keys(crashed).length);
    count({ "held before it was sent": keys(crashed).length < keys(calm).length });
  });
  expect(rarerThan(5)).toEqual([]);
});

function load(rows, snapshots = []) {
  const store = new MemoryStore();
  store.rows.push(...rows);
  store.snapshots.push(...snapshots);
  const journal = new Journal(store);
  return { thread: journal.load(), totals: journal.totals };
}

/** All that is stored of a thread, and all that is derived from it on a load. */
function picture({ thread, totals }) {
  thread.live.unsettled = [];
  const ids = (flows) => [...flows].map(({ id }) => id).sort();
  return {
    stored: JSON.parse(toSnapshot(thread)),
    totals: JSON.parse(JSON.stringify(totals)),
    view: threadView(thread),
    agenda: [statusOf(thread), wakeAt(thread, 0)],
    phases: Object.values(thread.live.phases).map(ids),
    flows: [...thread.flows.values()].map(({ live: { path, prefix, calls, fanOut } }) => [
      [path, prefix, calls],
      fanOut && [ids(fanOut.lanes.filter(Boolean)), fanOut.undo?.id, fanOut.ended, fanOut.working],
    ]),
  };
}

test("a load from a snapshot equals a load from the whole journal", async () => {
  const { count, rarerThan } = caseCounter();
  const commit = vi.spyOn(MemoryStore.prototype, "commit");
  await forAll(120, [tapes, tapes], async (shape, schedule) => {
    const document = graphFrom(shape, { wild: true });
    fc.pre(findings(document).length === 0);
    commit.mockClear();
    const { view } = await drive(document, schedule, { trouble: true });
    const { rows } = commit.mock.contexts[0];
    const whole = picture(load(rows));
    expect(whole.view).toEqual(view);

    for (let cut = 2; cut <= rows.length; cut += Math.ceil(rows.length / 8)) {
      const then = load(rows.slice(0, cut));
      const text = `${JSON.stringify(then.totals)}\n${toSnapshot(then.thread)}`;
      const snapshot = { steps: then.thread.counts.steps, text, rows: cut };
      expect(picture(load(rows.slice(0, cut), [snapshot]))).toEqual(picture(then));
      expect(picture(load(rows, [snapshot]))).toEqual(whole);
      const flows = [...then.thread.flows.values()];
      count({
        "nested lanes": flows.some(({ live }) => live.path?.split("#").length > 2),
        "a stopped lane": flows.some(({ stopped }) => stopped),
        "an undo under way": flows.some(({ visit }) => visit?.undo),
        "an open request": flows.some(({ visit }) => visit?.kind === "request"),
      });
    }
  });
  expect(rarerThan(5)).toEqual([]);
});
