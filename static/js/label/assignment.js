/** How far the assignment is that the label page serves. Counting reads all its labels, so it is asked for seldom. */
import { call, inProject } from "../api.js";
import { byId, count } from "../dom.js";

const EVERY_MS = 10_000;

export class Assignment extends EventTarget {
  /** @type {{id: number, status: string, segments: number, done: number, skipped: number}} */
  tally;
  #asked = performance.now();
  #turn = 0;

  /** @param {Assignment["tally"]} tally @param {import("./session.js").Session} session */
  constructor(tally, session) {
    super();
    this.#show(tally);
    session.feed.addEventListener("change", () => {
      if (!session.card || performance.now() - this.#asked > EVERY_MS) this.#refresh();
    });
  }

  /** What the page says when there is nothing to label, unless the queue's own reasons hold. */
  get ending() {
    const { status, segments, done, skipped } = this.tally;
    if (status === "done") return { title: "This assignment is done", text: "Every segment in it has a label.", offer: "to-next" };
    if (done + skipped < segments) return null;
    return { title: "Only skipped segments are left", text: "The queue hands them to other people, unless you bring them back.", offer: "unskip to-next" };
  }

  async #refresh() {
    const turn = ++this.#turn;
    this.#asked = performance.now();
    const tally = await call("GET", inProject(`assignments/${this.tally.id}/`)).catch(() => null);
    if (!tally || turn !== this.#turn) return;
    this.#show(tally);
    this.dispatchEvent(new Event("change"));
  }

  #show(tally) {
    this.tally = tally;
    byId("tally").textContent = `${tally.done.toLocaleString("en")} of ${count(tally.segments, "segment")} done.`;
  }
}
