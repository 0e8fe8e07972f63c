/** Counts how often each key has come up, so that a list is used in order and its last item stays. */
export class Rotation {
  readonly #counts = new Map<string, number>();

  /** Returns how often the key has come up before. */
  next(key: string): number {
    const count = this.#counts.get(key) ?? 0;
    this.#counts.set(key, count + 1);
    return count;
  }

  pick<T>(key: string, given: T | T[]): T {
    return Array.isArray(given) ? (given[Math.min(this.next(key), given.length - 1)] as T) : given;
  }
}
