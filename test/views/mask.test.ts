// A sensitive value in stored text, such as a receipt or an error of 0.1.0, as each kind of encoder would echo it.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { scrubOf } from "../../src/views/mask.ts";
import { forAll } from "../support/property.ts";

const scrub = (secret) =>
  scrubOf({ secrets: new Set([secret]), live: { graph: { fields: { names: [] } } } });

const json = (text) => JSON.stringify(text).slice(1, -1);
const unit = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const encoders = {
  none: (text) => text,
  json,
  php: (text) => json(text).replaceAll("/", "\\/"),
  ascii: (text) => json(text).replace(/[^ -~]|[+<&]/g, unit),
  component: encodeURIComponent,
  lower: (text) => encodeURIComponent(text).replace(/%../g, (byte) => byte.toLowerCase()),
  uri: encodeURI,
  form: (text) => String(new URLSearchParams({ a: text })).slice(2),
  html: (text) =>
    text.replace(/[&<>"'/=]|[^ -~]/gu, (character) => `&#${character.codePointAt(0)};`),
  named: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;"),
};
const encoder = fc.constantFrom(...Object.keys(encoders));
const piece = fc.constantFrom(...'a4Fn +/\\"%<&(!é語😀\ufffd\n', "%41", "\\n", "\\u0041");
/** Short enough for its end to be known. */
const secret = fc
  .array(piece, { maxLength: 6 })
  .map((pieces) => `Qz7k${pieces.join("")}Z`)
  .filter((value) => encodeURIComponent(value).length < 48);

/** A server that escapes HTML does so last. */
const inner = fc.constantFrom(...Object.keys(encoders).slice(0, -2));

test("a value is masked through any two encoders, and a text without it stays as it was", () =>
  forAll(500, [secret, inner, encoder], (value, first, second) => {
    const encoded = (text) => encoders[second](encoders[first](text));
    const around = encoded(' "é/1" ');
    const text = around + encoded(value) + around;
    expect([`${around}[masked]${around}`.repeat(2), "[masked]"]).toContain(
      scrub(value)(text + text),
    );
    expect(scrub("Other")(text)).toBe(text);
  }));

test("so is its start, wherever an escaped copy is cut", () =>
  forAll(500, [secret, inner, fc.nat()], (value, name, length) => {
    const copy = encoders[name](value);
    const cut = copy.slice(0, 4 + (length % (copy.length - 4)));
    expect(scrub(value)(`It was ${cut}…`)).toMatch(/^(It was \[masked\]…|\[masked\])$/);
  }));

test.for([
  ["4242 4242", "LIKE %4242%204242%", "LIKE %[masked]%"],
  ['nope"word9', String.raw`CORP\nope\"word9`, "CORP\\[masked]"],
  [
    "Église, Saint-Étienne, Loire, France",
    "At %C3%89glise%2C%20Saint-%C3%89tienne%2C%20Loire%2C...",
    "At [masked]",
  ],
  ["山田太郎", String.raw`No \u5c71\u7530\u592a\u90ce.`, "[masked]"],
  ["Anna", "No %41%6e%6e%61 or &#x41;nna.", "[masked]"],
  ["ann@example.com", `No ann%${"25".repeat(6)}40example.com.`, "[masked]"],
  ["Ann & Bob", `No Ann &${"amp;".repeat(6)} Bob.`, "[masked]"],
  ["Sam O'Example", "Sam O&apos;Example", "[masked]"],
  ["12-34", "Pay 12.34?", "Pay 12.34?"],
])("with the value %s, %s is shown as %s", ([value, text, shown]) => {
  expect(scrub(value)(text)).toBe(shown);
});
