import { runInDurableObject } from "cloudflare:test";
import { afterEach, describe, expect, test, vi } from "vitest";
import { ThreadObject } from "../../src/cloudflare/thread/object.ts";
import { eventually, expectRefusal, registryObject, settled, threadObject, unique } from "./api.ts";
import { Latch } from "./latch.ts";
import { keyed, statusOf } from "./trigger-keyed.ts";

afterEach(() => vi.restoreAllMocks());

const { perform } = ThreadObject.prototype;

/**
 * Starts `id`, and resets the Registry when its claim is before or after this call to a thread.
 * A call that had not been made yet is lost, unless `meanwhile` is given: then it lands after that.
 */
async function crash({ graph, push }, id, [when, operation], meanwhile) {
  const latch = new Latch();
  let isOver = false;
  vi.spyOn(console, "error").mockImplementation(() => {});
  vi.spyOn(ThreadObject.prototype, "perform").mockImplementation(async function (name, args) {
    if (name !== operation || latch.reached) return perform.call(this, name, args);
    if (when === "after") await perform.call(this, name, args);
    const thread = this.ctx.id.name;
    await latch.pass(() => threadObject(thread));
    if (meanwhile) await perform.call(this, name, args);
    isOver = true;
    return { value: "Nobody hears this." };
  });
  const reply = push(id);
  await eventually(() => latch.reached).toBe(true);
  const reset = runInDurableObject(registryObject(graph), (_, state) => state.abort("crash"));
  await expect(reset).rejects.toThrow();
  await meanwhile?.();
  await latch.open();
  expectRefusal(await reply, 500, "internal");
  await eventually(() => isOver).toBe(true);
}

describe.for([
  ["before", "knows"],
  ["before", "giveWay"],
  ["after", "giveWay"],
  ["before", "start"],
  ["after", "start"],
])("the Registry crashes %s %s", (point) => {
  test("at most one is live, and the same start again finishes the claim", async () => {
    const graph = await keyed("cancel");
    const [first, id] = [await graph.run(), unique("run")];
    await crash(graph, id, point);
    expect([await statusOf(first.id), await statusOf(id)]).not.toEqual(["waiting", "waiting"]);
    expect((await graph.push(id)).body).toEqual({ id });
    expect(await settled(first.id)).toMatchObject({ status: "cancelled", successor: id });
    expect(await statusOf(id)).toBe("waiting");
  });

  test("another start in its place is the only one live", async () => {
    const graph = await keyed("cancel");
    const [first, id] = [await graph.run(), unique("run")];
    await crash(graph, id, point);
    expect((await graph.run()).status).toBe("waiting");
    expect([await statusOf(first.id), await statusOf(id)]).toEqual([
      "cancelled",
      point.join(" ") === "after start" ? "cancelled" : "absent",
    ]);
  });
});

test("a start that outlives its claim, and lands after the next, is superseded by it", async () => {
  const graph = await keyed("cancel");
  const [late, next] = [unique("run"), unique("run")];
  await crash(graph, late, ["before", "start"], () => graph.push(next));
  expect(await settled(late)).toMatchObject({ status: "cancelled", successor: next });
  expect(await statusOf(next)).toBe("waiting");
});
