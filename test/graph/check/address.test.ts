import { expect, test } from "vitest";
import { chain, findings, gate } from "../../support/documents.ts";

test("a person who is not an address is refused with what an address looks like", () => {
  const [{ message }] = findings(chain({ gate: gate(undefined, { ask: [{ to: ["the lead"] }] }) }));
  expect(message).toBe(
    "nodes.gate.ask.0.to.0: an address is email:name@host, slack:ID or user:name",
  );
});
