/** A tier's part of the Guidelines page, in a dialog over the page in hand. */
import { request } from "../api.js";
import { applyStyles, byId, element } from "../dom.js";
import { playExamplesIn, stopExample } from "./examples.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("at-hand"));
const guide = dialog.querySelector(".guide");
let latest = 0;

playExamplesIn(dialog);
dialog.addEventListener("close", stopExample);
dialog.addEventListener("keydown", (event) => {
  if (event.key.toUpperCase() !== "G" || event.ctrlKey || event.metaKey) return;
  event.preventDefault(); // or the page would take the key, and open it again
  if (!event.repeat) dialog.close();
});

/** @param {{id: number}} tier */
export async function showGuidelines(tier) {
  const turn = ++latest;
  guide.replaceChildren(element("p", { className: "muted working" }, "Fetching them"));
  dialog.showModal();
  const parts = await partsOf(tier).catch(({ message }) => [element("p", { className: "note error", role: "alert" }, message)]);
  if (turn !== latest) return;
  guide.replaceChildren(...parts);
  applyStyles(guide);
}

async function partsOf(tier) {
  const response = await request("GET", `${dialog.dataset.from}?tier=${tier.id}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const parts = [...page.querySelectorAll("#guide > section")];
  if (!parts.length) throw new Error("You are signed out. Sign in again in another tab.");
  for (const part of parts) delete part.dataset.live;
  return parts.filter((part) => part.querySelector(".words, .examples"));
}
