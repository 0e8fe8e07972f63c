interface Memory<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** Keeps what `compute` gives for each key. */
export function remembered<Key, Value>(
  compute: (key: Key) => Value,
  known: Memory<Key, Value> = new Map(),
): (key: Key) => Value {
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

/** Keeps what `compute` gives for an object, for as long as that lives. */
export const kept = <Key extends object, Value>(
  compute: (key: Key) => Value,
): ((key: Key) => Value) => remembered(compute, new WeakMap());
