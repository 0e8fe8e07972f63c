// A notice as an email.
import { html } from "hono/html";
import { clipped, oneLine } from "../base/text.ts";
import type { Message } from "./channel.ts";
import { callToAction, payloadRows, timeInWords } from "./wording.ts";

export interface Email {
  subject: string;
  text: string;
  html: string;
}

/** Mail programs turn what looks like an address into a link. A word joiner, which is not seen, stops them. */
const inert = (text: string): string =>
  text.replace(/:(?=\/\/)|(?<=[\p{L}\p{M}\p{N}])\.(?=\p{L}{2})/gu, "$&\u2060");

export function emailOf({ request, reminder, link }: Message): Email {
  const { kind, graph, deadline, need } = request;
  const title = clipped(oneLine(request.title), 500);
  const { rows, leftOut } = payloadRows(request, { rows: 40, length: 600 });
  const action = kind === "ask" ? "Answer" : "Review and decide";
  const notes = [
    deadline && `Please answer by ${timeInWords(deadline)}.`,
    need > 1 && `${need} people must approve.`,
    leftOut,
  ].filter(Boolean);
  const footer = link
    ? `Asked by ${graph}. The link is yours alone, so do not forward this. Opening it decides nothing.`
    : `Asked by ${graph}.`;
  // Every line of a user's text is quoted, so none of it can pass for a line of ours.
  const quoted = (text: string): string => inert(text).replace(/^/gm, "> ");
  const paragraphs = [
    `${callToAction(request)}:`,
    quoted(title),
    link && `${action}:\n${link}`,
    rows.map(([path, value]) => quoted(path ? `${path}: ${value}` : value)).join("\n"),
    notes.join("\n"),
    footer,
  ];
  const page = html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><meta name="format-detection" content="telephone=no,email=no,url=no"></head>
<body style="margin:0;padding:16px;background:#f4f5f7;color:#16181d;font:16px/1.5 system-ui,sans-serif">
<div style="max-width:560px;margin:0 auto;padding:24px;background:#fff;border:1px solid #d9dce2;border-radius:12px">
<p style="margin:0 0 8px;color:#565c69;font-size:14px;font-weight:600">${reminder && "Reminder: "}${callToAction(request)}</p>
<h1 style="margin:0 0 16px;font-size:22px;line-height:1.3;overflow-wrap:anywhere">${inert(title)}</h1>
${link && html`<p style="margin:0 0 20px"><a href="${link}" style="display:inline-block;padding:12px 20px;background:#116b3c;color:#fff;font-weight:600;text-decoration:none;border-radius:8px">${action}</a></p>`}
${rows.map(([path, value]) => html`<div style="padding:6px 0;border-top:1px solid #d9dce2;overflow-wrap:anywhere"><div style="color:#565c69;font-size:14px">${inert(path)}</div><div style="white-space:pre-wrap">${inert(value)}</div></div>`)}
${notes.map((note) => html`<p style="margin:12px 0 0">${note}</p>`)}
<p style="margin:20px 0 0;color:#565c69;font-size:14px">${footer}</p>
</div></body></html>`;
  return {
    subject: clipped(
      `${reminder ? "Reminder: " : ""}${title.trim() || callToAction(request)}`,
      150,
    ),
    text: paragraphs.filter(Boolean).join("\n\n"),
    html: String(page),
  };
}
