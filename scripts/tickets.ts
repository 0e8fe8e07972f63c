// `npm run tickets -- FILE.csv`: every row goes through the example Worker as a signed ticket, twice,
// with one SIGKILL on the way and every approval answered. Then the run is audited.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../src/base/errors.ts";
import type { ApprovalWait } from "../src/views/approval.ts";
import type { ThreadView } from "../src/views/thread.ts";
import { Caller, PATIENCE_MS, pooled, report } from "./caller.ts";
import { signed } from "./signed.ts";
import { audit, type Entry, type Trail } from "./tickets-audit.ts";
import { readTickets, type Ticket } from "./tickets-csv.ts";
import { listen, Runtime } from "./tickets-runtime.ts";

const ROWS_AT_ONCE = 8;

function stop(message: string, code: number): never {
  console.error(message);
  process.exit(code);
}

function ticketsOf([file, ...rest]: string[]): Ticket[] {
  if (!file || file.startsWith("-") || rest.length > 0)
    stop('Usage: npm run tickets -- FILE.csv   (columns: "text", and optionally "id", "order")', 2);
  try {
    return readTickets(readFileSync(resolve(process.env.INIT_CWD ?? "", file)));
  } catch (error) {
    stop(`${file}: ${messageOf(error)}`, 2);
  }
}

const tickets = ticketsOf(process.argv.slice(2));
const token = randomBytes(24).toString("hex");
const hookSecret = `whsec_${randomBytes(24).toString("base64")}`;
const ledger: Entry[] = [];
/** By thread, the amount that was said yes to. */
const approvedAmounts = new Map<string, number>();
let sent = 0;
let asked = 0;
let crash: { entry: Entry; sent: number } | undefined;

// The kill comes at the worst moment: the shop has taken a request, and has not yet replied.
// It waits for a refund through the middle third of the rows, and then takes any request.
const shop = createServer(async (request, response) => {
  const body = (await json(request).catch(() => undefined)) as Entry | undefined;
  if (!body) return;
  const key = String(request.headers["idempotency-key"]);
  const entry = { ...body, key, approved: approvedAmounts.get(body.thread) };
  ledger.push(entry);
  if (!crash && sent >= (tickets.length * (entry.action === "refund" ? 1 : 2)) / 3) {
    crash = { entry, sent };
    void runtime.restart().catch(() => {});
  } else response.end();
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));
const runtime = await Runtime.start({
  EDGEWEAVE_TOKEN: token,
  TICKETS_SECRET: hookSecret,
  SHOP_LEDGER_URL: `http://127.0.0.1:${await listen(shop)}`,
});

const caller = new Caller(runtime, token);

const read = (id: string): Promise<ThreadView> =>
  caller.api("GET /threads/:id", { params: { id }, query: { wait: "10s" } });

async function deliver(ticket: Ticket, id: string): Promise<Trail["deliveries"][number]> {
  const { status, text } = await caller.send("/hooks/tickets", signed(hookSecret, id, ticket));
  return { id: JSON.parse(text).id, created: status === 201 };
}

/** Every third approval is rejected, and every second is answered through its link's form. */
async function decide(thread: string, wait: ApprovalWait): Promise<Trail["answer"]> {
  const turn = asked++;
  const [approved, byLink] = [turn % 3 !== 2, turn % 2 === 1];
  const [params, by = ""] = [{ id: wait.id }, wait.to[0]];
  if (approved) approvedAmounts.set(thread, (wait.payload as { amount: number }).amount);
  if (byLink) {
    const { url } = await caller.api("POST /approvals/:id/links", { params, body: { to: by } });
    await caller.press(url, approved);
  } else
    await caller.api("POST /approvals/:id", { params, body: { approved, by, hash: wait.hash } });
  return { approved, byLink };
}

async function follow(ticket: Ticket, index: number): Promise<Omit<Trail, "thread">> {
  sent++;
  const delivery = (): ReturnType<typeof deliver> => deliver(ticket, `row-${index + 1}`);
  const deliveries = await Promise.all([delivery(), delivery()]);
  let answer: Trail["answer"];
  for (const giveUp = Date.now() + PATIENCE_MS; Date.now() < giveUp; ) {
    const { id, status, waits } = await read(deliveries[0].id);
    if (status !== "running" && status !== "waiting") break;
    if (waits[0]?.kind === "approval") answer = await decide(id, waits[0]);
    else await delay(50);
  }
  return { ticket, deliveries, answer };
}

function counts(trails: Trail[]): Record<string, string> {
  const keys = (entries: Entry[]): number => new Set(entries.map(({ key }) => key)).size;
  const done = (action: string): Entry[] => ledger.filter((entry) => entry.action === action);
  const answers = trails.flatMap(({ answer }) => answer ?? []);
  const yes = answers.filter(({ approved }) => approved).length;
  const completed = trails.filter(({ thread }) => thread.status === "completed");
  return {
    Rows: `${trails.length}, in ${trails.flatMap(({ deliveries }) => deliveries).length} deliveries`,
    Threads: `${new Set(trails.map(({ thread }) => thread.id)).size}, ${completed.length} completed`,
    SIGKILL: crash ? `after ${crash.sent} rows, with one ${crash.entry.action} in flight` : "none",
    Approvals: `${answers.length}: ${yes} approved, ${answers.length - yes} rejected, ${answers.filter(({ byLink }) => byLink).length} by link`,
    Refunds: `${keys(done("refund"))}, ${keys(done("refund").filter(({ approved }) => approved))} after a yes`,
    Answered: String(keys(done("answer"))),
    "Handed off": String(keys(done("handoff"))),
    "Sent again": `${ledger.length - keys(ledger)}, under the same key`,
  };
}

try {
  const began = performance.now();
  const followed = await pooled(tickets, ROWS_AT_ONCE, follow);
  const ran = performance.now();
  // Read afresh, so that what ended before the kill is shown to have outlived it.
  const trails = await pooled(followed, ROWS_AT_ONCE, async (trail) => ({
    ...trail,
    thread: await read(trail.deliveries[0]?.id as string),
  }));
  const violations = audit(trails, ledger);
  const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
  const Time = `${seconds(ran - began)}, and ${seconds(performance.now() - ran)} to audit`;
  report({ ...counts(trails), Time }, violations);
} catch (error) {
  stop(`${messageOf(error)}\nThe runtime's last output:\n${runtime.output.slice(-2000)}`, 1);
}
await runtime.close();
shop.closeAllConnections();
shop.close();
