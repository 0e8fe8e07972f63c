// A migration's function of the state. It runs where it was written, and the thread is sent what came of it.
import { EdgeweaveError, messageOf } from "../../errors.ts";
import { describe, isObject, toJson } from "../../graph/json.ts";
import { WHOLE } from "../../graph/path.ts";
import type { Migration } from "../../history/migration/migrate.ts";
import type { ThreadView } from "../../views/thread.ts";

/** By a run of its own, since not all code can take a proxy. What cannot, such as `structuredClone`, reads it all. */
function readsOf<State>(map: (state: State) => object, state: State): string[] {
  const gets = new Map<string, number>();
  let isSpread = false;
  const watched = new Proxy(structuredClone(state) as State & object, {
    get(target, field) {
      gets.set(String(field), (gets.get(String(field)) ?? 0) + 1);
      return Reflect.get(target, field);
    },
    ownKeys(target) {
      isSpread = true;
      return Reflect.ownKeys(target);
    },
  });
  try {
    const result = map(watched);
    // `...state` gets each field once, only to hand it back.
    return [...gets].flatMap(([field, count]) =>
      isSpread && count === 1 && field in result ? [] : field,
    );
  } catch {
    return [WHOLE];
  }
}

export function mappedBy<State>(
  map: (state: State) => object,
  { state, version, steps }: ThreadView<State>,
): Pick<Migration, "state" | "asOf" | "reads"> {
  const reads = readsOf(map, state);
  try {
    const result = toJson(map(state), "state");
    if (!isObject(result)) throw new Error(`It gave ${describe(result)}, not an object of fields.`);
    const values = Object.entries(result).map(([field, $literal]) => [field, { $literal }]);
    return { state: Object.fromEntries(values), asOf: [version, steps], reads };
  } catch (error) {
    throw new EdgeweaveError(
      "does_not_fit",
      `The mapping of the state failed: ${messageOf(error)}`,
    );
  }
}
