import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { audit } from "../../scripts/tickets-audit.ts";

describe("the audit", () => {
  function goodRun() {
    const ticket = { id: "A", order: "42", text: "refund" };
    const trail = {
      ticket,
      deliveries: [
        { id: "t", created: true },
        { id: "t", created: false },
      ],
      answer: { approved: true, byLink: false },
      thread: { id: "t", status: "completed", state: { ticket: { ...ticket }, refundId: "re" } },
    };
    const refund = { action: "refund", thread: "t", key: "k1", amount: 500, approved: 500 };
    const answer = { action: "answer", thread: "t", key: "k2" };
    return { trail, refund, answer, trails: [trail], ledger: [refund, answer] };
  }

  test("passes a refund that was sent twice under one key", () => {
    const { trails, ledger, refund } = goodRun();
    expect(audit(trails, [...ledger, refund])).toEqual([]);
  });

  test("passes $200 with no yes", () => {
    const { trails, refund, answer } = goodRun();
    expect(audit(trails, [{ ...refund, amount: 200, approved: undefined }, answer])).toEqual([]);
  });

  const { assign } = Object;
  test.for([
    ["refund was sent under 2 keys", (run) => run.ledger.push({ ...run.refund, key: "k3" })],
    [
      "$201 was refunded without a yes",
      (run) => assign(run.refund, { amount: 201, approved: undefined }),
    ],
    ["$500 was refunded without a yes", (run) => assign(run.refund, { approved: 300 })],
    ["refund never reached the shop", (run) => run.ledger.shift()],
    ["neither answered nor handed off", (run) => run.ledger.pop()],
    ["its thread is waiting", (run) => assign(run.trail.thread, { status: "waiting" })],
    ["its thread is failed", (run) => assign(run.trail.thread, { status: "failed" })],
    ["holds another ticket", (run) => assign(run.trail.ticket, { text: "other" })],
    ["more than one thread", (run) => assign(run.trail.deliveries[1], { id: "u" })],
    ["started more than one", (run) => assign(run.trail.deliveries[1], { created: true })],
    ["2 rows share the thread t", (run) => run.trails.push(run.trail)],
    ["belongs to no row", (run) => run.ledger.push({ ...run.answer, thread: "u", key: "k3" })],
    ["two different actions", (run) => assign(run.answer, { key: "k1" })],
  ])('finds "%s"', ([words, spoil]) => {
    const run = goodRun();
    spoil(run);
    expect(audit(run.trails, run.ledger)).toEqual([expect.stringContaining(words)]);
  });
});

// It boots the runtime twice. The time only ends a hang.
const timeout = 240_000;

describe("the script", { timeout }, () => {
  function runOn(csv) {
    const folder = mkdtempSync(join(tmpdir(), "tickets-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "in.csv"), csv);
    const args = [join(import.meta.dirname, "../../scripts/tickets.ts"), join(folder, "in.csv")];
    return spawnSync(process.execPath, args, { encoding: "utf8", timeout });
  }

  test("takes every row through a kill to its end, and counts what was done", () => {
    const { status, stdout, stderr } = runOn(
      `text\n${"Refund me\n".repeat(9)}${"Hello\n".repeat(3)}`,
    );
    expect(status, stderr).toBe(0);
    const report = Object.fromEntries(stdout.split("\n").map((line) => line.split(/ {2,}/)));
    expect(report).toMatchObject({
      Rows: "12, in 24 deliveries",
      Threads: "12, 12 completed",
      SIGKILL: expect.stringContaining("in flight"),
      Approvals: "3: 2 approved, 1 rejected, 1 by link",
      Refunds: "5, 2 after a yes",
      Answered: "7",
      "Handed off": "5",
      Violations: "0",
    });
  });

  test("stops at a file that it cannot read, naming the file and the line", () => {
    const { status, stderr } = runOn("text\nHello, world\n");
    expect([status, stderr]).toEqual([2, expect.stringContaining("in.csv: Line 2")]);
  });
});
