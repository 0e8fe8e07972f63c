// A random walk of commands, in any order and whether or not they make sense, over graphs with every kind of node.
import { Refused } from "edgeweave";
import { expect } from "vitest";
import { EdgeweaveError } from "../../src/base/errors.ts";
import { ann, bob, run } from "./documents.ts";
import { hasEnded } from "./drive.ts";

const escalation = (need) => [
  { to: [ann, "sms:1"], need, remind: "2s", within: "9s" },
  { to: [bob, "sms:2"], within: "3d" },
];

/** Adds what the generator leaves out: waits, questions, chains of people, timeouts and budgets. */
export function enrich(document, dice) {
  const { below, chance, pick } = dice;
  if (chance(15)) document.budget = pick([{ steps: 3 + below(12) }, { within: "20s" }]);
  for (const [name, node] of Object.entries(document.nodes)) {
    if (node.graph) enrich(node.graph, dice);
    if (node.kind === "approval" && chance(60)) node.ask = escalation(1 + below(2));
    if (node.handler && chance(20)) node.timeout = "4s";
    if ((node.handler || node.join) && chance(8)) node.budget = { within: "6s" };
    if (node.kind !== "sleep" || chance(25)) continue;
    document.nodes[name] = {
      maxVisits: node.maxVisits,
      ...pick([
        { kind: "wait", event: "go", within: pick(["7s", undefined]) },
        { kind: "ask", title: "How many?", into: "n", ask: escalation(1) },
      ]),
    };
  }
  return JSON.parse(JSON.stringify(document));
}

/** A refusal is an answer. Anything else that is thrown is a fault. */
export const accepted = (command) =>
  command.then(
    () => true,
    (error) => {
      if (error instanceof EdgeweaveError) return false;
      throw error;
    },
  );

/** `check` is called after each command. */
export async function walk(document, { below, chance, pick }, check) {
  let troubled = true;
  const mishap = (percent) => troubled && chance(percent);
  const met = new Set();

  async function work({ writes = [] }, { sleep }) {
    if (chance(60)) await sleep(`${1 + below(6)}s`);
    if (mishap(10)) throw new Refused("No.", { retryAfter: pick(["2s", undefined]) });
    if (mishap(10)) throw new Error("Down.");
    if (writes.length > 0 && mishap(6)) return { $exit: "rejected" };
    const all = { log: ["x"], n: 1, text: "x", amount: below(9), items: [3, 4, 5] };
    return Object.fromEntries(writes.map((field) => [field, all[field]]));
  }

  function deliver() {
    if (mishap(15)) throw new Refused("No such number.");
    if (mishap(15)) throw new Error("Down.");
    return "sent";
  }

  const handlers = JSON.stringify(document).includes('"handler"') ? { work } : {};
  const { world, thread } = await run(document, handlers, {
    deliver,
    restartAfter: () => mishap(4),
  });

  function settle(at) {
    if (at.kind === "sleep") return world.advance("3s");
    if (at.kind === "wait") return thread.send({ name: "go" });
    if (at.kind === "outage") return thread.retry();
    if (!at.to) {
      const outcome = troubled ? pick(["applied", "retry", "failed"]) : "applied";
      return thread.resolve({ wait: at.id, outcome });
    }
    const by = at.to.find((person) => !at.approvedBy.includes(person));
    if (at.kind === "ask") return thread.answer(1, { at, by });
    if (mishap(12)) return thread.reject({ at, by });
    return thread.approve({ at, by, edits: mishap(15) ? { amount: 1000 + below(9) } : {} });
  }

  const seen = [];
  let view = await thread.read();
  for (let round = 0; round < 400 && (troubled || !hasEnded(view)); round++) {
    troubled = round < 30 && !["completed", "cancelled"].includes(view.status);
    seen.push(...view.waits);
    const wait = mishap(15) ? pick(seen) : pick(view.waits);
    if (view.status === "failed") {
      if (!(await accepted(thread.retry()))) troubled = false;
      met.add(troubled ? "a retry" : "a retry refused");
    } else if (mishap(3)) await accepted(thread.cancel());
    else if (mishap(8)) await world.restart();
    else if (mishap(6)) await accepted(thread.send({ name: "go", id: `event-${below(3)}` }));
    else if (!wait || mishap(25)) await world.advance(`${1 + below(9)}s`);
    else met.add((await accepted(settle(wait))) ? wait.kind : "a late command");
    await check(thread);
    view = await thread.read();
    if (["waiting", "held"].includes(view.status)) expect(view.waits).not.toEqual([]);
  }
  await world.advance("9d");
  return { world, thread, view, met };
}
