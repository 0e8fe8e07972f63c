// What commands have in common: examples in their help, and the options of a server and of a list.
import { Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import type { Duration } from "../../graph/duration.ts";
import { inline } from "../terminal.ts";

export const command = (name: string, summary: string, ...examples: string[]) =>
  new Command(name)
    .description(summary)
    .addHelpText("after", `\nExamples:\n${examples.map((e) => `  edgeweave ${e}`).join("\n")}`);

export const json = () => new Option("--json", "print the answer as JSON");
export const csv = () => new Option("--csv", "print the list as CSV").conflicts("json");
export const yes = () => new Option("-y, --yes", "do not ask first");

/** A command that talks to a Worker. */
export const remote = (name: string, summary: string, ...examples: string[]) =>
  command(name, summary, ...examples)
    .optionsGroup("Server:")
    .addOption(
      new Option("--url <url>", "the Worker's address; else that of dev").env("EDGEWEAVE_URL"),
    )
    .addOption(
      new Option("--token <token>", "the variable keeps it out of ps").env("EDGEWEAVE_TOKEN"),
    )
    .optionsGroup("Options:")
    .addOption(json());

export function count(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("A whole number is needed.");
  return Number(text);
}

/** The server checks it. */
export const duration = (text: string): Duration => text as Duration;

export function percent(text: string): number {
  const number = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (!(number <= 100)) throw new InvalidArgumentError("A number from 0 to 100 is needed.");
  return number;
}

/** For an option that may be given more than once. */
export const several = (text: string, earlier: string[] = []): string[] => [...earlier, text];

/** A value as a word of a command that a hint offers for pasting into a shell. */
export const word = (text: string): string =>
  /^\w[\w.:@/~-]*$/.test(text) ? text : `'${inline(text).replaceAll("'", "'\\''")}'`;

/** A command that lists what a Worker has, of which there may be a great many. */
export const listing = (name: string, summary: string, ...examples: string[]) =>
  remote(name, summary, ...examples)
    .addOption(csv())
    .option("-n, --limit <count>", "how many to list", count, 50)
    .option("--all", "list them all");
