// The library's features, as the process of library-process.ts runs them.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { hashOf } from "../../src/base/json.ts";
import { evaluate } from "../../src/evals/index.ts";
import { compile } from "../../src/graph/check/compile.ts";
import { graphOf, type Version } from "../../src/graph/version.ts";
import { draw, type GraphDocument } from "../../src/index.ts";
import { builtIn } from "../../src/runtime/handlers/built-in.ts";
import { harness, replay } from "../../src/testing/index.ts";
import { diff } from "../../src/views/diff/diff.ts";
import { LEVEL_STEPS, nested, STAGE_NODES, staged, triage, triageSuite } from "./documents.ts";
import type { Feature, Timed } from "./feature.ts";
import { steps, sumTo } from "./graphs.ts";

interface Job extends Omit<Feature, "via" | "prepare"> {
  run(size: number, timed: Timed, round: number): Promise<void>;
}

const checked = (document: GraphDocument): Version => compile(document, builtIn);
const ofNodes: Pick<Job, "sizes" | "unit"> = { sizes: [200, 2000], unit: "nodes" };
const ofSteps: Pick<Job, "sizes" | "unit"> = { sizes: [1000, 10_000], unit: "steps" };

// Each round has an edition of its own, so that nothing comes from the cache of versions.
export const jobs: Job[] = [
  {
    name: "graph: check",
    ...ofNodes,
    async run(size, timed, round) {
      const document = staged(size, round + 1);
      const version = await timed(() => checked(document));
      assert.equal(Object.keys(JSON.parse(version.text).nodes).length, size);
    },
  },
  {
    name: "graph: hash",
    ...ofNodes,
    async run(size, timed, round) {
      const { version, text } = checked(staged(size, round + 1));
      const document = JSON.parse(text);
      assert.equal(await timed(() => hashOf(document)), version);
    },
  },
  {
    name: "graph: diff",
    ...ofNodes,
    async run(size, timed, round) {
      const [before, after] = [
        checked(staged(size, 100 + round)),
        checked(staged(size, 200 + round)),
      ];
      const changes = await timed(() => diff(graphOf(before), graphOf(after)));
      assert.equal(changes.length, (2 * size) / STAGE_NODES);
    },
  },
  {
    name: "graph: draw",
    ...ofNodes,
    async run(size, timed, round) {
      const version = checked(staged(size, 300 + round));
      const drawing = await timed(() => draw({ version }));
      assert.equal(new Set(drawing.match(/pay\d+/g)).size, size / STAGE_NODES);
    },
  },
  {
    name: "subgraphs: check",
    sizes: [6, 60],
    unit: "levels",
    async run(size, timed) {
      const document = nested(size);
      const version = await timed(() => checked(document));
      assert.equal([...graphOf(version).everyNode()].length, size * (LEVEL_STEPS + 1) - 1);
    },
  },
  {
    name: "harness: run a thread",
    ...ofSteps,
    async run(size, timed) {
      const thread = await timed(() => harness(steps).start({ size }));
      assert.equal((await thread.read()).state.total, sumTo(size));
    },
  },
  {
    name: "replay: an exported thread",
    ...ofSteps,
    leastRate: 50_000,
    async run(size, timed) {
      const thread = await harness(steps).start({ size });
      const exported = await text(await thread.export());
      assert.deepEqual(await timed(() => replay(exported, steps)), { same: true });
    },
  },
  {
    name: "eval: a suite",
    sizes: [300, 3000],
    unit: "cases",
    rounds: 3,
    async run(size, timed) {
      const { results } = await timed(() => evaluate({ ...triageSuite(size), graph: triage }));
      assert.equal(results.filter(({ passed }) => passed).length, size * 0.9);
    },
  },
];
