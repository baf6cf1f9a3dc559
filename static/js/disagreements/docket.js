/**
 * One page of disagreements, and what the reviewer has decided of them. A decision is an edit, and undo is its reverse.
 *
 * @typedef {{people: string[], annotations: Record<string, any>[], is_decision: boolean}} Answer
 * @typedef {object} Case as the API gives it
 * @property {"tie" | "split" | "apart"} kind
 * @property {string} unit of its tier, or empty for a segment
 * @property {Answer[]} answers
 * @property {Record<string, any>[]} decisions earlier ones, which differ
 * @property {Record<string, any>[]} [decided] the annotations that were made here
 */
import { call, inProject, newId } from "../api.js";
import { outbox } from "../outbox.js";

const PAGE = 20;

export class Docket extends EventTarget {
  /** @type {Case[]} */
  cases = [];
  at = 0;
  offset = 0;
  /** Of all pages, when this one was loaded. */
  count = 0;
  /** @type {{at: number, before: Record<string, any>[] | undefined, add: Record<string, any>[], remove: Record<string, any>[]}[]} */
  #done = [];
  #filter;

  /** @param {number | null} tier */
  constructor(tier) {
    super();
    this.#filter = tier ? { tier } : {};
  }

  get current() {
    return this.cases[this.at];
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get hasLater() {
    return this.offset + this.cases.length < this.count;
  }

  get isFinished() {
    return this.cases.every((each) => each.decided);
  }

  /** Decisions that are still on their way would be listed again, so this waits for them. */
  async load(offset = this.offset) {
    if (outbox.waiting.length) await new Promise((resolve) => outbox.addEventListener("emptied", resolve, { once: true }));
    const { count, results } = await call("GET", inProject("disagreements/", { ...this.#filter, offset, limit: PAGE }), undefined, { signal: null });
    if (offset && !results.length) return this.load(0);
    Object.assign(this, { cases: results, count, offset });
    this.#done = [];
    this.show(0);
  }

  /** What has been decided has left the list, which moves the next page forward. */
  later() {
    return this.load(this.offset + this.cases.filter((each) => !each.decided).length);
  }

  earlier() {
    return this.load(Math.max(0, this.offset - PAGE));
  }

  show(at) {
    this.at = Math.max(0, Math.min(this.cases.length - 1, at));
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Record<string, any>[]} said annotations, whose places and values are used */
  decide(said) {
    const { at, current } = this;
    const add = said.map(({ recording, tier, start_ms, end_ms, channel, label, rating, text, is_piece }) => ({
      id: newId(), how: "decided", recording, tier, start_ms, end_ms, channel, label, rating, text, is_piece,
    }));
    const remove = current.decided ?? current.decisions;
    this.#done.push({ at, before: current.decided, add, remove });
    current.decided = add;
    this.#send(add, remove, `A decision in ${current.name}`);
    const next = this.cases.findIndex((each, place) => place > at && !each.decided);
    this.show(next < 0 ? at : next);
  }

  undo() {
    const { at, before, add, remove } = this.#done.pop();
    this.cases[at].decided = before;
    this.#send(remove, add, `Undoing a decision in ${this.cases[at].name}`);
    this.show(at);
  }

  #send(add, remove, about) {
    const id = newId();
    outbox.add({ id, method: "POST", url: inProject("edits/"), body: { id, add, remove: remove.map((each) => each.id) }, about });
  }
}
