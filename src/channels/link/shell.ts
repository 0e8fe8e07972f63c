// What is around a page's body, and the headers that allow its one style and its one script.
import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { visible } from "../../base/text.ts";
import type { Html } from "./markup.ts";

interface Inline {
  style: string;
  script?: string;
}

const sourceOf = (inline: string): string =>
  `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;

export const headersOf = ({ style, script }: Inline): Record<string, string> => ({
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "content-security-policy": `default-src 'none'; style-src ${sourceOf(style)}; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'${script ? `; script-src ${sourceOf(script)}; connect-src 'self'` : ""}`,
});

export const shell = ({ style, script }: Inline, title: string, body: Html): Html =>
  html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${visible(title)}</title>
<style>${raw(style)}</style>
</head>
<body>${body}${script && html`<script>${raw(script)}</script>`}</body>
</html>`;
