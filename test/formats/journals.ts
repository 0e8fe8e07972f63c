// Runs a stored journal to its end, with stand-ins for the simulator's handlers and for every channel.
// The `end` of each line in journals/ is what this gave with the `Host` and the clock of that release.
import { setImmediate } from "node:timers/promises";

function commandFor(wait) {
  const by = wait.to?.find((person) => !wait.approvedBy.includes(person));
  const decision = { type: "decide", wait: wait.id, by, via: "api" };
  return {
    approval: { ...decision, approved: true, hash: wait.hash },
    ask: { ...decision, answer: 1 },
    wait: { type: "signal", name: wait.event, data: "event" },
    effect: { type: "resolve", wait: wait.id, outcome: "retry" },
    undo: { type: "resolve", wait: wait.id, outcome: "retry" },
  }[wait.kind];
}

/** `eras` has the count of steps that the Directory knows for each version. It starts as `listed`. */
export async function drive(Host, Clock, { rows, now, listed }) {
  const clock = Object.assign(new Clock(now), { jitter: () => 0 });
  const [effects, sent, eras, errors] = [[], [], { ...listed }, []];
  const values = { log: [{ visit: "later" }], amount: 50 };
  const task = {
    run: ({ fields }) => Object.fromEntries(fields.map((field) => [field, values[field] ?? 1])),
  };
  const effect = { run: (_, { key }) => ({ number: effects.push(key), log: values.log }) };
  const host = new Host({
    env: {},
    announces: true,
    clock,
    handlers: () =>
      new Map(Object.entries({ work: task, think: task, act: effect, revert: effect })),
    deliver: (_, outgoing, { key }) => void sent.push({ ...outgoing, key, at: clock.now() }),
    async list({ entry }) {
      eras[entry?.era ?? "deleted"] = entry?.item.steps ?? null;
    },
    report: (error) => errors.push(error),
  });
  host.store.commit({ rows });
  void host.ring(now, false);

  let status = "unread";
  for (let turn = 0; turn < 1000; turn++) {
    await setImmediate();
    if (clock.step(clock.now() + 5)) continue;
    const view = host.operations.exists() ? await host.operations.read(0) : undefined;
    status = view?.status ?? "deleted";
    const command = view?.waits.map(commandFor).find(Boolean);
    if (command) host.operations.submit(command);
    else if (clock.next() === Infinity) break;
    else clock.step(clock.next());
  }
  return { status, effects: effects.sort(), eras, sent, errors, host };
}
