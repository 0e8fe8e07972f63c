// Which of a Registry's rows are to be looked at again, and when.
const PREFIX = "expiry/";
const DAY_MS = 24 * 3600 * 1000;
/** For one alarm, which may make a call for each. */
const BATCH = 100;

const prefixAt = (time: number): string => PREFIX + String(time).padStart(15, "0");

export class Expiries {
  readonly #storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  dueAt(): number | undefined {
    const [first] = this.#storage.kv.list({ prefix: PREFIX, limit: 1 });
    return first && Number.parseInt(first[0].slice(PREFIX.length), 10);
  }

  /** At the end of the day of `time`, so that a day's rows share their alarms. */
  add(row: string, time: number): void {
    // The alarm works out its own next time, so it is only woken for the first.
    if (this.dueAt() === undefined) void this.#storage.setAlarm(Date.now() + 1);
    this.#storage.kv.put(`${prefixAt(Math.ceil(time / DAY_MS) * DAY_MS)}/${row}`, row);
  }

  /** `expire` removes a row, or gives a later time for it. */
  async sweep(expire: (row: string) => Promise<number | undefined>): Promise<void> {
    const { kv } = this.#storage;
    const due = [
      ...kv.list<string>({ start: PREFIX, end: prefixAt(Date.now() + 1), limit: BATCH }),
    ];
    await Promise.all(
      due.map(async ([entry, row]) => {
        const later = await expire(row);
        if (later) this.add(row, later);
        kv.delete(entry);
      }),
    );
  }
}
