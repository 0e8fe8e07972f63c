// A filled form as a decision, from the link's page or from Slack. This runs in the thread's own
// object, so that reading the form, deciding and showing the outcome are one call.

import { EdgeweaveError, orRefusal } from "../base/errors.ts";
import { readForm } from "../http/form-text.ts";
import {
  type AnswerRequest,
  type DecisionRequest,
  decisionCommand,
} from "../service/threads/decisions.ts";
import type { Operations } from "../service/threads/operations.ts";
import type { Submission, Submitted } from "../service/threads/submission.ts";
import type { ApprovalView } from "../views/approval.ts";
import { FilledForm } from "./filled-form.ts";
import { formOf, withNewlines } from "./form.ts";

export function checkVisitor(
  { needsAccess }: ApprovalView,
  to: string,
  email: string | undefined,
): void {
  if (!needsAccess || (email && `email:${email.toLowerCase()}` === to)) return;
  const who = email
    ? `You are signed in as ${email.toLowerCase()}.`
    : "You are not signed in through Cloudflare Access.";
  throw new EdgeweaveError(
    "wrong_identity",
    `${who} Only the person who was asked can use this link.`,
  );
}

export function decisionIn(
  { kind }: ApprovalView,
  by: string,
  sent: URLSearchParams,
  filled: FilledForm,
): DecisionRequest | AnswerRequest {
  if (kind === "ask") return { by, answer: Object.values(filled.values())[0] };
  const decision = sent.get("decision");
  if (decision !== "approve" && decision !== "reject")
    throw new EdgeweaveError("invalid_request", "Press Approve or Reject.");
  const approved = decision === "approve";
  const comment = withNewlines(sent.get("comment") ?? "").trim() || undefined;
  return {
    by,
    approved,
    comment,
    hash: sent.get("hash") ?? "",
    edits: approved ? filled.values() : undefined,
  };
}

export function submitForm(
  operations: Operations,
  { wait, to, via, form, spare, visitor }: Submission,
): Submitted {
  const before = operations.approval(wait, to);
  if (visitor) checkVisitor(before, to, visitor.email);
  const sent = readForm(form);
  const filled = new FilledForm(formOf(before, spare), (name) => sent.get(name));
  const result = orRefusal(() =>
    operations.submit(decisionCommand(wait, decisionIn(before, to, sent, filled), via)),
  );
  const request = operations.approval(wait, to);
  return result instanceof EdgeweaveError
    ? { request, refusal: result.body, blamed: filled.blame(result) }
    : { request };
}
