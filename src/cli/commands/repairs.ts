import { Argument, InvalidArgumentError } from "@commander-js/extra-typings";
import type { Api } from "../../client/index.ts";
import type { JsonObject } from "../../graph/json.ts";
import { answerNoIf, Stop } from "../exit.ts";
import { readValue } from "../files/data.ts";
import { answer, confirm } from "../output.ts";
import { apiOf, short, versionOf } from "../server.ts";
import { inline } from "../terminal.ts";
import { count, remote, yes } from "./command.ts";
import { VERSION } from "./releases.ts";
import { VALUE } from "./threads.ts";

async function heldEffect(api: Api, id: string): Promise<string> {
  const { waits } = await api("GET /threads/:id", { params: { id } });
  const [held, other] = waits.filter(({ kind }) => kind === "effect" || kind === "undo");
  if (held && !other) return held.id;
  const problem = held ? "several held effects. Name one with --wait" : "no held effect";
  throw new Stop(inline(`The thread "${id}" has ${problem}.`), "no");
}

const resolve = remote(
  "resolve",
  "Say what became of an effect whose outcome is unknown",
  `resolve order-42 applied --output '{"refundId": "re_1"}'`,
  "resolve order-42 retry",
)
  .argument("<thread>")
  .addArgument(new Argument("<outcome>").choices(["applied", "retry", "failed"] as const))
  .option("--output <value>", `what an applied effect returned: ${VALUE}`)
  .option("--wait <id>", "which effect, if several are held")
  .action(async (id, outcome, options) => {
    const output = await readValue("--output", options.output);
    const api = apiOf(options);
    const body = { outcome, output, wait: options.wait ?? (await heldEffect(api, id)) };
    const receipt = await api("POST /threads/:id/resolve", { params: { id }, body });
    answer(options, receipt, inline(`${id} is ${receipt.status}.`));
  });

/** The whole of a version of a thread's graph. */
async function versionFor(api: Api, id: string, name: string): Promise<string> {
  if (name.length === 64) return name;
  return versionOf(api, (await api("GET /threads/:id", { params: { id } })).graph, name);
}

const fork = remote(
  "fork",
  "Start a new thread from just after a step, and print its id",
  `fork order-42 1 --set '{"amount": 150}'`,
  "fork order-42 3 --version latest",
)
  .argument("<thread>")
  .argument("<step>", "0 is the start", count)
  .option("--set <fields>", VALUE)
  .option("--version <version>", "else the one that the thread was on")
  .option(
    "--live",
    "carry effects out; else the parent's receipts are reused, and a new effect holds it",
  )
  .option("--id <id>", "of the new thread")
  .action(async (id, step, options) => {
    const set = (await readValue("--set", options.set)) as JsonObject | undefined;
    const api = apiOf(options);
    const version = options.version && (await versionFor(api, id, options.version));
    const effects = options.live ? "live" : "reuse";
    const body = { step, set, version, effects, id: options.id } as const;
    const forked = await api("POST /threads/:id/fork", { params: { id }, body });
    answer(options, forked, inline(forked.id));
  });

const replay = remote(
  "replay",
  "Go through a thread's steps again, calling nothing. Exits 1 if one differs",
  "replay order-42 --version latest",
)
  .argument("<thread>")
  .option("--version <version>", "whose rules to follow; else its own")
  .action(async (id, options) => {
    const api = apiOf(options);
    const version = options.version && (await versionFor(api, id, options.version));
    const replayed = await api("POST /threads/:id/replay", { params: { id }, body: { version } });
    const { divergence: at } = replayed;
    const line = at
      ? `It differs at step ${at.step}, ${at.node}. ${at.message}`
      : "It is the same.";
    answer(options, replayed, inline(line));
    answerNoIf(!replayed.same);
  });

function rename(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, from, to] = /^([^=]+)=([^=]+)$/.exec(text) ?? [];
  if (!from || !to) throw new InvalidArgumentError("OLD=NEW is needed.");
  return { ...earlier, [from]: to };
}

const migrate = remote(
  "migrate",
  "Move a waiting thread to another version",
  "migrate order-42 release --dry-run",
  `migrate order-42 latest --node gate=signoff --state '{"total": {"$state": "amount"}}'`,
)
  .argument("<thread>")
  .argument("<version>", VERSION)
  .option("--node <old=new>", "a node that has another name there", rename)
  .option("--state <fields>", `new values: ${VALUE}`)
  .option("--dry-run", "only say what would happen")
  .action(async (id, name, options) => {
    const state = (await readValue("--state", options.state)) as JsonObject | undefined;
    const api = apiOf(options);
    const version = await versionFor(api, id, name);
    const body = { version, state, nodes: options.node, dryRun: options.dryRun };
    const plan = await api("POST /threads/:id/migrate", { params: { id }, body });
    const lines = [
      `${id} ${plan.applied ? "has moved" : "would move"} from ${short(plan.from)} to ${short(plan.to)}.`,
      ...plan.waits.map(
        ({ from, to, kept }) => `  ${from} → ${to}: ${kept ? "kept" : "asked again"}`,
      ),
      ...plan.dropped.map((field) => `  The field "${field}" is dropped.`),
    ];
    answer(options, plan, ...lines.map(inline));
  });

const deleting = remote(
  "delete",
  "Delete a thread and its history, undoing nothing",
  "delete order-42",
)
  .argument("<thread>")
  .addOption(yes())
  .action(async (id, options) => {
    const api = apiOf(options);
    await confirm(options, `Delete ${id} for good?`);
    const deleted = await api("DELETE /threads/:id", { params: { id } });
    answer(options, deleted, inline(`Deleted ${id}.`));
  });

export const repairCommands = [resolve, fork, replay, migrate, deleting];
