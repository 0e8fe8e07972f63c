// Judges a run by what the outside saw, against what each order's fate allows.
import { isDeepStrictEqual } from "node:util";
import type { Metrics } from "../../src/views/metrics.ts";
import type { ThreadItem } from "../../src/views/summary.ts";
import type { ThreadView } from "../../src/views/thread.ts";
import { type Action, actions, endings, type Order, UNASKED_DOLLARS, undos } from "./orders.ts";
import type { Entry, Trail } from "./outside.ts";

type Work = Pick<Entry, "action" | "item">;

const nameOf = ({ action, item }: Work): string => (item ? `${action} of ${item}` : action);
const isEffect = ({ action }: Work): boolean => !["quote", "screen", "count"].includes(action);

export const endingOf = ({ status, verdict }: { status: string; verdict: unknown }): unknown =>
  verdict ?? status;

/** Where a cancel lands is a matter of timing, so its order owes an undo for whatever was done. */
function owed({ fate, input }: Order, done: Work[]): Work[] {
  const labels = input.items.map((item) => ({ action: "label" as const, item }));
  const named = (...list: Action[]): Work[] => list.map((action) => ({ action }));
  const packed = [...named("reserve"), ...labels];
  const effects = {
    shipped: [...packed, ...named("charge", "ship")],
    rejected: packed,
    expired: packed,
    cancelled: packed.filter((work) => done.map(nameOf).includes(nameOf(work))),
    screened: named("reserve"),
    unshipped: [...packed, ...named("charge")],
  }[fate];
  if (["passed", "rejected"].includes(endings[fate])) return effects;
  return effects.flatMap((work) => [work, { ...work, action: undos[work.action] as Action }]);
}

function* ledgerViolations({ order, ledger }: Trail): Generator<string> {
  const done = ledger.filter((entry) => entry.done && isEffect(entry));
  const [found, wanted] = [new Set(done.map(nameOf)), new Set(owed(order, done).map(nameOf))];
  for (const name of wanted) if (!found.has(name)) yield `its ${name} never reached the shop`;
  for (const name of found) if (!wanted.has(name)) yield `its ${name} should not have happened`;
  for (const [name, same] of Map.groupBy(ledger.filter(isEffect), nameOf))
    if (new Set(same.map(({ key }) => key)).size > 1) yield `its ${name} was sent under two keys`;
  const charges = done.filter(({ action }) => action === "charge");
  if (charges.some(({ amount }) => amount !== order.input.amount))
    yield "it was charged another amount";
  if (charges.some(({ amount = 0, approved }) => amount > UNASKED_DOLLARS && !approved))
    yield "it was charged without a yes";
  for (const action of order.graph === "careful" ? ["charge", "refund"] : [])
    if (done.filter((entry) => entry.action === action).length > 1)
      yield `its ${action} may not be repeated, and was`;
  // A task that a cancel cut short may still arrive after the undos have begun.
  const ordered = order.fate === "cancelled" ? ledger.filter(isEffect) : ledger;
  const places = ordered.map(({ action }) => actions.indexOf(action));
  const back = places.findIndex((place, index) => place < (places[index - 1] ?? 0));
  if (back !== -1) yield `its ${ordered[back]?.action} came after its ${ordered[back - 1]?.action}`;
}

function* threadViolations(trail: Trail, thread: ThreadView): Generator<string> {
  const { order, ledger, emails, news, sent, refusals } = trail;
  const ending = endings[order.fate];
  const told = [...news.values()].filter(({ status }) => status !== "held").map(endingOf);
  if (!isDeepStrictEqual(told, [ending])) yield `its webhooks said [${told}], not ${ending}`;
  if (endingOf(thread) !== ending) yield `its thread is ${endingOf(thread)}, not ${ending}`;
  const charge = ledger.find(({ action, done }) => done && action === "charge");
  if (thread.state.receipt !== charge?.key) yield "its receipt is not that of its charge";
  if (sent.includes("answer") && thread.state.note !== `For ${order.id}`)
    yield "its answer was lost";
  if (new Set(emails.values()).size < emails.size) yield "an email was sent under two keys";
  for (const refusal of refusals) yield `a request was refused: ${refusal}`;
}

export function auditOrders(trails: Trail[], threads: ThreadView[]): string[] {
  const violations = trails.flatMap((trail, index) =>
    [...ledgerViolations(trail), ...threadViolations(trail, threads[index] as ThreadView)].map(
      (violation) => `${trail.order.id} (${trail.order.fate}): ${violation}.`,
    ),
  );
  const uses = trails.flatMap(({ order, ledger }) =>
    ledger.filter(isEffect).map((entry) => ({ key: entry.key, use: order.id + nameOf(entry) })),
  );
  for (const [key, same] of Map.groupBy(uses, ({ key }) => key))
    if (new Set(same.map(({ use }) => use)).size > 1)
      violations.push(`The key ${key} had two uses.`);
  return violations;
}

export interface Listing {
  threads: ThreadItem[];
  approvals: unknown[];
  metrics: Metrics[];
}

/** What the Directory says, against the ledger and the orders' fates. No thread is read for this. */
export function auditDirectory(trails: Trail[], listing: Listing): string[] {
  const listed = Map.groupBy(listing.threads, ({ id }) => id);
  const violations = trails.flatMap(({ order: { id, fate } }) => {
    const found = (listed.get(id) ?? []).map(endingOf);
    return isDeepStrictEqual(found, [endings[fate]]) ? [] : `${id} is listed as [${found}].`;
  });
  const compare = (what: string, found: number | undefined, wanted: number): void => {
    if ((found ?? 0) !== wanted)
      violations.push(`The Directory has ${found} ${what}, not ${wanted}.`);
  };
  compare("threads", listing.threads.length, trails.length);
  compare("open approvals", listing.approvals.length, 0);
  for (const [graph, own] of Map.groupBy(trails, ({ order }) => order.graph)) {
    const metrics = listing.metrics.find((item) => item.graph === graph);
    compare(`started in ${graph}`, metrics?.started, own.length);
    for (const ending of new Set(Object.values(endings))) {
      const wanted = own.filter(({ order }) => endings[order.fate] === ending);
      compare(`${ending} in ${graph}`, metrics?.[ending], wanted.length);
    }
    for (const [node, action] of [
      ["charge", "charge"],
      ["pack/label", "label"],
    ] as const) {
      const done = own.flatMap(({ ledger }) => ledger.filter((entry) => entry.done));
      const keys = (of?: Action): number =>
        new Set(done.flatMap((entry) => (entry.action === of ? entry.key : []))).size;
      const { exits } = metrics?.nodes.find((item) => item.node === node) ?? {};
      compare(`${action}s in ${graph}`, exits?.completed, keys(action));
      compare(`undone ${action}s in ${graph}`, exits?.undone, keys(undos[action]));
    }
    const steps = (items: { steps: number }[] = []): number =>
      items.reduce((sum, item) => sum + item.steps, 0);
    compare(
      `steps in ${graph}`,
      steps(metrics?.nodes),
      steps(listing.threads.filter((item) => item.graph === graph)),
    );
  }
  return violations;
}
