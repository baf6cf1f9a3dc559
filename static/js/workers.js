/** Keeps the notice that no worker is alive up to date, on pages that are open for hours too. */
import { request } from "./api.js";
import { byId, sleep } from "./dom.js";
import { sparing } from "./live.js";

const CALM_MS = 10_000;
const ALARMED_MS = 2000;

export async function watchWorkers() {
  const notice = byId("workers");
  while (notice) {
    await sleep(sparing(notice.children.length ? ALARMED_MS : CALM_MS));
    if (document.hidden) continue;
    // Someone who has been signed out is sent to the sign-in page, which is no notice.
    const asked = request("GET", notice.dataset.from, undefined, { redirect: "manual" });
    const html = await asked.then((response) => response.text()).catch(() => null);
    // A screen reader would read the same words out again.
    if (html !== null && html.trim() !== notice.innerHTML.trim()) notice.innerHTML = html;
  }
}
