// A rollout releases no version that the receiver saw go wrong, and takes back none for another cause.
import type { Client } from "../../src/service/client.ts";
import type { Case } from "./case.ts";

/** A stage is so long that every thread has come to rest, and is listed, before it can be passed. */
export const PLAN = {
  stages: [60] as number[],
  stageTime: "2h",
  stageTimeout: "3h",
  minThreads: 3,
  maxFailureRate: 0.35,
} as const;

const troubled = (threads: Case[]): number =>
  threads.filter(({ observed }) => observed.calls.some((call) => call.troubled)).length;

export async function* rollout(client: Client, cases: Case[]): AsyncIterable<string> {
  const subject = cases[0]?.subject;
  if (!subject?.rollsOut) return;
  const isOld = ({ view }: Case): boolean => view.version === subject.editions[0].version.version;
  const [old, next] = [cases.filter(isOld), cases.filter((thread) => !isOld(thread))];
  const [end] = (await client.releases(subject.document.id)).items;
  const [bad, seen] = [
    troubled(next),
    `${troubled(next)} of its ${next.length} threads went wrong`,
  ];
  const isOutage = troubled(old) >= PLAN.minThreads;
  if (end?.cause === "rollout_finished") {
    if (next.length < PLAN.minThreads || (bad / next.length > PLAN.maxFailureRate && !isOutage))
      yield `The version was released, and ${seen}. The log says: ${end.why}`;
  } else if (end?.cause !== "rollout_rolled_back") yield "The rollout never ended.";
  else if (end.why.startsWith(`After ${PLAN.stageTimeout}`)) {
    if (next.length >= PLAN.minThreads && bad === 0) yield `A sound version timed out: ${end.why}`;
  } else if (isOutage)
    yield `An outage that hit both versions was blamed on the new one: ${end.why}`;
  else if (bad / PLAN.minThreads <= PLAN.maxFailureRate)
    yield `The version was rolled back, though only ${seen}. The log says: ${end.why}`;
}
