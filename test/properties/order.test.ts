import { expect, test } from "vitest";
import { drive } from "../support/drive.ts";
import { caseCounter, graphFrom, outline, tapes } from "../support/generate.ts";
import { forAll } from "../support/property.ts";

const addresses = ({ steps }) => steps.map(({ address }) => address);

test("under all, the final state does not depend on which lane finishes first", async () => {
  const { count, rarerThan } = caseCounter();
  await forAll(150, [tapes, tapes, tapes], async (shape, oneSchedule, another) => {
    const document = graphFrom(shape);
    const one = await drive(document, oneSchedule);
    const other = await drive(document, another);
    expect(one.view.status).toBe("completed");
    expect(other.view.state).toEqual(one.view.state);
    expect(addresses(other).sort()).toEqual(addresses(one).sort());

    const nodes = Object.values(outline(document));
    const lanes = nodes.flatMap(({ node }) => node.lanes ?? []);
    count({
      "another order": String(addresses(one)) !== String(addresses(other)),
      "three levels": nodes.some(({ around }) => around.length === 3),
      after: lanes.some(({ after }) => after.length > 0),
      "a skipped lane": one.steps.some(({ detail }) => detail?.skipped?.length > 0),
      map: nodes.some(({ node }) => node.kind === "map"),
      subgraph: nodes.some(({ node }) => node.kind === "subgraph"),
      loop: one.steps.some(({ exit }) => exit === "exhausted"),
      approval: one.events.some(({ yes }) => yes),
    });
  });
  expect(rarerThan(15)).toEqual([]);
});
