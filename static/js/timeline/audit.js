/** The timeline in an audit: one stretch to be labelled completely, and the way on to the next. */
import { call, inProject } from "../api.js";
import { byId, sleep } from "../dom.js";
import { outbox } from "../outbox.js";

const WAIT_MS = 30;

export class Audit extends EventTarget {
  #isLeaving = false;

  /** @param {import("./main.js").Page} page @param {import("./lane.js").Span & {id: number, tier: number}} stretch */
  constructor(page, stretch) {
    super();
    Object.assign(this, { page, stretch });
    // The Back button can bring the page back just as it was left.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  /** @returns {import("../commands.js").Command[]} */
  get commands() {
    const when = () => !this.#isLeaving;
    return [
      { heading: "Audit", keys: ["C"], bar: "auditing", button: "Done, next stretch", help: "Say that everything in the stretch is marked, and go to the next", when, run: () => this.#leave("done") },
      { keys: ["S"], bar: "auditing", button: "Skip", help: "Leave this stretch out of the audit, and go to the next", when, run: () => this.#leave("skip") },
      { keys: ["R"], bar: "auditing", button: "Play all", help: "Select and play the whole stretch", run: () => this.#play() },
    ];
  }

  #play() {
    const { page, stretch } = this;
    page.selection.stretch(stretch.end_ms, stretch.start_ms);
    if (stretch.start_ms < page.view.start || stretch.end_ms > page.view.end) page.view.fit(stretch);
    page.playSelection();
  }

  /** @param {"done" | "skip"} how */
  async #leave(how) {
    this.#show(true);
    try {
      if (how === "done") await this.#saved();
      await call("POST", inProject(`stretches/${this.stretch.id}/${how}/`));
      const next = await call("POST", inProject("stretches/"), { tier: this.stretch.tier });
      location.assign(next ? `${next.page}&${new URLSearchParams(this.page.settings.query)}` : byId("results").href);
    } catch (error) {
      this.#show(false, `${error.status === 404 ? "This recording has been removed." : error.message} Nothing is lost by trying again.`);
    }
  }

  /** Without its labels, a complete stretch would teach that its events are background, and count none. */
  async #saved() {
    outbox.send();
    while (outbox.waiting.length && !outbox.trouble) await sleep(WAIT_MS);
    if (outbox.waiting.length || outbox.refused.length) throw new Error("The stretch is not done, because some changes are not saved yet.");
  }

  #show(isLeaving, trouble = "") {
    this.#isLeaving = isLeaving;
    Object.assign(byId("audit-trouble"), { textContent: trouble, hidden: !trouble });
    this.dispatchEvent(new Event("change"));
  }
}
