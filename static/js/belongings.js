/** What pages keep for a person in the browser's caches and databases. None of it is left for whoever signs in next. */
import { byId } from "./dom.js";

const PREFIX = "earmark:";
/** How the name of every such cache and database begins. */
export const MINE = `${PREFIX}${document.body.dataset.account}:`;

export function guardBelongings() {
  if (!isSecureContext) return; // no page keeps any there
  // Someone's session can end without their signing out. What they have not sent yet waits for their return.
  deleteCaches((name) => !name.startsWith(MINE));
  byId("sign-out").addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await clear().catch(() => true)) event.target.submit();
  });
}

/** @returns {Promise<boolean>} false if they would rather stay */
async function clear() {
  const names = (await indexedDB.databases()).map(({ name }) => name).filter((name) => name.startsWith(MINE));
  const question = "Some of what this device heard has not been sent yet. Signing out deletes it. Sign out all the same?";
  if ((await Promise.all(names.map(holdsAnything))).includes(true) && !confirm(question)) return false;
  await deleteCaches(() => true);
  // A frozen tab can hold a deletion up, which then happens once that tab lets go.
  const deleted = (name) => new Promise((done) => Object.assign(indexedDB.deleteDatabase(name), { onsuccess: done, onerror: done, onblocked: done }));
  await Promise.all(names.map(deleted));
  return true;
}

/** @param {(name: string) => boolean} isDue */
async function deleteCaches(isDue) {
  for (const name of await caches.keys()) if (name.startsWith(PREFIX) && isDue(name)) await caches.delete(name);
}

/** @param {string} name */
async function holdsAnything(name) {
  const database = await outcome(indexedDB.open(name));
  const counted = [...database.objectStoreNames].map((store) => outcome(database.transaction(store).objectStore(store).count()));
  database.close();
  return (await Promise.all(counted)).some(Boolean);
}

/** @param {IDBRequest} request */
export const outcome = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));
