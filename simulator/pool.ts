// Shares a range of seeds out among processes.
import { type ChildProcess, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { patched } from "./bugs.ts";
import { addTo, emptyReport, type Report } from "./report.ts";
import type { Batch } from "./worker.ts";

const BATCH = 16;

export interface Plan {
  from: number;
  to: number;
  processes?: number;
  trace?: boolean;
  /** The name of a bug to plant. */
  bug?: string;
  /** This is called after each batch with the totals so far, and stops the run by giving false. */
  goesOn?(total: Report): boolean;
}

function reply<Message>(child: ChildProcess): Promise<Message> {
  return new Promise((resolve, reject) => {
    const died = (): void => reject(new Error("A process of the simulator died."));
    child.once("exit", died).once("message", (message) => {
      child.off("exit", died);
      resolve(message as Message);
    });
  });
}

export async function runSeeds({
  from,
  to,
  processes = 1,
  trace = false,
  bug,
  goesOn,
}: Plan): Promise<Report> {
  // A bug that no longer applies is named here, before a process could die of it.
  if (bug) patched(bug);
  const total = emptyReport();
  let next = from;

  async function work(): Promise<void> {
    const child = fork(fileURLToPath(new URL("worker.ts", import.meta.url)), bug ? [bug] : [], {
      execArgv: ["--disable-warning=ExperimentalWarning", "--max-semi-space-size=64"],
    });
    await reply(child);
    while (next <= to) {
      const batch: Batch = { from: next, to: Math.min(next + BATCH - 1, to), trace };
      next += BATCH;
      child.send(batch);
      const report = await reply<Report>(child).catch((cause) => {
        next = Infinity;
        throw new Error(`The simulator died in seeds ${batch.from}-${batch.to}.`, { cause });
      });
      addTo(total, report);
      if (goesOn?.(total) === false) next = Infinity;
    }
    child.disconnect();
  }

  await Promise.all(Array.from({ length: processes }, work));
  return total;
}
