import { metered } from "../base/effort.ts";
import { abridged, EdgeweaveError, type ErrorCode, orRefusal, quoted } from "../base/errors.ts";
import { describe, freeze, isObject, type Json, type JsonObject } from "../base/json.ts";
import { memoize } from "../base/memoize.ts";
import type { View } from "./path.ts";
import { type Reducer, reduce, reducerProblem, replaces, typeReduced } from "./reducers.ts";
import { type Filled, withDefaults } from "./schema/defaults.ts";
import type { Schema, StateSchema } from "./schema/json-schema.ts";
import { misfitOf } from "./schema/validate.ts";

interface Misfit {
  path: string;
  message: string;
}

/** A list whose schema has only these keywords is valid whenever each of its items is. */
const itemwise = ["type", "items", "default", "title", "description"];
/** An object whose schema has only these keywords is valid whenever each of its entries is. */
const keywise = [
  ...itemwise,
  "properties",
  "patternProperties",
  "additionalProperties",
  "propertyNames",
];

/** The fields of a graph's state: their first values, their schemas and their reducers. */
export class Fields {
  readonly names: string[];
  readonly defaults: JsonObject = {};
  readonly #state: StateSchema;
  readonly #input: Set<string>;
  readonly #reducers: Record<string, Reducer>;

  constructor(parts: { state: StateSchema; input: string[]; reducers: Record<string, Reducer> }) {
    this.#state = parts.state;
    this.#input = new Set(parts.input);
    this.#reducers = parts.reducers;
    this.names = Object.keys(parts.state.properties);
    for (const [name, schema] of Object.entries(parts.state.properties)) {
      if (typeof schema === "object" && schema.default !== undefined) {
        this.defaults[name] = freeze(schema.default);
      }
    }
  }

  schema(field: string): Schema | undefined {
    const { properties } = this.#state;
    return Object.hasOwn(properties, field) ? properties[field] : undefined;
  }

  reducer(field: string): Reducer {
    return this.#reducers[field] ?? "replace";
  }

  /** Whether the field may be absent: it is not required, and has no default. */
  isOptional(field: string): boolean {
    return !Object.hasOwn(this.defaults, field) && !this.#state.required.includes(field);
  }

  /** False only if no part of the field has a default. Most values are then not looked into. */
  readonly #mayFill = memoize((field: string): boolean => {
    const text = JSON.stringify({ ...(this.schema(field) as object), default: undefined });
    return /"(default|\$ref)":/.test(text);
  });

  /** Returns a value that a caller gave for the field, with the defaults inside it filled in. */
  filled(field: string, value: Json): Filled {
    if (!this.#mayFill(field)) return { value };
    return metered(() => withDefaults(this.#state, this.schema(field), value));
  }

  /** Finds the part of `value` that `field` cannot hold, if there is one. */
  #misfit(field: string, value: Json): Misfit | undefined {
    const at = (path: string, words: string): Misfit => ({
      path,
      message: abridged(`"${path}" ${words}`),
    });
    if (typeof value === "number" && !Number.isFinite(value)) return at(field, "would overflow.");
    const unreducible = reducerProblem(this.reducer(field), value);
    if (unreducible) return at(field, `${unreducible}.`);
    const found = orRefusal(() => metered(() => misfitOf(this.#state, this.schema(field), value)));
    if (!found) return undefined;
    if (found instanceof EdgeweaveError)
      return at(field, `could not be checked against its schema: ${found.message}`);
    const others = found.oneOfSeveral ? " It fits no other choice either." : "";
    return at(
      [field, ...found.path].join("."),
      `does not fit its schema: ${found.reason()}${others}`,
    );
  }

  /** Says why `field` cannot hold `value`, if it cannot. */
  problem(field: string, value: Json): string | undefined {
    return this.#misfit(field, value)?.message;
  }

  /** Throws unless `field` can hold `value`. The error's `field` is the path of the part at fault. */
  demand(field: string, value: Json, code: ErrorCode): void {
    const misfit = this.#misfit(field, value);
    if (misfit) throw new EdgeweaveError(code, misfit.message, { field: abridged(misfit.path) });
  }

  /** Throws unless `writes` leave the field valid. Where it can, it looks at the writes alone. */
  checkWrites(field: string, writes: Json[], view: View): void {
    const reducer = this.reducer(field);
    const partwise = reducer === "merge" ? keywise : typeReduced(reducer) === "array" && itemwise;
    const alone =
      replaces(reducer) ||
      (partwise && Object.keys(this.schema(field) ?? {}).every((key) => partwise.includes(key)));
    for (const write of writes) {
      if (alone || reducerProblem(reducer, write)) this.demand(field, write, "invalid_write");
    }
    if (!alone)
      this.demand(field, reduce(reducer, view.get(field), writes) ?? null, "invalid_write");
  }

  /** The state that a thread or a subgraph starts with. */
  firstValues(input: JsonObject): JsonObject {
    const values = { ...this.defaults };
    for (const field in input) values[field] = this.filled(field, input[field] as Json).value;
    return values;
  }

  firstView(input: JsonObject): View {
    const values = this.firstValues(input);
    return { fields: this.names, get: (field) => values[field] };
  }

  /** Throws unless a thread or a subgraph may start with `input`. */
  checkInput(input: Json): JsonObject {
    const refuse = (message: string, field?: string): EdgeweaveError =>
      new EdgeweaveError("invalid_input", message, { field });
    if (!isObject(input)) throw refuse(`The input is ${describe(input)}, not an object.`);
    metered(() => {
      for (const [field, value] of Object.entries(input)) {
        if (!this.#input.has(field)) {
          throw refuse(
            abridged(
              `"${field}" is not an input. The inputs are: ${quoted(this.#input) || "none"}.`,
            ),
            field,
          );
        }
        this.demand(field, this.filled(field, value).value, "invalid_input");
      }
    });
    for (const field of this.#state.required) {
      const given = field in input || field in this.defaults;
      if (!given && this.#input.has(field)) throw refuse(`The input lacks "${field}".`, field);
    }
    return input;
  }
}
