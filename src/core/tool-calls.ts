// The calls that an agent's model makes. The model chooses how many there are and what their
// arguments hold, so a rule approves only a few, and a fault in one fails that call alone.

import { type Json, sizeOf } from "../graph/json.ts";
import { limits } from "../limits.ts";
import { type Flow, isTop, labelOf, nameOf } from "./flow.ts";
import type { ApprovalVisit, Visit } from "./visit.ts";

export interface ApprovedCall {
  /** A long payload is left out. */
  payload?: Json;
  /** The people who said yes. A rule's yes has none. */
  by: string[];
  /** The exit that the tool left by, once it has. */
  exit?: string;
}

export interface ToolApprovals {
  /** By the id of the visit to the tool's node. */
  calls: Record<number, ApprovedCall>;
  /** The ids of the calls in which a rule said yes. */
  byRule: number[];
}

const isAtTool = (flow: Flow): boolean => flow.live.graph.tools().has(nameOf(flow));

/** The flow that is at the innermost tool around `flow`, if there is one. */
export function callerOf(flow: Flow): Flow | undefined {
  let above = flow.live.parent;
  while (above && !isAtTool(above)) above = above.live.parent;
  return above;
}

/** The flow of the outermost agent around a call. An agent that is another's tool shares its count. */
function agentOf(caller: Flow): Flow {
  const outer = callerOf(caller);
  if (outer) return agentOf(outer);
  let top = caller;
  while (!isTop(top)) top = top.live.parent as Flow;
  return top;
}

const toolOf = (caller: Flow, agent: Flow): string =>
  labelOf(caller).slice(agent.live.prefix.length);

const callId = (caller: Flow): number => (caller.visit as Visit).id;

function approvalsOf(caller: Flow): ToolApprovals | undefined {
  const agent = agentOf(caller);
  return agent.approvals?.[toolOf(caller, agent)];
}

/** Whether a rule has approved `most` other calls of the tool that `flow` is in, in this visit of its agent. */
export function hasUsedRule(flow: Flow, most: number): boolean {
  const caller = callerOf(flow);
  const byRule = (caller && approvalsOf(caller)?.byRule) ?? [];
  return byRule.length >= most && !byRule.includes(callId(caller as Flow));
}

/** The other calls of the tool that `flow` is in which have been approved, oldest first. */
export function otherCalls(flow: Flow): ApprovedCall[] {
  const caller = callerOf(flow);
  const calls = Object.entries((caller && approvalsOf(caller)?.calls) ?? {});
  return calls.flatMap(([id, call]) => (Number(id) === callId(caller as Flow) ? [] : call));
}

/** Notes a yes inside a tool, or the end of a call that had one. */
export function noteToolStep(flow: Flow, exit: string): void {
  const visit = flow.visit as Visit;
  if (visit.kind === "approval" && exit === "approved") noteYes(flow, visit);
  const call = visit.kind === "fork" && isAtTool(flow) && approvalsOf(flow)?.calls[visit.id];
  if (call) call.exit = exit;
}

function noteYes(flow: Flow, { shown, payload, people, yes }: ApprovalVisit): void {
  const caller = callerOf(flow);
  if (!caller) return;
  const [agent, id] = [agentOf(caller), callId(caller)];
  agent.approvals ??= {};
  const approvals = approvalsOf(caller) ?? { calls: {}, byRule: [] };
  agent.approvals[toolOf(caller, agent)] = approvals;
  const isShort = sizeOf(shown ?? payload) <= limits.listedPayloadBytes;
  approvals.calls[id] = { payload: isShort ? (shown ?? payload) : undefined, by: yes };
  if (people.length === 0 && !approvals.byRule.includes(id)) approvals.byRule.push(id);
}
