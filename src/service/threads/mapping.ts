// A migration's function of the state. It runs where it was written, and the thread is sent what came of it.
import { EdgeweaveError, messageOf } from "../../base/errors.ts";
import { describe, isObject, toJson } from "../../base/json.ts";
import type { Migration } from "../../history/migration/migrate.ts";
import type { ThreadView } from "../../views/thread.ts";

/** Runs the function once, and notes which fields it reads. One that spreads or copies the state reads them all. */
export function mappedBy<State>(
  map: (state: State) => object,
  { state, version, steps }: ThreadView<State>,
): Pick<Migration, "state" | "asOf" | "reads"> {
  const [reads, watched] = [new Set<string>(), { ...state }];
  for (let [field, value] of Object.entries(state as object))
    Object.defineProperty(watched, field, {
      get: () => reads.add(field) && value,
      set: (changed) => {
        value = changed;
      },
    });
  try {
    const result = toJson(map(watched), "state");
    if (!isObject(result)) throw new Error(`It gave ${describe(result)}, not an object of fields.`);
    const values = Object.entries(result).map(([field, $literal]) => [field, { $literal }]);
    return { state: Object.fromEntries(values), asOf: [version, steps], reads: [...reads] };
  } catch (error) {
    throw new EdgeweaveError(
      "does_not_fit",
      `The mapping of the state failed: ${messageOf(error)}`,
    );
  }
}
