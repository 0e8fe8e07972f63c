import type { Api, ItemOf } from "../../client/index.ts";
import { capitalised } from "../../text.ts";
import { answerNoIf, Stop } from "../exit.ts";
import { answer, confirm, table } from "../output.ts";
import { apiOf } from "../server.ts";
import { progress } from "../terminal.ts";
import { remote } from "./command.ts";
import { yes } from "./options.ts";
import { type Filter, filtered, filterOf } from "./thread-filter.ts";

type Verb = "cancel" | "retry";
type Item = ItemOf<"POST /bulk/cancel">;

async function everyPage(
  api: Api,
  verb: Verb,
  body: Filter & { dryRun: boolean },
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of api.items(`POST /bulk/${verb}`, { body }))
    progress(`${items.push(item)} ${body.dryRun ? "found" : "done"}`);
  return items;
}

const columns = {
  id: ({ id }: Item) => id,
  status: ({ status }: Item) => status,
  refused: ({ error }: Item) => error?.message,
};

const change = (verb: Verb, summary: string, filter: string) =>
  filtered(remote(verb, summary, `${verb} order-42`, `${verb} ${filter} --dry-run`))
    .argument("[thread]", "or else all that the filter finds")
    .option("--dry-run", "only list what the filter finds")
    .addOption(yes())
    .action(async (id, options) => {
      const api = apiOf(options);
      const filter = await filterOf(api, options);
      const hasFilter = Object.values(filter).some((value) => value !== undefined);
      if (id === undefined ? !hasFilter : hasFilter || options.dryRun)
        throw new Stop("Give either a thread, or a filter such as --graph with any --dry-run.");
      if (id !== undefined) {
        const receipt = await api(`POST /threads/:id/${verb}`, { params: { id } });
        return answer(options, receipt, `${id} is ${receipt.status}.`);
      }
      // So that a thread which starts while the question is open is not touched.
      filter.until ??= new Date().toISOString();
      const found = await everyPage(api, verb, { ...filter, dryRun: true });
      if (found.length === 0) return answer(options, found, "No thread matches.");
      if (options.dryRun) return answer(options, found, table(found, columns));
      await confirm(options, `Threads found: ${found.length}. ${capitalised(verb)} them?`);
      const done = await everyPage(api, verb, { ...filter, dryRun: false });
      answer(options, done, table(done, columns));
      answerNoIf(done.some(({ error }) => error));
    });

export const bulkCommands = [
  change("cancel", "Cancel threads, and undo their effects", "--graph refunds --status waiting"),
  change("retry", "Take failed threads up again", "--graph refunds --since 2030-01-31"),
];
