// Who is asked at each level of a request's escalation chain.

import { EdgeweaveError } from "../../base/errors.ts";
import { describe, type Json } from "../../base/json.ts";
import { limits } from "../../base/limits.ts";
import type { PeopleNode } from "../../graph/document.ts";
import { addressSchema } from "../../graph/names.ts";
import { resolve } from "../../graph/values.ts";
import type { Lane } from "../flow.ts";
import { viewOf } from "../state.ts";

const unaskable = (message: string): EdgeweaveError => new EdgeweaveError("no_recipients", message);

/** A value that is absent or empty is an error: leaving it out could let the wrong people decide. */
function addressesOf(lane: Lane, written: Json, what: string): string[] {
  let count = 0;
  const found = [written].flat().flatMap((entry) => {
    const values = [resolve(entry, viewOf(lane))].flat();
    if (values.length === 0 && what === "to") throw unaskable(`A list in "to" is empty.`);
    return values.map((value) => {
      if (++count > limits.recipients)
        throw unaskable(`"${what}" has more than ${limits.recipients} people.`);
      const address = addressSchema.safeParse(value).data;
      if (address) return address;
      throw unaskable(
        `"${what}" has ${describe(value)}, which is not an address such as email:name@host.`,
      );
    });
  });
  return [...new Set(found)];
}

/** Who may decide at each level of the chain. A level that `except` leaves with too few people gets none, and is passed over. */
export function peopleOf(lane: Lane, node: PeopleNode): string[][] {
  const barred = addressesOf(lane, node.except, "except").map((address) => address.toLowerCase());
  const people = node.ask.map(({ to, need }) => {
    const named = addressesOf(lane, to, "to");
    if (named.length < need)
      throw unaskable(`${need} people must approve, but only ${named.length} can be asked.`);
    const allowed = named.filter((address) => !barred.includes(address.toLowerCase()));
    return allowed.length < need ? [] : allowed;
  });
  if (people.every((level) => level.length === 0))
    throw unaskable("Too few people are left who are not barred from deciding.");
  return people;
}
