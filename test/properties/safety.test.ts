// Judged from outside: by the handlers that were started and the approvals that were given.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findings } from "../support/documents.ts";
import { drive, hasEnded, nameIn } from "../support/drive.ts";
import { caseCounter, graphFrom, outline, tapes } from "../support/generate.ts";
import { forAll } from "../support/property.ts";

/** How many runs of this call a yes is good for. Each generated map has two items. */
function allowance(nodes, { yes, payload }, { call, input }) {
  const way = [call, ...nodes[call].around];
  const level = way.indexOf(nodes[yes].node.authorizes);
  if (level === -1 || payload.amount !== input.amount) return 0;
  const maps = way.slice(0, level + 1).filter((name) => nodes[name].node.kind === "map").length;
  if (maps === 0) return payload.item === input.item ? 1 : 0;
  return payload.items.includes(input.item) ? 2 ** (maps - 1) : 0;
}

/** Each destructive call, once a key, with the earlier yes that covers it, if one does. */
function audit(nodes, events) {
  const [given, audited] = [[], new Map()];
  for (const event of events) {
    if (event.yes) given.unshift({ ...event, used: [] });
    if (nodes[event.call]?.node.mode !== "destructive") continue;
    if (audited.has(event.key)) {
      expect(event.input).toEqual(audited.get(event.key).input);
      continue;
    }
    const use = `${event.call}/${event.input.item}`;
    const grant = given.find(
      (yes) => yes.used.filter((other) => other === use).length < allowance(nodes, yes, event),
    );
    grant?.used.push(use);
    audited.set(event.key, { ...event, grant });
  }
  return [...audited.values()];
}

test("an accepted graph ends, and runs no destructive effect without a yes to its payload", async () => {
  const { count, rarerThan } = caseCounter();
  await forAll(700, [tapes, tapes], async (shape, schedule) => {
    const document = graphFrom(shape, { wild: true });
    const codes = findings(document).map(({ code }) => code);
    count({
      "refused for an effect": codes.includes("unapproved_effect"),
      "refused for a cycle": codes.includes("unbounded_cycle"),
      accepted: codes.length === 0,
    });
    if (codes.length > 0) return;

    const { view, events, steps, retries } = await drive(document, schedule, { trouble: true });
    expect(view).toSatisfy(hasEnded);
    expect(["no_grant", "budget_exhausted"]).not.toContain(view.error?.code);
    expect(view.waits).toEqual([]);
    const nodes = outline(document);
    const calls = audit(nodes, events);
    expect(calls.filter(({ grant }) => !grant)).toEqual([]);

    const isBatch = ({ call, grant }) => nodes[grant.yes].node.authorizes !== call;
    count({
      "its own grant": !calls.every(isBatch),
      "a batch's grant": calls.some(isBatch),
      "an edited payload": calls.some(({ input }) => input.amount >= 1000),
      "a rejection": steps.some(({ node, exit }) => /approval/.test(node) && exit === "rejected"),
      "a second visit": steps.some(({ address }) => address.endsWith("#2")),
      "a dropped lane": steps.some(({ detail }) => detail?.missing?.length > 0),
      "a retry": retries > 0,
      cancelled: view.status === "cancelled",
    });
  });
  expect(rarerThan(5)).toEqual([]);
});

test("an effect is undone at most once, and exactly once when its thread does not complete", async () => {
  const { count, rarerThan } = caseCounter();
  await forAll(300, [tapes, tapes], async (shape, schedule) => {
    const document = graphFrom(shape, { wild: true });
    fc.pre(findings(document).length === 0);
    const { view, steps } = await drive(document, schedule, { trouble: true });
    const nodes = outline(document);
    const done = steps
      .filter(({ node, exit }) => nodes[nameIn(node)].node.undo && exit === "completed")
      .map(({ address }) => `${address}/undo`);
    const undone = steps.map(({ address }) => address).filter((path) => path.endsWith("/undo"));
    expect(new Set(done).size).toBe(done.length);
    expect(new Set(undone).size).toBe(undone.length);
    expect(done).toEqual(expect.arrayContaining(undone));
    if (view.status !== "completed") expect(undone).toHaveLength(done.length);
    count({
      "several undone": undone.length > 1,
      "undone in a thread that completed": undone.length > 0 && view.status === "completed",
      "an undo that failed": view.undoErrors.length > 0,
    });
  });
  expect(rarerThan(2)).toEqual([]);
});
