// The kinds of command: each has examples in its help, and some a server or a list.
import { Command, Option } from "@commander-js/extra-typings";
import { count, csv, json } from "./options.ts";

export const command = (name: string, summary: string, ...examples: string[]) =>
  new Command(name)
    .description(summary)
    .addHelpText("after", `\nExamples:\n${examples.map((e) => `  edgeweave ${e}`).join("\n")}`);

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

/** A command that lists what a Worker has, of which there may be a great many. */
export const listing = (name: string, summary: string, ...examples: string[]) =>
  remote(name, summary, ...examples)
    .addOption(csv())
    .option("-n, --limit <count>", "how many to list", count, 50)
    .option("--all", "list them all");
