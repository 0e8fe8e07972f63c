import { evaluate, search } from "edgeweave/evals";
import { models, scripted } from "edgeweave/models";
import { chain, task } from "../support/documents.ts";

export const failures = async (suite) =>
  (await evaluate({ cases: [{ input: {} }], ...suite })).results.flatMap(
    (result) => result.failures,
  );
export const price = { input: 1_000_000, output: 2_000_000 };
export const talker = (line) => scripted(() => ({ text: line, usage: { input: 1, output: 1 } }));

export const numbers = (count, more) =>
  Array.from({ length: count }, (_, n) => ({ input: { n }, ...more?.(n) }));
export const llm = (prompt, model = "big") =>
  task({
    handler: "llm",
    with: { model, prompt: { $text: prompt } },
    writes: ["text"],
  });
export const standings = ({ candidates }) =>
  Object.fromEntries(candidates.map(({ name, standing }) => [name, standing]));
export const breaches = ({ candidates }) =>
  candidates.flatMap((one) =>
    one.breaches.map(({ constraint, reason }) => `${constraint}: ${reason}`),
  );
export const searching = (graph, vary, suite, more) =>
  search({
    suite: { graph, cases: numbers(4), results: { work: {} }, ...suite },
    vary,
    budget: { costUsd: 100 },
    ...more,
  });

/** `big` and `same` are always right. `small` is right for even numbers, and `poor` too, at a higher price. */
export function talking() {
  const asked = [];
  const model = (name, knows) =>
    scripted(({ prompt }) => {
      asked.push(`${name}: ${prompt}`);
      return knows(Number(/\d+/.exec(prompt))) ? "right" : "wrong";
    });
  const [always, even] = [() => true, (n) => n % 2 === 0];
  const suite = {
    graph: chain({ say: llm("Think hard about {{n}}") }),
    cases: numbers(40, (n) => ({ expected: { text: "right" }, labels: { odd: n % 2 === 1 } })),
    models: models({
      big: model("big", always),
      same: model("same", always),
      small: model("small", even),
      poor: model("poor", even),
    }),
    prices: Object.fromEntries(
      Object.entries({ big: 10, same: 5, small: 1, poor: 2 }).map(([name, costUsd]) => [
        name,
        { costUsd, latency: "1s" },
      ]),
    ),
    budget: { costUsd: 100_000 },
  };
  return {
    asked,
    suite,
    vary: [{ kind: "model", node: "say", options: ["big", "same", "small", "poor"] }],
  };
}
