// What the contenders' Workers have in common, so that their steps do the same work.
import { type Shapes, workloads } from "../workloads.ts";

type Builders<Program> = {
  [Shape in keyof Shapes]?: (size: Shapes[Shape], name: string) => Program;
};

/** Builds every workload that has a builder, at start-up, so that no run pays for it. */
export function programs<Program>(builders: Builders<Program>): Map<string, Program> {
  const built = new Map<string, Program>();
  for (const { name, shape, size } of workloads) {
    const build = builders[shape];
    if (build) built.set(name, build(size as never, name));
  }
  return built;
}

export function named<Program>(built: Map<string, Program>, name: string): Program {
  const program = built.get(name);
  if (!program) throw new Error(`This contender has no program for "${name}".`);
  return program;
}

/** 200 bytes. */
export const entry = (index: number): string => String(index).padEnd(200, " and so on");

export async function callBack(url: string, total: number): Promise<number> {
  // A run that is only metered has nobody to call.
  if (url === "") return total;
  const reply = await fetch(url, { method: "POST", body: String(total) });
  if (!reply.ok) throw new Error(`The callback gave ${reply.status}.`);
  return total;
}

/** Stands in for a slow call, so it is a timer inside the step and not a durable sleep. */
export const sleep = (ms: number): Promise<number> =>
  new Promise((resolve) => setTimeout(() => resolve(ms), ms));

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
