// npm run routing -- banking77-test.csv [winner.json]
import { readFileSync, writeFileSync } from "node:fs";
import { search } from "edgeweave/evals";
import { routingSearch } from "./plan.ts";

const [file, out] = process.argv.slice(2);
if (!file) {
  console.error(
    "Give the path of BANKING77's test.csv, from github.com/PolyAI-LDN/task-specific-datasets.",
  );
  process.exit(2);
}

const { cases, frontier, candidates, winner, spent } = await search(
  routingSearch(readFileSync(file)),
);
const percent = (share: number): string => (100 * share).toFixed(1);

console.log(`Searched on ${cases.searched} messages. The frontier on ${cases.heldOut} others:\n`);
console.log("| Candidate | Right, % (95% interval) | $ for 1,000 | Mean ms |\n|---|---|---|---|");
for (const { name, heldOut } of frontier) {
  const { interval, costUsd, latencyMs } = heldOut;
  const right = `${percent(interval.value)} (${percent(interval.low)} to ${percent(interval.high)})`;
  console.log(`| ${name} | ${right} | ${(1000 * costUsd).toFixed(2)} | ${latencyMs.toFixed(0)} |`);
}
for (const { name, breaches } of candidates.filter(({ standing }) => standing === "thrown_out"))
  console.log(`\nThrown out: ${name}\n${breaches.map(({ reason }) => `  ${reason}`).join("\n")}`);
console.log(
  `\n${candidates.length} candidates, ${spent.liveCalls} calls made and ${spent.reusedCalls} reused, $${spent.costUsd?.toFixed(2)} at the stated prices.`,
);

const baseline = candidates[0]?.heldOut;
if (winner?.againstBaseline && baseline) {
  const { value, low, high } = winner.againstBaseline.passRate;
  console.log(
    `Baseline: ${percent(baseline.passRate)}% right, $${(1000 * baseline.costUsd).toFixed(2)} for 1,000, ${baseline.latencyMs.toFixed(0)} ms.`,
  );
  console.log(
    `Winner: ${winner.name}, ${percent(value)} points (${percent(low)} to ${percent(high)}) against the baseline.`,
  );
}
if (winner && out) writeFileSync(out, `${JSON.stringify(winner.document, null, 2)}\n`);
