import { Option } from "@commander-js/extra-typings";
import type { Api } from "../../client/index.ts";
import type { JsonObject } from "../../graph/json.ts";
import type { ApprovalWait } from "../../views/approval.ts";
import { Stop } from "../exit.ts";
import { readValue } from "../files/data.ts";
import { answer, confirm, facts, list } from "../output.ts";
import { apiOf, type Server } from "../server.ts";
import { inline, note } from "../terminal.ts";
import { listing, remote, yes } from "./command.ts";
import { VALUE } from "./threads.ts";

const WHICH = "its id, or that of a thread with just one open";

const by = () =>
  new Option("--by <address>", "one of the people asked, such as user:lead").env(
    "EDGEWEAVE_PERSON",
  );

/** A vote is on the record under this name, so it is never guessed. */
function decider({ by }: { by?: string }, { to }: ApprovalWait): string {
  if (by) return by;
  throw new Stop(
    inline(`Say who decides, with --by or EDGEWEAVE_PERSON. Asked: ${to.join(", ")}.`),
  );
}

/** A wait's id ends so. A thread's id that does too is reached by its wait's. */
const WAIT = /~[0-9a-f]{8}-\d+$/;

async function find(api: Api, id: string): Promise<ApprovalWait> {
  if (WAIT.test(id)) return api("GET /approvals/:id", { params: { id } });
  const { waits } = await api("GET /threads/:id", { params: { id } });
  const [open, other] = waits.filter((wait) => "to" in wait);
  if (open && !other) return open;
  const problem = open ? "several approvals open. Name one by its id" : "no approval open";
  throw new Stop(inline(`The thread "${id}" has ${problem}.`), "no");
}

const votes = ({ approvedBy, need }: Pick<ApprovalWait, "approvedBy" | "need">): string =>
  `${approvedBy.length} of ${need} yeses`;

const approvals = listing(
  "approvals",
  "List open approvals and questions, oldest first",
  "approvals --to email:lead@example.com",
  "approvals --graph refunds --all --csv > open.csv",
)
  .option("--to <address>", "those that wait for this person")
  .option("--graph <graph>")
  .action(({ to, graph, ...options }) =>
    list(
      options,
      apiOf(options).items("GET /approvals", { query: { to, graph } }),
      {
        id: ({ id }) => id,
        graph: ({ graph }) => graph,
        asked: ({ to }) => to.join(" "),
        deadline: ({ deadline }) => deadline,
        title: ({ title }) => title,
      },
      "Nothing waits for a decision.",
    ),
  );

interface Decision extends Server {
  by?: string;
  comment?: string;
  edits?: string;
  hash?: string;
  yes?: boolean;
  json?: boolean;
}

/** A decision is bound to the payload that was shown, or to the one that `--hash` names. */
async function decide(approved: boolean, id: string, options: Decision): Promise<void> {
  const edits = (await readValue("--edits", options.edits)) as JsonObject | undefined;
  const api = apiOf(options);
  const wait = await find(api, id);
  const { title, payload, context } = wait;
  const by = decider(options, wait);
  if (!options.hash) {
    note(facts({ title, payload, context, edits }).join("\n"));
    await confirm(options, `${approved ? "Approve" : "Reject"} this as ${by}?`);
  }
  const { comment, hash = wait.hash } = options;
  const body = { approved, by, hash, edits, comment };
  const receipt = await api("POST /approvals/:id", { params: { id: wait.id }, body });
  const done = `${approved ? "Approved" : "Rejected"} by ${by}. ${receipt.id} is ${receipt.status}.`;
  const now = approved && wait.need > 1 ? await find(api, wait.id) : undefined;
  const short = now && now.approvedBy.length > 0 && now.approvedBy.length < now.need;
  answer(options, receipt, inline(short ? `${done} It has ${votes(now)}.` : done));
}

const decision = (name: string, summary: string, ...examples: string[]) =>
  remote(name, summary, ...examples)
    .argument("<approval>", WHICH)
    .addOption(by())
    .option("-m, --comment <text>")
    .option("--hash <hash>", "of the payload that you have read; then nothing is asked")
    .addOption(yes());

const approve = decision(
  "approve",
  "Show what an approval asks, and say yes",
  "approve order-42 --by user:lead",
  `approve order-42 --by user:lead --edits '{"amount": 450}' --yes`,
)
  .option("--edits <fields>", VALUE)
  .action((id, options) => decide(true, id, options));

const reject = decision(
  "reject",
  "Show what an approval asks, and say no",
  'reject order-42 --by user:lead -m "Out of warranty"',
).action((id, options) => decide(false, id, options));

const reply = remote("answer", "Answer a question", `answer order-42 '"blue"' --by user:lead`)
  .argument("<question>", WHICH)
  .argument("<answer>", VALUE)
  .addOption(by())
  .action(async (id, given, options) => {
    const value = await readValue("The answer", given);
    const api = apiOf(options);
    const wait = await find(api, id);
    const body = { answer: value, by: decider(options, wait) };
    const receipt = await api("POST /approvals/:id", { params: { id: wait.id }, body });
    answer(options, receipt, inline(`Answered. ${receipt.id} is ${receipt.status}.`));
  });

const link = remote("link", "Make a link for one of the people asked", "link order-42 user:lead")
  .argument("<approval>", WHICH)
  .argument("<address>")
  .action(async (id, to, options) => {
    const api = apiOf(options);
    const params = { id: (await find(api, id)).id };
    const made = await api("POST /approvals/:id/links", { params, body: { to } });
    answer(options, made, inline(made.url));
  });

export const approvalCommands = [approvals, approve, reject, reply, link];
