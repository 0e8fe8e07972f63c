// The graph of a seed that tries a rollout. It is short, since a rollout needs many threads.
import type { DocumentInput } from "../../src/graph/document.ts";
import { $, frame, WAIVED_AMOUNT } from "./state.ts";

/** Only a thread with a large amount pays. The receiver can tell the versions apart by `revised`. */
export const canaryGraph = (revised: boolean): DocumentInput => ({
  ...frame(),
  start: "n0",
  nodes: {
    n0: { kind: "task", handler: "set", with: {} },
    n1: {
      kind: "effect",
      handler: "act",
      with: { name: "n1", at: [], amount: $("amount"), revised },
      writes: ["log"],
      mode: "network",
      onUnknown: "retry",
      retry: { attempts: 2, delay: "10ms" },
    },
  },
  edges: [
    { from: "n0", when: { amount: { $gt: WAIVED_AMOUNT } }, to: "n1" },
    { from: "n0", to: "end" },
    { from: "n1", to: "end" },
  ],
});
