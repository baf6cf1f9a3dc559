/**
 * Keeps the parts of a page that are marked `data-live` up to date, by fetching the page again and swapping those
 * that changed. So the templates are the only place where pages are drawn.
 */
import { request } from "./api.js";
import { applyStyles, sleep } from "./dom.js";

const BUSY_MS = 600;
const IDLE_MS = 4000;
const SPARING_MS = 120_000;

/** Each part as the server last sent it. */
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let timer = 0;
let latest = 0;

export async function refresh() {
  const turn = ++latest;
  const html = await request("GET", location.href).then((response) => response.text()).catch(() => "");
  // Replacing a button between press and release would swallow the click.
  while (document.querySelector("[data-live] :is(a, button):active")) await sleep(100);
  if (turn !== latest) return;
  const focused = document.activeElement;
  for (const part of new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-live]")) {
    if (sent.get(part.id) === part.outerHTML) continue;
    sent.set(part.id, part.outerHTML);
    document.getElementById(part.id)?.replaceWith(part);
    applyStyles(part);
  }
  if (focused?.id && !focused.isConnected) restore(focused);
  keepLive();
}

/** Poll, unless the page's live parts are forms, which change only when they are sent. */
export function keepLive() {
  clearTimeout(timer);
  if (!document.querySelector('[data-live=""]')) return;
  const ms = document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS;
  timer = setTimeout(() => (document.hidden ? keepLive() : refresh()), sparing(ms));
}

/** The time between polls: far longer on a page that a phone shows for hours, since each wakes its radio. @param {number} ms */
export function sparing(ms) {
  return document.querySelector("[data-spares-battery]") ? SPARING_MS : ms;
}

/** Give the focus back, with anything typed since the last change was sent. @param {HTMLInputElement} old */
function restore(old) {
  const fresh = /** @type {HTMLInputElement} */ (document.getElementById(old.id));
  if (fresh && old.type === "text" && old.value !== old.defaultValue) fresh.value = old.value;
  fresh?.focus();
}
