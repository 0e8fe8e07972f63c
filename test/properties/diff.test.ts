// The diff is judged by running both versions: what it leaves unmarked must pay just the same.
import { Refused } from "edgeweave";
import { expect, test } from "vitest";
import { hashOf } from "../../src/base/json.ts";
import { compile } from "../../src/graph/check/compile.ts";
import { graphOf } from "../../src/graph/version.ts";
import { diff } from "../../src/views/diff/diff.ts";
import {
  $,
  deployed,
  doc,
  findings,
  gate,
  map,
  pay,
  run,
  set,
  subgraph,
  task,
} from "../support/documents.ts";
import { caseCounter, diceOf, tapes } from "../support/generate.ts";
import { forAll } from "../support/property.ts";

const names = ["a", "b", "c", "d", "e", "f", "g", "h"];
const fields = Object.fromEntries(names.map((name, at) => [name, { type: "number", default: at }]));

/** Writers and checks, payments behind rules, and more of each after them, in lanes and subgraphs too. */
function documentFrom({ below, chance, pick }) {
  const read = () => $(pick(names));
  const bound = () => ({ [pick(names)]: { $lte: 4 + below(6) } });
  const work = (writes) => task({ with: { of: read(), writes }, writes });
  const [nodes, edges, order] = [{}, [], []];
  const add = (node) => {
    const name = `${node.kind}${Object.keys(nodes).length}`;
    nodes[name] = node;
    return name;
  };
  const payment = () => {
    const effect = add(pay({ with: { paid: read() } }));
    return [add(gate(effect, { autoApprove: bound() })), effect];
  };
  const blocks = [
    () => [add(set({ [pick(names)]: below(9) }))],
    () => [add(set({ [pick(names)]: below(9) }))],
    () => [add(set({ [pick(names)]: read() }))],
    () => [add(work([pick(names)]))],
    () => [add(work([]))],
    () => {
      const inner = doc({ inner: work(["a"]) }, ["inner > end"], { fields });
      const wiring = { with: { [pick(names)]: read() }, returns: { [pick(names)]: "a" } };
      return [add(subgraph(inner, wiring))];
    },
    () => {
      const lane = payment();
      edges.push([...lane, "join"].join(" > "));
      return [add(map(lane[0]))];
    },
  ];
  const some = (count, choices) => Array.from({ length: count }, () => pick(choices)()).flat();
  order.push(...some(2 + below(3), blocks), ...payment(), ...some(2, blocks.slice(0, -1)));
  for (const [at, from] of order.entries()) {
    const later = order.slice(at + 1).filter((name) => !name.startsWith("effect"));
    if (!from.startsWith("approval") && chance(25))
      edges.push({ from, when: bound(), to: pick([...later, "end"]) });
  }
  edges.push([...order, "end"].join(" > "));
  const more = { fields: { ...fields, items: { default: [1, 2] } }, start: order[0] };
  return doc(nodes, edges, more);
}

/** Each object in a value, with each of its keys. */
const placesIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** Changes a document in place. It knows nothing of which changes are harmless. */
function mutate(document, { below, pick }) {
  const { nodes, edges } = document;
  const name = pick(Object.keys(nodes));
  const anyOf = (wanted) => pick(placesIn(document).filter(([part, key]) => wanted(part[key])));
  const renumber = () => {
    const [part, key] = anyOf((value) => typeof value === "number");
    part[key] = below(10);
  };
  const refield = () => {
    const [part, key] = anyOf((value) => names.includes(value));
    part[key] = pick(names);
  };
  pick([
    renumber,
    renumber,
    refield,
    refield,
    () => {
      const [part, key] = anyOf((value) => value?.$lte !== undefined);
      part[key].$lte = below(10);
    },
    () => Object.assign(document.state.properties[pick(names)], { default: below(9) }),
    () => {
      const onward = edges.findLast(({ from }) => from === name).to;
      delete nodes[name];
      document.edges = edges
        .filter(({ from }) => from !== name)
        .map((edge) => (edge.to === name ? { ...edge, to: onward } : edge));
      if (document.start === name) document.start = onward;
    },
    () => {
      if (nodes[name].handler === "set")
        Object.assign(nodes[name], set({ [pick(names)]: below(9) }));
      else nodes[name].with = { of: below(9) };
    },
    () =>
      edges.unshift({ from: name, on: pick(["error", undefined]), to: pick(Object.keys(nodes)) }),
    () =>
      edges.unshift({
        from: name,
        when: { [pick(names)]: { $lte: 4 } },
        to: pick(["end", ...Object.keys(nodes)]),
      }),
    () => Object.assign(document.reducers, { [pick(names)]: pick(["add", "min", "max"]) }),
    () => Object.assign(document.state.properties[pick(names)], { maximum: 7 }),
    () => Object.assign(nodes[name], { description: "Reworded" }),
  ])();
}

/** A stand-in for code: it refuses some inputs, and what it writes depends on all that it was given. */
function work(input) {
  if ("paid" in input) return null;
  const digest = Number.parseInt(hashOf(input).slice(0, 4), 16);
  if (digest % 6 === 0) throw new Refused("No.");
  return Object.fromEntries((input.writes ?? []).map((field) => [field, digest % 10]));
}

/** The payments of one thread in which nobody answers. */
async function paidUnasked(document, input) {
  const { world } = await run(document, { work }, { input }).catch((error) => {
    if (error.code !== "invalid_input") throw error;
    return { world: { calls: [] } };
  });
  const payments = world.calls.filter(({ node }) => node.startsWith("effect"));
  return payments.map(({ node, input }) => `${node} ${JSON.stringify(input)}`);
}

const isValid = (document) => findings(document).length === 0;

test("a change that is not marked never alters what is paid without a person", async () => {
  const seen = caseCounter();
  await forAll(40, [tapes, tapes], async (tape, changeTape) => {
    const [dice, changeDice] = [diceOf(tape), diceOf(changeTape)];
    const draft = documentFrom(dice);
    if (!isValid(draft)) return;
    const before = graphOf(compile(draft, deployed));
    const inputs = Array.from({ length: 4 }, () =>
      Object.fromEntries(names.filter(() => dice.chance(85)).map((name) => [name, dice.below(9)])),
    );
    const paidBy = (document) => Promise.all(inputs.map((input) => paidUnasked(document, input)));
    const old = await paidBy(before.document);
    for (let round = 0; round < 40; round++) {
      const after = structuredClone(before.document);
      mutate(after, changeDice);
      if (!isValid(after)) continue;
      const changes = diff(before, graphOf(compile(after, deployed)));
      const isMarked = changes.some(({ weakens }) => weakens);
      // A few marked changes are run too, to show that the runs can tell two versions apart.
      if (changes.length === 0 || (isMarked && round > 5)) continue;
      const now = await paidBy(after);
      // A rule may be made stricter unmarked. It then pays the first of what it did, and nothing else.
      const isRule = changes.every(({ path }) => path.endsWith(".autoApprove"));
      const expected = old.map((paid, at) => (isRule ? paid.slice(0, now[at].length) : paid));
      if (!isMarked) expect(now, changes[0].message).toEqual(expected);
      seen.count({
        "unmarked, and something is paid": !isMarked && now.flat().length > 0,
        "marked, and something else is paid": isMarked && old.join() !== now.join(),
      });
    }
  });
  expect(seen.rarerThan(20)).toEqual([]);
});
