import { freshLink } from "../approvals.ts";
import { approvalsRequest, decisionOrAnswer, linkRequest } from "../requests.ts";
import { demandPerson } from "../tokens.ts";
import { route } from "./route.ts";

export const approvalRoutes = {
  "GET /approvals": route({
    summary: "List open approvals and questions, oldest first",
    scope: ["read", "approve"],
    query: approvalsRequest,
    run({ client, caller, query: { to = caller.person, ...query } }) {
      if (to !== undefined) demandPerson(caller, to);
      return client.approvals({ ...query, to });
    },
  }),
  "GET /approvals/:id": route({
    summary: "An approval or a question, open or decided",
    scope: ["read", "approve"],
    run: ({ client, caller, params }) => client.approval(params.id, caller.person),
  }),
  "POST /approvals/:id": route({
    summary: "Decide an approval, or answer a question",
    scope: "approve",
    body: decisionOrAnswer,
    run({ client, caller, params, body }) {
      demandPerson(caller, body.by);
      return client.decide(params.id, body);
    },
  }),
  "POST /approvals/:id/links": route({
    summary: "A fresh link for one of the people now asked",
    scope: "approve",
    body: linkRequest,
    statuses: [201],
    async run({ client, caller, env, params, body, base }) {
      demandPerson(caller, body.to);
      const bearer = { wait: params.id, to: body.to, via: "link" };
      return { url: await freshLink(client, env, base(), bearer, caller) };
    },
  }),
};
