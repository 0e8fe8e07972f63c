// The real Registry, on a stand-in for its storage and alarm. Messages to and from it fail, but it never crashes.
import { RegistryObject } from "../../src/cloudflare/registry/object.ts";
import { HOUR, type Weather } from "../weather.ts";
import { carry } from "./network.ts";
import { Database } from "./sqlite.ts";

const database = new Database();

function syncKv(): object {
  const values = new Map<string, string>();
  const get = (key: string): unknown =>
    values.has(key) ? JSON.parse(values.get(key) as string) : undefined;
  return {
    get,
    put: (key: string, value: unknown) => values.set(key, JSON.stringify(value)),
    delete: (key: string) => values.delete(key),
    list({ prefix = "", start = "", end = "~", reverse, limit }: SyncKvListOptions) {
      const keys = [...values.keys()]
        .filter((key) => key.startsWith(prefix) && key >= start && key < end)
        .sort();
      return (reverse ? keys.reverse() : keys).slice(0, limit).map((key) => [key, get(key)]);
    },
  };
}

export function registryBinding(weather: Weather, graph: string, env: Cloudflare.Env): object {
  database.rewind();
  let running = Promise.resolve();
  let alarm: number | null = null;
  let unschedule: (() => void) | undefined;
  const storage = {
    kv: syncKv(),
    sql: database.sql,
    transactionSync: (work: () => unknown) => work(),
    getAlarm: async () => alarm,
    async setAlarm(time: number) {
      alarm = time;
      unschedule?.();
      // The monthly sweep of keys reads threads, which would hide their lost alarms and never let a seed end.
      if (time - weather.clock.now() > 24 * HOUR) return;
      unschedule = weather.clock.at(time, () => {
        alarm = null;
        running = running.then(() => registry.alarm()).catch(weather.report);
      });
    },
  };
  const ctx = { id: { name: graph }, storage } as unknown as DurableObjectState;
  const registry = Object.assign(new RegistryObject(ctx, env, new Map()), { ctx, env });
  const stub = new Proxy(registry, {
    get:
      (_, name: string) =>
      (...args: unknown[]) =>
        carry(weather, `Registry.${name}`, async () =>
          Reflect.apply(Reflect.get(registry, name), registry, args),
        ),
  });
  return { getByName: () => stub };
}
