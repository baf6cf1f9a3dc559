/** What waits on this device, in a database for each person and project. `belongings.js` deletes it at sign-out. */
import { inProject } from "../api.js";
import { MINE, outcome } from "../belongings.js";

/** A name of this person's in this project, for a database, a cache or a lock. @param {string} what */
export const own = (what) => `${MINE}${inProject(what)}`;

/** Aborted when they sign out, in this tab or another. */
export const signedOut = new AbortController();

/** @type {Promise<IDBDatabase> | null} */
let opened = null;

async function open() {
  const request = indexedDB.open(own("listening"), 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("windows", { keyPath: ["ended", "id"] });
    request.result.createObjectStore("audio", { keyPath: ["name", "index"] });
  };
  const database = await outcome(request);
  database.onclose = () => (opened = null); // as phones do to a page that sleeps
  database.onversionchange = () => {
    database.close();
    signedOut.abort();
  };
  return database;
}

/**
 * One transaction. @template T
 * @param {"windows" | "audio"} name
 * @param {(store: IDBObjectStore) => IDBRequest<T> | void} act
 * @returns {Promise<T>} the result of the request that `act` returns, once all is committed
 */
export async function inStore(name, act) {
  const transaction = (await (opened ??= open())).transaction(name, "readwrite");
  const request = act(transaction.objectStore(name));
  await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: () => reject(transaction.error) }));
  return request?.result;
}
