/** How far the assignment is that the label page serves. */
import { call, inProject } from "../api.js";
import { byId, count } from "../dom.js";
import { outbox } from "../outbox.js";

/** Counting reads all the assignment's labels, so the pause after a count is many times what it took. */
const PAUSE_FACTOR = 100;
const LEAST_PAUSE_MS = 2000;

export class Assignment extends EventTarget {
  /** @type {{id: number, status: string, segments: number, done: number, skipped: number}} */
  tally;
  #session;
  /** What it counts: "segment", or its tiers' unit. */
  #item;
  #isStale = false;
  #isCounting = false;
  /** Runs during a pause. */
  #timer = 0;

  /** @param {Assignment["tally"]} tally @param {import("./session.js").Session} session @param {string} item */
  constructor(tally, session, item) {
    super();
    this.#item = item;
    this.#show(tally);
    this.#session = session;
    outbox.addEventListener("emptied", () => this.#refresh());
    session.feed.addEventListener("change", () => session.card || this.#refresh());
  }

  /** What the page says when there is nothing to label, unless the queue's own reasons hold. */
  get ending() {
    const { status, segments, done, skipped } = this.tally;
    if (status === "done") return { title: "This assignment is done", text: `Every ${this.#item} in it has a label.`, offer: "to-next" };
    if (done + skipped < segments) return null;
    return { title: `Only skipped ${this.#item}s are left`, text: "The queue hands them to other people, unless you bring them back.", offer: "unskip to-next" };
  }

  async #refresh() {
    // A person who has nothing to label is waiting for the count.
    this.#isStale = this.#isCounting || Boolean(this.#timer && this.#session.card);
    if (this.#isStale) return;
    clearTimeout(this.#timer);
    this.#isCounting = true;
    const began = performance.now();
    this.#show(await call("GET", inProject(`assignments/${this.tally.id}/`)).catch(() => this.tally));
    this.#isCounting = false;
    const pause = this.#session.card ? Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - began)) : 0;
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (this.#isStale) this.#refresh();
    }, pause);
    this.dispatchEvent(new Event("change"));
  }

  #show(tally) {
    this.tally = tally;
    byId("tally").textContent = `${tally.done.toLocaleString("en")} of ${count(tally.segments, this.#item)} done.`;
  }
}
