import { expect, test } from "vitest";
import { signedIn } from "./browsing.ts";

const admin = await signedIn();

test.each([
  ["/nothing", 404, "no page at this address"],
  ["/threads/nobody", 404, "no thread with that id"],
  ["/graphs/nothing", 404, 'no graph "nothing"'],
  ["/threads?since=yesterday", 422, "a time is a date"],
  ["/threads?graph=nothing", 200, "No thread fits this filter"],
  ["/inbox?to=nobody@example.com", 200, "Nothing is waiting"],
])("%s says what is the matter", async (path, status, words) => {
  expect(await admin.open(path)).toMatchObject({ status, text: expect.stringContaining(words) });
});
