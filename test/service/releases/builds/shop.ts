// One Worker, and the ways in which its next deploy may differ.
import { edgeweave, graph } from "edgeweave";
import { models, scripted } from "edgeweave/models";
import * as z from "zod";

export const LEAD = "user:lead";

export function shop({
  build,
  node = "pay",
  amount = z.number(),
  notify = { mode: "network" },
  model = "fast",
}) {
  const g = graph("refunds", {
    state: z.object({ amount, hook: z.string() }),
    input: ["amount", "hook"],
  });
  const refunds = g.build({
    start: "gate",
    nodes: {
      gate: g.approval({ authorizes: node, title: "Refund {{amount}}?", ask: [{ to: [LEAD] }] }),
      [node]: g.effect({ reads: ["amount", "hook"] }, async ({ amount, hook }) => {
        await fetch(hook, { method: "POST", body: JSON.stringify({ build, amount }) });
      }),
    },
    edges: { gate: node, [node]: "end" },
  });
  return edgeweave({
    graphs: [refunds],
    handlers: { notify: { ...notify, run: () => ({}) } },
    models: models({ [model]: scripted(() => "A summary.") }),
  });
}
