/** Putting the page on a home screen, and keeping the copy that `service-worker.js` opens without a connection. */
import { byId } from "../dom.js";
import { own, signedOut } from "./storage.js";

export function offerInstallation() {
  addEventListener("beforeinstallprompt", (offer) => {
    offer.preventDefault();
    Object.assign(byId("install"), { hidden: false, onclick: () => offer.prompt().finally(() => (byId("install").hidden = true)) });
  });
  // Either fails without a connection, or in a private window. What there was before then stays.
  navigator.serviceWorker?.register("service-worker.js").catch(() => {});
  keepCopy();
}

/** All of it or nothing, so that a page never meets the scripts of another version. */
export async function keepCopy() {
  const files = [...document.querySelectorAll("link[href], script[src], img")].map((each) => each.href ?? each.src);
  const page = new Request(location.pathname, { headers: { "X-Earmark-Account": document.body.dataset.account }, signal: signedOut.signal });
  const copied = [page, ...new Set(files.filter((url) => new URL(url).pathname.startsWith("/static/")))];
  if (!signedOut.signal.aborted) await caches.open(own("listening")).then((cache) => cache.addAll(copied)).catch(() => {});
}
