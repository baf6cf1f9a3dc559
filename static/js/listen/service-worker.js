/**
 * Opens the Listen page without a connection. Its scope is that page alone. It stores nothing itself: `install.js` keeps a
 * copy under the person's name, and `belongings.js` deletes it when they sign out.
 */

/** On a connection that is there in name only, a request can hang for minutes. */
const PATIENCE_MS = 5000;

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const { mode, url, method } = event.request;
  if (method === "GET" && (mode === "navigate" || new URL(url).pathname.startsWith("/static/"))) event.respondWith(answer(event.request));
});

/** @param {Request} request */
async function answer(request) {
  const copy = await caches.match(request, { ignoreSearch: true, ignoreVary: true });
  if (!copy) return fetch(request);
  const response = await Promise.race([fetch(request).catch(() => null), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  if (!response || response.status >= 500) return copy;
  // They were signed out, or are no longer in the project.
  if (request.mode === "navigate" && !response.ok) await forget(request);
  return response;
}

/** @param {Request} page */
async function forget(page) {
  for (const name of await caches.keys()) await (await caches.open(name)).delete(page, { ignoreSearch: true, ignoreVary: true });
}
