import { beforeAll, describe, expect, test } from "vitest";
import { joinOf } from "../../src/graph/drawing/figure.ts";
import { limits } from "../../src/limits.ts";
import { failing, looping, nested, paying, set, staged } from "../console/documents.ts";
import { doc } from "../support/documents.ts";
import {
  ANN,
  asking,
  BOB,
  eventually,
  get,
  post,
  publish,
  run,
  settled,
  start,
  threadPath,
  unique,
} from "./api.ts";
import { signedIn } from "./browsing.ts";
import { started, unblocked } from "./worker.ts";

let admin: Awaited<ReturnType<typeof signedIn>>;
beforeAll(async () => {
  admin = await signedIn();
});

const textAt = async (path) => (await admin.open(path)).text;
const threadIn = ({ location }) => decodeURIComponent(/threads\/([^?]+)/.exec(location)[1]);
const listed = (query, count) =>
  eventually(async () => (await get(`/v1/threads?${query}`)).body.items.length).toBe(count);
const marked = ({ main }, look) =>
  [...main.matchAll(/class="shape (.*?)" data-node="(.*?)"/g)].flatMap(([, looks, node]) =>
    looks.split(" ").includes(look) ? node : [],
  );

test("users' text is only text, on every page that can be reached", async () => {
  const hostile = `"'><img src=x onerror=alert(1)></textarea></title>\u202e`;
  const graph = unique("hostile");
  const version = (limit) => {
    const document = paying(graph, limit, ["user:<img>"]);
    document.state.properties.text = { type: "string", title: hostile, default: hostile };
    document.nodes.gate.autoApprove.text = { $ne: hostile + limit };
    document.nodes.gate.editable.text = {};
    return { ...document, description: hostile, owner: hostile, labels: { tenant: "text" } };
  };
  const id = `a/b?c#d%2e ${hostile}`;
  const { waits } = await run(version(50), {}, { id });
  const { hash } = waits[0];
  const decision = { approved: true, by: "user:<img>", hash, comment: hostile };
  await post(`/v1/approvals/${encodeURIComponent(waits[0].id)}`, decision);
  await settled(id);
  await start(graph, {}, { id: `${id}2` });
  await post(`/v1/graphs/${graph}/versions?note=${encodeURIComponent(hostile)}`, version(500));
  await listed(`graph=${graph}&status=waiting,completed`, 2);

  const paths = new Set(["/console/inbox", `/console/threads?graph=${graph}`]);
  for (const path of paths) {
    const { status, body, links, headers } = await admin.open(path);
    expect([path, status]).toEqual([path, 200]);
    expect(body).not.toMatch(/<img|\sstyle=|(src|href)="(?!\/console|data:,|#main)/);
    expect(body.match(/<script/g)).toHaveLength(1);
    expect(/<h1>.*?<\/h1>/s.exec(body)[0]).not.toContain("\u202e");
    expect(headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; style-src 'sha256-[^' ]+'; .*frame-ancestors 'none'.*script-src 'sha256-[^' ]+'; connect-src 'self'$/,
    );
    for (const link of links) if (!/status=/.test(link)) paths.add(link);
  }
  const kinds = [...paths].map((path) => path.split("?")[0].split("/").at(-1));
  expect(kinds).toEqual(
    expect.arrayContaining([
      "1",
      "state",
      "record",
      "fork",
      "cancel",
      "diff",
      "metrics",
      "start",
      "rollout",
    ]),
  );
  const echoed = await admin.open(`/threads?graph=${encodeURIComponent(hostile)}`);
  expect([echoed.status, echoed.body.includes("<img")]).toEqual([422, false]);
});

test("a sensitive field is masked, even for an admin", async () => {
  const document = doc({ note: set({ out: 1 }) }, ["note > end"], {
    id: unique("g"),
    sensitive: ["text"],
  });
  const { id } = await run(document, { text: "4242-4242-4242" });
  for (const path of ["/state", "/state?reveal=true&whole=1", "/steps/1"]) {
    const text = await textAt(`/threads/${id}${path}`);
    expect(text).toContain("amount100");
    expect(text).not.toContain("4242-4242");
  }
});

describe("the inbox", () => {
  test("a refused edit decides nothing, and what was typed is kept", async () => {
    const { id, waits } = await run(paying(unique("pay"), 50), {});
    const form = { decision: "approve", "edit.amount": "1,5", comment: "Half of it" };
    const { status, text, main } = await admin.submit(`/inbox/${waits[0].id}`, form);
    expect([status, text]).toEqual([422, expect.stringContaining("can be read in two ways")]);
    expect(main).toContain('value="1,5"');
    expect(text).toContain("Half of it");
    expect((await settled(id)).status).toBe("waiting");
  });

  test("two people must approve, each once, and a late no changes nothing", async () => {
    const { id, wait } = await asking({ ask: [{ to: [ANN, BOB], need: 2 }] });
    const path = `/inbox/${wait.id}`;
    const first = await admin.submit(path, { by: ANN, decision: "approve" });
    expect(await textAt(first.location)).toContain("Approvals so far: 1 of 2.");
    const { hidden } = await admin.open(path);
    expect(hidden.by).toBe(BOB);
    await admin.post(path, { ...hidden, decision: "approve" });
    const late = await admin.post(path, { ...hidden, decision: "reject" });
    expect([late.status, late.text]).toEqual([
      409,
      expect.stringContaining("Nothing was decided."),
    ]);
    expect((await settled(id)).verdict).toBe("passed");
  });

  test("a question is answered", async () => {
    const { id, wait } = await asking({ kind: "ask", into: "size" }, { size: { type: "integer" } });
    await admin.submit(`/inbox/${wait.id}`, { by: ANN, "edit.size": "42" });
    expect((await settled(id)).state).toEqual({ size: 42 });
  });

  test("a long payload cannot be approved from the list, and is whole on its own page", async () => {
    const graph = unique("pay");
    const text = `${"long ".repeat(3000)}ending`;
    const { waits } = await run(paying(graph, 50), { text });
    await eventually(() => textAt(`/inbox?graph=${graph}`)).toContain("Read it and decide");
    expect((await admin.open(`/inbox?graph=${graph}`)).main).not.toContain('value="approve"');
    expect(await textAt(`/inbox/${waits[0].id}`)).toContain(`log${text}`);
  });
});

describe("threads", () => {
  test("a failed one is above newer ones, and can be retried in bulk", async () => {
    const graph = unique("failing");
    const { id } = await run(failing(graph), {});
    await listed(`graph=${graph}&status=failed`, 1);
    expect(await textAt(`/threads?graph=${graph}`)).toMatch(
      new RegExp(`Held and failed.*${id}.*All threads`),
    );
    expect(marked(await admin.open(`/threads/${id}`), "failed")).toEqual(["broken"]);
    expect((await admin.submit(`/bulk/retry?graph=${graph}`)).text).toContain("1 thread retried");
    expect((await settled(id)).steps).toBe(2);
    expect((await admin.submit(`/threads/${id}/retry`)).status).toBe(303);
    expect((await settled(id)).steps).toBe(3);
  });

  test("a bulk cancel acts only on threads that its dry run showed", async () => {
    const graph = unique("pay");
    const path = `/bulk/cancel?graph=${graph}`;
    const ids = [(await run(paying(graph, 50), {})).id];
    await listed(`graph=${graph}`, 1);
    const early = await admin.open(path);
    ids.push(await start(graph));
    await listed(`graph=${graph}`, 2);
    const refused = await admin.post(path, early.hidden);
    expect([refused.status, refused.text]).toEqual([
      409,
      expect.stringContaining("Cancel 2 threads?"),
    ]);
    const statuses = () => Promise.all(ids.map(async (id) => (await settled(id)).status));
    expect(await statuses()).toEqual(["waiting", "waiting"]);
    await admin.post(path, refused.hidden);
    expect(await statuses()).toEqual(["cancelled", "cancelled"]);
    expect((await admin.open("/bulk/cancel")).status).toBe(422);
  });

  test("a cancel first says which effects are undone, and which stay", async () => {
    const effect = (more) => set({}, { kind: "effect", mode: "network", ...more });
    const nodes = {
      book: effect({ undo: { handler: "set" } }),
      mail: effect(),
      pause: { kind: "wait", event: "go" },
    };
    const { id } = await run(doc(nodes, ["book > mail > pause > end"], { id: unique("g") }), {});
    expect(await textAt(`/threads/${id}/cancel`)).toContain("Will be undonebookWill stay donemail");
    await admin.submit(`/threads/${id}/cancel`);
    await settled(id);
    expect(await textAt(`/threads/${id}/record`)).toContain("Undone bybook (3)");
  });

  test("a join that failed is drawn so, and after its undos no retry is offered", async () => {
    const nodes = {
      book: set({}, { kind: "effect", mode: "network", undo: { handler: "set" } }),
      all: { kind: "parallel", lanes: ["broken"] },
      broken: set({ n: "many" }),
    };
    const edges = ["book > all > end", "broken > join"];
    const { id } = await run(doc(nodes, edges, { id: unique("g") }), {});
    const page = await admin.open(`/threads/${id}`);
    expect(marked(page, "failed").toSorted()).toEqual(["all", joinOf("all"), "broken"]);
    expect(page.text).toContain("it cannot be retried");
    expect(page.text).not.toContain("Retry…");
  });

  test("a fork takes the change of state, and a form sent twice makes one", async () => {
    const { id } = await run(paying(unique("pay"), 50), {});
    const path = `/threads/${id}/fork`;
    const form = { ...(await admin.open(path)).hidden, "edit.set": '{"amount": 7}' };
    const [fork, again] = [await admin.post(path, form), await admin.post(path, form)];
    expect(again.location).toBe(fork.location);
    expect(await settled(threadIn(fork))).toMatchObject({
      parent: { id, effects: "reuse" },
      state: { amount: 7 },
    });
    expect(await textAt(fork.location)).toContain("pay was not sent, so the thread is held");
    const refused = await admin.submit(path, { "edit.step": "9" });
    expect(refused.text).toContain("Nothing was done. There is no step 9");
  });

  test("a long thread opens at its latest steps, and its pages leave none out", async () => {
    const { id } = await run(looping(unique("loop"), 119), {});
    const seen = [];
    for (let path = `/threads/${id}`; path; ) {
      const { main } = await admin.open(path);
      seen.unshift(...[...main.matchAll(/class="n">(\d+)/g)].map(([, step]) => Number(step)));
      path = /href="([^"]*)">Earlier/.exec(main)?.[1];
    }
    expect([...new Set(seen)]).toEqual(Array.from({ length: 120 }, (_, index) => index + 1));
    expect(await textAt(`/threads/${id}/steps/60`)).toContain("nBefore59After60");
  });

  test("items and subgraphs are lanes, and an event can be sent", async () => {
    const { id } = await run(nested(unique("nested")), { items: [1, 2] });
    const page = await admin.open(`/threads/${id}`);
    expect(page.text).toMatch(/inner\/second → end each\[1\]/);
    expect(marked(page, "lit")).toEqual([
      "each",
      "inner",
      "inner/first",
      "inner/second",
      "inner#join",
      "each#join",
    ]);
    expect(marked(page, "waiting")).toEqual(["pause"]);
    await admin.submit(`/threads/${id}/send?name=go`, { "edit.data": "5" });
    expect(await settled(id)).toMatchObject({ status: "completed", state: { out: 5 } });
  });

  test("the node that is running is marked, and events follow the thread to its end", async () => {
    const nodes = { first: set(), slow: { kind: "task", handler: "blocked" }, last: set() };
    const document = doc(nodes, ["first > slow > last > end"], { id: unique("g") });
    await publish(document);
    const id = await start(document.id);
    await eventually(() => started.has(id)).toBe(true);
    expect(marked(await admin.open(`/threads/${id}`), "running")).toEqual(["slow"]);
    const events = await admin.fetch(`/threads/${id}/events?after=1`);
    unblocked.add(id);
    expect((await events.text()).match(/(?<=^id: ).*/gm).at(-1)).toBe("3.end");
    expect(marked(await admin.open(`/threads/${id}`), "now")).toEqual([]);
  });

  test("a long value is cut short until it is asked for", async () => {
    const text = `${"x".repeat(limits.shownLength)}ending`;
    const { id } = await run(looping(unique("loop"), 1), { text });
    expect(await textAt(`/threads/${id}/state`)).not.toContain("ending");
    expect(await textAt(`/threads/${id}/state?whole=1`)).toContain(text);
  });
});

