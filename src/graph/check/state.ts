// The state's own declarations agree with each other.
import type { Finding } from "../../base/errors.ts";
import type { Graph } from "../graph.ts";
import { typeReduced } from "../reducers.ts";
import { refProblems } from "../schema/json-schema.ts";

const findingIn =
  (prefix: string) =>
  (code: Finding["code"], message: string): Finding =>
    prefix ? { code, node: prefix.slice(0, -1), message } : { code, message };

/** Whatever follows a `$ref` relies on this finding nothing. */
export const checkRefs = ({ document }: Graph, prefix: string): Finding[] =>
  refProblems(document.state).map((problem) => findingIn(prefix)("invalid_document", problem));

export function* checkState({ document, fields }: Graph, prefix: string): Generator<Finding> {
  const { state, input, reducers, nodes } = document;
  const finding = findingIn(prefix);

  const listed = { input, reducers: Object.keys(reducers), required: state.required };
  for (const [list, names] of Object.entries(listed)) {
    for (const name of names.filter((field) => fields.schema(field) === undefined)) {
      yield finding("unknown_field", `"${name}" is in ${list}, but is not a field of the state.`);
    }
  }

  const items = Object.values(nodes).flatMap((node) => (node.kind === "map" ? [node.as] : []));
  const given = new Set([...input, ...items]);
  for (const name of state.required) {
    if (name in fields.defaults || given.has(name)) continue;
    const message = `"${name}" is required, but a thread would start without it. Give it a default, make it optional, or list it in input.`;
    yield finding("invalid_document", message);
  }

  for (const [name, reducer] of Object.entries(reducers)) {
    const [schema, needed] = [fields.schema(name), typeReduced(reducer)];
    if (!needed || typeof schema !== "object" || schema.type === undefined) continue;
    if ([schema.type].flat().every((type) => (type === "integer" ? "number" : type) === needed))
      continue;
    yield finding("invalid_document", `The reducer of "${name}" needs its type to be ${needed}.`);
  }

  for (const [name, value] of Object.entries(fields.defaults)) {
    const problem = fields.problem(name, value);
    if (problem) yield finding("invalid_document", `The default of ${problem}`);
  }
}
