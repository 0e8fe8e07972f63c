import { describe, expect, test } from "vitest";
import { $, chain, doc, parallel, run, set } from "../support/documents.ts";

describe("an http reply that lacks a field", () => {
  const asks = (kind, writes) => ({
    kind,
    handler: "http",
    with: { url: "https://shop.example.com" },
    writes,
    ...(kind === "effect" && { mode: "network" }),
  });
  const replying = (document, reply, input) => run(document, { a: () => reply }, { input });

  test("fails a task, and holds an effect, which has happened", async () => {
    const read = async (kind) =>
      (await replying(chain({ a: asks(kind, ["amount"]) }), {})).thread.read();
    const error = { code: "missing_value", message: expect.stringContaining('"amount"') };
    expect(await read("task")).toMatchObject({ status: "failed", error });
    expect(await read("effect")).toMatchObject({
      status: "held",
      waits: [{ kind: "effect", error }],
    });
  });

  test.for([
    ["at the top", (a) => chain({ a, seen: set({ item: [$("out")] }) })],
    [
      "in a lane",
      (a) =>
        doc({ fork: parallel(["a"]), a, seen: set({ item: [$("out")] }) }, [
          "fork > end",
          "a > seen > join",
        ]),
    ],
  ])("makes an optional one absent %s, and adds nothing to a list", async ([, around]) => {
    const { world, thread } = await replying(
      around(asks("task", ["out", "log"])),
      {},
      { out: "earlier", log: [1] },
    );
    await world.restart();
    const { state, status } = await thread.read();
    expect([status, "out" in state, state.item, state.log]).toEqual(["completed", false, [], [1]]);
  });

  test("may take an exit", async () => {
    const document = doc({ a: { ...asks("task", ["amount"]), exits: ["none"] } }, [
      "a > end",
      "a:none > end!",
    ]);
    expect((await (await replying(document, { $exit: "none" })).thread.read()).verdict).toBe(
      "rejected",
    );
  });
});
