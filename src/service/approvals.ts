import { EdgeweaveError } from "../errors.ts";
import type { ApprovalView } from "../views/approval.ts";
import { type Bearer, linkTo } from "./links.ts";
import { checked, linkRequest } from "./requests.ts";
import type { Caller } from "./tokens.ts";

interface Approvals {
  approval(wait: string, to: string): Promise<ApprovalView>;
}

/** A link for one of the people now asked. With a `maker`, it ends when that caller's token does. */
export async function freshLink(
  approvals: Approvals,
  env: Cloudflare.Env,
  base: string,
  { wait, to, via }: Bearer,
  maker?: Caller,
): Promise<string> {
  const { outcome } = await approvals.approval(wait, to);
  if (outcome) throw new EdgeweaveError("already_decided", `It was already ${outcome}.`);
  return linkTo(env, base, { wait, via, to: checked(linkRequest, { to }).to }, maker);
}