describe("a graph", () => {
  test("its edges have the traffic of its threads", async () => {
    const graph = unique("staged");
    await publish(staged(graph, 2));
    for (const n of [0, 1, 1]) await settled(await start(graph, { n }));
    await listed(`graph=${graph}&status=completed`, 3);
    const text = await textAt(`/graphs/${graph}`);
    expect(text).toContain("Traffic of 3 threads");
    expect(text).toContain("if n = 1, as rejected (2)");
    expect(await textAt(`/graphs/${graph}/metrics`)).toMatch(/stage_1 → check_1.*66\.7%/);
  });

  test("one that is too large to lay out says so, and its thread is still shown", async () => {
    const { id } = await run(staged(unique("huge"), 26), { n: 1 });
    const { text, main } = await admin.open(`/threads/${id}`);
    expect(text).toContain("too large to lay out: it has 156 nodes");
    expect(text).toContain("Steps 1 to 6 of 6");
    expect(main).not.toContain('class="drawing');
  });

  test("the start form names a bad field, and sent twice starts one thread", async () => {
    const graph = unique("pay");
    await publish(paying(graph, 50));
    const path = `/graphs/${graph}/start`;
    const refused = await admin.submit(path, { "edit.amount": "lots" });
    expect(refused.main).toMatch(/name="edit.amount"[^>]*aria-invalid/);
    const form = { ...refused.hidden, "edit.amount": "20" };
    const [first, again] = [await admin.post(path, form), await admin.post(path, form)];
    expect(threadIn(again)).toBe(threadIn(first));
    expect((await get(`${threadPath(threadIn(first))}?wait=9s`)).body.state.out).toBe(20);
  });

  test("canary, promotion and rollout, and a rollback sent twice goes back once", async () => {
    const graph = unique("pay");
    const [, second, third] = [
      await publish(paying(graph, 50)),
      await publish(paying(graph, 40)),
      await publish(paying(graph, 30)),
    ];
    const standing = async () => (await get(`/v1/graphs/${graph}`)).body;
    await admin.submit(`/graphs/${graph}/canary?version=${second}`, { "edit.percent": "10" });
    expect((await standing()).release.canary).toEqual({ version: second, percent: 10 });
    await admin.submit(`/graphs/${graph}/promote`);
    expect((await standing()).release).toEqual({ version: second, canary: null });

    const rollout = `/graphs/${graph}/rollout?version=${third}`;
    expect((await admin.submit(rollout, { "edit.stages": "50\n10" })).text).toContain(
      "larger than the one before",
    );
    await admin.submit(rollout, { "edit.stages": "10\n50", "edit.minThreads": "3" });
    expect((await standing()).rollout).toMatchObject({
      stages: [10, 50],
      minThreads: 3,
      stageTime: "10m",
    });

    const { hidden } = await admin.open(`/graphs/${graph}/rollback`);
    const send = async () => (await admin.post(`/graphs/${graph}/rollback`, hidden)).status;
    expect([await send(), await send()]).toEqual([303, 409]);
    expect((await standing()).release).toEqual({ version: second, canary: null });
  });
});

test.each([
  ["/nothing", 404, "no page at this address"],
  ["/threads/nobody", 404, "no thread with that id"],
  ["/graphs/nothing", 404, 'no graph "nothing"'],
  ["/threads?since=yesterday", 422, "a time is a date"],
  ["/threads?graph=nothing", 200, "No thread fits this filter"],
  ["/inbox?to=nobody@example.com", 200, "Nothing is waiting"],
])("%s says what is the matter", async (path, status, words) => {
  expect(await admin.open(path)).toMatchObject({ status, text: expect.stringContaining(words) });
});
