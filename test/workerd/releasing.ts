import { evictAllDurableObjects, runDurableObjectAlarm } from "cloudflare:test";
import {
  alarmOf,
  call,
  chain,
  eventually,
  get,
  post,
  publish,
  registryObject,
  set,
  settled,
  start,
} from "./api.ts";
import { greeter, load } from "./worker.ts";

/** Its input says how a thread ends. Versions differ by `description`. */
export function ending(description, id?) {
  const nodes = { begin: set({}), crash: set({ count: { $state: "ends" } }) };
  return {
    ...chain(nodes, { ends: { type: "string" }, count: { type: "number" } }, id),
    description,
    edges: [
      { from: "begin", when: { ends: "failed" }, to: "crash" },
      { from: "begin", when: { ends: "rejected" }, to: "end", verdict: "rejected" },
      { from: "begin", to: "end" },
      { from: "crash", to: "end" },
    ],
  };
}

/** The routes of one graph. */
export function routesOf(id) {
  const path = `/v1/graphs/${id}`;
  const put = (route, body, options?) => call("PUT", `${path}/${route}`, { ...options, body });
  return {
    id,
    path,
    put,
    post: (route, body?, options?) => post(`${path}/${route}`, body, options),
    release: (version, canary?, percent = 10) =>
      put("release", { version, canary: canary && { version: canary, percent } }),
    record: (version, summary) => post(`${path}/versions/${version}/evals`, summary),
    view: async () => (await get(path)).body,
    history: async () => (await get(`${path}/releases`)).body.items,
    ring: () => runDurableObjectAlarm(registryObject(id)),
    versionOfNew: async (options?) =>
      (await settled(await start(id, { ends: "passed" }, options))).version,
  };
}

/** A graph with three versions, of which the first is released. */
export async function threeVersions() {
  const first = ending("one");
  const one = await publish(first);
  const two = await publish(ending("two", first.id));
  return { ...routesOf(first.id), one, two, three: await publish(ending("three", first.id)) };
}

/** Deploys code that bundles the graph `id`, with this greeting. */
export async function deployGreeter(id, greeting) {
  // An alarm between the eviction and the load would bring the Registry back on the old code.
  await eventually(() => alarmOf(registryObject(id))).toBeNull();
  await evictAllDurableObjects();
  load([greeter(id, greeting)]);
}

export async function bearing(claims) {
  const { token } = (await post("/v1/tokens", claims)).body;
  return { headers: { authorization: `Bearer ${token}` } };
}
