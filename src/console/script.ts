import { hasEnded, statuses } from "../core/status.ts";

/**
 * The console's only script. It fetches the page again and swaps its live parts, so all markup comes
 * from the server.
 */
export const script = `
const main = document.querySelector("main");
const stale = document.getElementById("stale");
const POLL_MS = 10000, PAUSE_MS = 300;
let source, busy, behind;

const parts = (page) => [...page.querySelectorAll("[data-live]")];
const texts = new Map(parts(document).map((part) => [part.id, part.innerHTML]));
const controls = (part) => [...part.querySelectorAll("a, button, input, summary, [tabindex]")];
const isTouched = (part) => part.contains(getSelection().anchorNode) && !getSelection().isCollapsed;

function showCurrent() {
  const pane = document.querySelector(".canvas");
  const node = [".chosen", ".now:not(.forked)", ".terminal"].map((look) => pane?.querySelector(look)).find(Boolean);
  if (!node) return;
  const [outer, inner] = [pane, node].map((one) => one.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 2;
  if (inner.left < outer.left || inner.right > outer.right) pane.scrollLeft += inner.left + inner.width / 2 - outer.left - outer.width / 2;
}

function swap(part, fresh) {
  if (!part || texts.get(part.id) === fresh.innerHTML || isTouched(part)) return;
  texts.set(part.id, fresh.innerHTML);
  const focused = part.contains(document.activeElement) && document.activeElement;
  part.replaceChildren(...fresh.childNodes);
  if (part.matches(".canvas:not(:hover, :focus):has(.now)")) showCurrent();
  if (focused) controls(part).find((one) => one.href === focused.href && one.textContent === focused.textContent)?.focus({ preventScroll: true });
}

async function refresh() {
  if (busy) return void (behind = true);
  busy = true;
  try {
    const reply = await fetch(location.href);
    stale.hidden = reply.ok;
    if (reply.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      for (const fresh of parts(page)) swap(document.getElementById(fresh.id), fresh);
      if (!page.querySelector("[data-poll]")) delete main.dataset.poll;
    }
  } catch {
    stale.hidden = false;
  }
  setTimeout(() => {
    busy = false;
    if (behind) refresh();
    behind = false;
  }, PAUSE_MS);
}

function listen() {
  source?.close();
  if (document.hidden || !main.dataset.events) return;
  source = new EventSource(main.dataset.events);
  source.addEventListener("step", refresh);
  source.addEventListener("status", refresh);
  source.addEventListener("end", ({ data }) => {
    source.close();
    const { status } = JSON.parse(data);
    if (status === "deleted") return location.reload();
    stale.hidden = ${JSON.stringify(statuses.filter(hasEnded))}.includes(status);
    if (!stale.hidden) addEventListener("pointermove", listen, { once: true });
  });
  source.addEventListener("error", refresh);
}

document.addEventListener("visibilitychange", listen);
document.addEventListener("change", ({ target }) => target.name === "zoom" && showCurrent());
setInterval(() => "poll" in main.dataset && !document.hidden && refresh(), POLL_MS);
listen();
showCurrent();
`;
