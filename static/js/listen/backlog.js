/** Windows on their way to the server. Each is stored first, and tried until it is answered, by this page or the next. */
import { newId } from "../api.js";
import { sleep } from "../dom.js";
import { changed } from "./changes.js";
import { base64 } from "./features.js";
import { history } from "./history.js";
import { server } from "./server.js";
import { inStore, own, signedOut } from "./storage.js";

/** 41 MB. Past it, the oldest go. */
export const MOST_WAITING = 2000;
/** A batch after each pause stays under the server's 600 windows a minute, and leaves room for those of the present. */
const BATCH = 24;
const PAUSE_MS = 3000;

class Backlog {
  waiting = 0;
  /** Since the page was opened: too many, too old, refused, or with no room to wait in. */
  dropped = 0;
  /** The ids of windows on their first try, which do not count as waiting. */
  #fresh = new Set();

  /** @param {import("./microphone.js").Heard} heard @returns {Promise<any>} the server's answer, or null */
  async send(heard) {
    const window = { ...heard, id: newId() };
    this.#fresh.add(window.id);
    const isStored = await inStore("windows", (store) => store.put(window)).catch(() => false);
    const answer = await this.#inTurn(() => this.#deliver([window]));
    this.#fresh.delete(window.id);
    if (!answer && !isStored) this.dropped += 1;
    await this.#tidy().catch(() => {});
    return answer;
  }

  async keepSending() {
    while (!signedOut.signal.aborted) {
      await this.#inTurn(() => this.#sendOldest()).catch(() => {}); // without storage, nothing waits
      await sleep(PAUSE_MS);
    }
  }

  /** Discard all that waits, and call `then` while no window is under way. @param {() => Promise<any>} then */
  discard(then) {
    return this.#inTurn(async () => {
      await inStore("windows", (store) => store.clear()).catch(() => {});
      this.waiting = this.dropped = 0;
      await then();
    }, "exclusive");
  }

  #inTurn(act, mode = "shared") {
    return navigator.locks.request(own("windows"), { mode }, act);
  }

  async #sendOldest() {
    await this.#tidy();
    if (!this.waiting) return;
    const oldest = await inStore("windows", (store) => store.getAll(null, BATCH));
    await this.#deliver(oldest.filter(({ id }) => !this.#fresh.has(id)));
    await this.#tidy();
  }

  async #deliver(windows) {
    // An age, not a time, so that it does not matter whether this device's clock is right.
    const sent = windows.map(({ id, ended, features }) => ({ id, age_ms: Math.max(0, Date.now() - ended), features: base64(features) }));
    let answer = null;
    try {
      answer = await server.ask("POST", "windows/", { windows: sent });
    } catch (error) {
      if (error.status !== 400) return null;
      this.dropped += windows.length;
    }
    for (const verdict of answer?.windows ?? []) history.note(verdict, windows.find(({ id }) => id === verdict.id).ended);
    await inStore("windows", (store) => windows.forEach(({ ended, id }) => store.delete([ended, id]))).catch(() => {});
    return answer;
  }

  async #tidy() {
    const keys = await inStore("windows", (store) => store.getAllKeys());
    const earliest = Date.now() - server.status.kept_hours * 3_600_000;
    const due = keys.findLastIndex(([ended], index) => ended < earliest || index < keys.length - MOST_WAITING) + 1;
    if (due) await inStore("windows", (store) => store.delete(IDBKeyRange.upperBound(keys[due - 1])));
    const waiting = keys.slice(due).filter(([, id]) => !this.#fresh.has(id));
    this.dropped += due;
    this.waiting = waiting.length;
    history.waiting = waiting.map(([ended]) => ended);
    changed();
  }
}

export const backlog = new Backlog();
