// Routes a bank's messages. A cheap model passes those that it doubts to a dearer one, and a
// person confirms any that would block a card or move money.
import { type BuiltGraph, graph } from "edgeweave";
import * as z from "zod";

export const risky = [
  "cancel_transfer",
  "compromised_card",
  "lost_or_stolen_card",
  "lost_or_stolen_phone",
  "request_refund",
  "terminate_account",
  "transaction_charged_twice",
];

/** `intents` are all that a model may choose from. A rule may not test free text. */
export function routingGraph(intents: string[]): BuiltGraph {
  const g = graph("routing", {
    state: z.object({
      text: z.string(),
      intent: z.enum(intents).optional(),
      confidence: z.number().default(0),
    }),
    input: ["text"],
  });

  return g.build({
    start: "first",
    nodes: {
      first: g.llm({ model: "cheap", prompt: "{{text}}", writes: ["intent", "confidence"] }),
      second: g.llm({ model: "dear", prompt: "{{text}}", writes: ["intent", "confidence"] }),
      gate: g.approval({
        authorizes: "act",
        title: "Treat this as {{intent}}?",
        autoApprove: { $not: { intent: { $in: risky } } },
        ask: [{ to: ["user:duty"] }],
      }),
      act: g.effect({ reads: ["text", "intent"] }, () => {
        throw new Error("This example has no bank behind it. It is only ever evaluated.");
      }),
    },
    edges: {
      first: [{ when: { confidence: { $lt: 0.95 } }, to: "second" }, "gate"],
      second: "gate",
      gate: "act",
      act: "end",
    },
  });
}
