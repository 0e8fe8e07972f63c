// A field's value is frozen, so adding to it means copying it. Writes to a long one wait until it is
// read, and a step that only adds costs what it added.
import type { Sum } from "../../base/decimal.ts";
import { uncounted } from "../../base/effort.ts";
import { freeze, type Json, type JsonObject, sizeOf } from "../../base/json.ts";
import { limits } from "../../base/limits.ts";
import { type Reducer, reduce, typeReduced } from "../../graph/reducers.ts";

/** Copying a shorter list costs less than putting it off. */
const SHORT_LIST = 512;

interface Backlog {
  base: Json | undefined;
  writes: Json[];
  /** The size of the writes that may have replaced earlier ones, which the limit on the state does not see. */
  bytes: number;
}

/** The backlogs, by the getter that stands in the field's place. */
const backlogs = new WeakMap<object, Backlog>();

function openBacklog(own: JsonObject, field: string, reducer: Reducer, backlog: Backlog): Backlog {
  const set = (value: Json | undefined): void => {
    Object.defineProperty(own, field, { value, writable: true });
    // V8 keeps a getter until a full collection, and the old value must not stay with it.
    backlog.base = undefined;
    backlog.writes = [];
  };
  const get = (): Json | undefined => {
    set(uncounted(() => reduce(reducer, backlog.base, backlog.writes)));
    return own[field];
  };
  Object.defineProperty(own, field, { get, set });
  backlogs.set(get, backlog);
  return backlog;
}

function backlogOf(own: JsonObject, field: string, reducer: Reducer): Backlog | undefined {
  if (typeReduced(reducer) !== "array" && reducer !== "merge") return undefined;
  const { get, value } = Object.getOwnPropertyDescriptor(own, field) ?? {};
  if (get) return backlogs.get(get);
  const isShort = value === undefined || (Array.isArray(value) && value.length < SHORT_LIST);
  return isShort
    ? undefined
    : openBacklog(own, field, reducer, { base: value, writes: [], bytes: 0 });
}

/** To whoever reads `own` afterwards, it is as if `writes` had been reduced into the field at once. */
export function reduceInto(
  own: JsonObject,
  field: string,
  reducer: Reducer,
  writes: Json[],
  sum: Sum,
): void {
  const backlog = backlogOf(own, field, reducer);
  if (!backlog) {
    own[field] = reduce(reducer, own[field], writes, sum) as Json;
    return;
  }
  for (const write of writes) backlog.writes.push(freeze(write));
  if (reducer !== "append") backlog.bytes += sizeOf(writes);
  if (backlog.bytes > limits.transactionBytes) Reflect.get(own, field);
}
