// Finds why a case fails, by its expected values, its conditions and the suite's conditions.
import { orRefusal } from "../../base/errors.ts";
import { type Json, type JsonObject, same } from "../../base/json.ts";
import { clipped } from "../../base/text.ts";
import { holds, pathsTested } from "../../graph/condition.ts";
import type { Graph } from "../../graph/graph.ts";
import { fieldOf, lookUp, type View } from "../../graph/path.ts";
import { MASK, overlaps } from "../../graph/sensitive.ts";
import { conditionInWords } from "../../graph/words.ts";
import { conditionsOf, invalid, type NamedCase, ownValue, type Script } from "../suite.ts";
import type { CaseRun } from "./trial.ts";

const viewOfObject = (object: JsonObject): View => ({
  fields: Object.keys(object),
  get: (field) => ownValue(object, field),
});

export const valueAt = (object: JsonObject, path: string): Json | undefined =>
  lookUp(viewOfObject(object), path);

/**
 * Refuses an expected value that no version's state can hold, such as "Refund" for "refund". It would
 * count against the graph.
 */
export function checkExpected({ expected = {} }: NamedCase, graphs: Graph[]): void {
  for (const [path, value] of Object.entries(expected)) {
    const having = graphs.filter(({ fields }) => fields.schema(fieldOf(path)) !== undefined);
    if (having.length === 0) throw invalid(`It expects "${path}", which the state does not have.`);
    const problems = having.map(
      ({ fields }) => path === fieldOf(path) && fields.problem(path, value),
    );
    if (problems.every(Boolean)) throw invalid(`It expects what cannot be: ${problems[0]}`);
  }
}

/** Whether a value at this path of a run may hold something that the graph marks sensitive. */
function isSensitive(graph: Graph, path: string): boolean {
  const [part, ...keys] = path.split(".");
  const { sensitive = [] } = graph.document;
  if (part === "effects" || part === "undos")
    return sensitive.length > 0 && keys.at(-1) !== "length";
  if (part !== "state" && part !== "input" && part !== "expected") return false;
  return sensitive.some((marked) => overlaps(marked.split("."), keys));
}

export function failuresOf(
  run: CaseRun,
  given: NamedCase,
  expect: Script["expect"],
  graph: Graph,
): string[] {
  const { input, expected = {}, reference = {}, labels = {} } = given;
  const view = viewOfObject({
    ...run,
    input,
    expected,
    reference,
    labels,
  } as unknown as JsonObject);
  const show = (path: string, value: Json | undefined): string => {
    if (value === undefined) return "absent";
    return isSensitive(graph, path) ? MASK : clipped(JSON.stringify(value), 200);
  };
  const found = (path: string): string => `${path} is ${show(path, lookUp(view, path))}`;

  const conditions = [...conditionsOf(expect), ...conditionsOf(given.expect)];
  const minded = conditions.flatMap(pathsTested).some((path) => /^(status|error)\b/.test(path));
  const { status, error } = run;
  const cause = error ? ` at "${error.node}": ${error.message}` : ".";
  const ending = status === "completed" || minded ? [] : [`The thread ended ${status}${cause}`];
  const wrong = Object.entries(expected).flatMap(([field, value]) => {
    const path = `state.${field}`;
    return same(lookUp(view, path), value) ? [] : `${found(path)}, not ${show(path, value)}.`;
  });
  const unmet = conditions.flatMap((condition) => {
    const result = orRefusal(() => holds(condition, view));
    if (result === true) return [];
    const values = [...new Set(pathsTested(condition))].map(found).join(" and ");
    const doubt = result === false ? "" : ", which cannot be compared";
    return `Expected ${conditionInWords(condition)}, but ${values}${doubt}.`;
  });
  return [...ending, ...wrong, ...unmet];
}

/** The case's own labels, and those that the graph takes from its state. */
export function labelsOf(
  shown: JsonObject,
  given: NamedCase,
  graph: Graph,
): Record<string, string> {
  const own = Object.entries(graph.document.labels ?? {}).map(
    ([name, path]) => [name, valueAt(shown, path)] as const,
  );
  return Object.fromEntries(
    [...own, ...Object.entries(given.labels ?? {})].flatMap(([name, value]) =>
      value === undefined || typeof value === "object" ? [] : [[name, String(value)]],
    ),
  );
}
