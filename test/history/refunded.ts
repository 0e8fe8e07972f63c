import { Refused } from "edgeweave";
import { chain, gate, inTurn, note, pay, run, throwing, undo, wait } from "../support/documents.ts";

function counting() {
  let count = 0;
  return () => ({ text: `receipt ${++count}` });
}

export const failsOnce = () => inTurn(throwing(new Refused("No.")), () => null);

const refund = chain({
  a: note("a"),
  gate: gate("pay"),
  b: note("b"),
  pay: pay({ writes: ["text"], undo }),
  w: wait("go"),
});

/** A thread that has had its yes and paid, at step 4, and now waits. */
export async function refunded() {
  const started = await run(refund, { pay: counting() });
  await started.thread.approve();
  return started;
}
