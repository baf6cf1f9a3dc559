/**
 * The recording's lanes, kept in step with the server, and this tab's edits to them.
 *
 * An annotation never changes: an edit removes some and adds others, so its undo is the same edit the other way round.
 * The server refuses an edit to what someone else has changed, and the lanes then show theirs.
 *
 * @typedef {object} Edit
 * @property {import("./lane.js").Item[]} add
 * @property {import("./lane.js").Item[]} remove
 * @property {import("./lane.js").Span[]} complete
 * @property {import("./lane.js").Span[]} incomplete
 * @property {boolean} [if_unlabelled]
 * @typedef {{lane: Lane, edits: Edit[], said: string, sent: string[]}} Step
 */
import { call, inProject, newId } from "../api.js";
import { clock } from "../clock.js";
import { undone } from "../dom.js";
import { outbox } from "../outbox.js";
import { retrainOnLeaving } from "../rounds.js";
import { Lane, spanOf } from "./lane.js";

const POLL_MS = 2000;
const AFTER_SAVE_MS = 100;

/** @param {Edit} edit @returns {Edit} */
const reversed = ({ add, remove, complete, incomplete }) => ({ add: remove, remove: add, complete: incomplete, incomplete: complete });
const NOTHING = { add: [], remove: [], complete: [], incomplete: [] };

export class Store extends EventTarget {
  /** @type {Lane[]} */
  lanes = [];
  /** Why the lanes may be out of date, if they may. */
  trouble = "";
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];
  /** @type {Step[]} */
  #refused = [];
  #edits = 0;
  #timer = 0;
  #asking = false;

  /**
   * @param {{id: number, name: string}} recording
   * @param {object[]} first the lanes, as far as they are in view
   * @param {number} [blind] the only tier to fetch, without its suggestions
   */
  constructor(recording, first, user, blind) {
    super();
    this.recording = recording;
    this.blind = blind;
    this.#take(first);
    this.#replay(user);
    outbox.addEventListener("emptied", () => this.#afterSaving());
    outbox.addEventListener("retry", () => this.#afterRetry());
    addEventListener("visibilitychange", () => this.sync());
    retrainOnLeaving(() => this.#edits);
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  /** @param {Lane} lane @param {Partial<Edit>} changes @param {string} said @param {boolean} [goesOn] with the last step */
  edit(lane, changes, said, goesOn = false) {
    const edit = { ...NOTHING, ...changes };
    if (!(goesOn && this.canUndo)) this.#done.push({ lane, edits: [], said, sent: [] });
    this.#undone = [];
    this.#done.at(-1).edits.push(edit);
    this.#send(this.#done.at(-1), edit);
  }

  undo() {
    const step = this.#done.pop();
    const edits = step.edits.map(reversed).reverse();
    this.#undone.push(step);
    for (const edit of edits) this.#send({ ...step, said: undone(step.said, "Undo") }, edit);
    return { ...step, edits };
  }

  redo() {
    const step = this.#undone.pop();
    this.#done.push(step);
    for (const edit of step.edits) this.#send(step, edit);
    return step;
  }

  /** Fetch the lanes that have changed, now and from now on. */
  async sync() {
    clearTimeout(this.#timer);
    if (this.#asking) return;
    const edits = this.#edits;
    if (!document.hidden && !this.#isSaving) {
      this.#asking = true;
      const known = this.lanes.map(({ version }) => version).filter(Boolean);
      try {
        const lanes = await call("GET", inProject(`recordings/${this.recording.id}/lanes/`, { known, ...(this.blind && { blind: this.blind }) }));
        this.#setTrouble("");
        // An answer that left before an edit arrived would take that edit off the screen.
        if (edits === this.#edits && !this.#isSaving) this.#take(lanes);
      } catch (error) {
        this.#setTrouble(error.status === 404 ? "This recording has been removed." : error.message);
      }
      this.#asking = false;
    }
    this.#syncIn(edits === this.#edits ? POLL_MS : AFTER_SAVE_MS);
  }

  get #isSaving() {
    return outbox.waiting.some(({ url }) => url === inProject("edits/"));
  }

  #syncIn(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sync(), ms);
  }

  #afterSaving() {
    // What was refused did not happen, so it cannot be undone.
    const refused = new Set(outbox.refused.map(({ id }) => id));
    const happened = (step) => !step.sent.some((id) => refused.has(id));
    this.#refused = [...this.#refused, ...this.#done].filter((step) => !happened(step));
    [this.#done, this.#undone] = [this.#done.filter(happened), this.#undone.filter(happened)];
    this.#syncIn(AFTER_SAVE_MS);
  }

  /** What is saved beside someone else's change can be undone, but what that change replaced does not come back. */
  #afterRetry() {
    for (const step of this.#refused.splice(0)) {
      const edits = step.edits.filter(({ add }) => add.length).map(({ add }) => ({ ...NOTHING, add }));
      if (edits.length) this.#done.push({ ...step, edits });
    }
  }

  /** Show what an earlier page, or another tab, has yet to save here. Nobody should do it again. */
  #replay(user) {
    for (const { url, body } of outbox.waiting) {
      if (url !== inProject("edits/")) continue;
      for (const lane of this.lanes) {
        const own = (records) => records.filter(({ recording, tier }) => recording === this.recording.id && tier === lane.tier.id);
        const add = own(body.add).map((record) => lane.itemOf(record, user));
        lane.apply({ add, remove: body.remove.map((id) => ({ id })), complete: own(body.complete), incomplete: own(body.incomplete) });
      }
    }
  }

  /** @param {Step} step @param {Edit} edit */
  #send({ lane, said, sent }, edit) {
    const [id, recording] = [newId(), this.recording.id];
    const stretches = (spans) => spans.map((span) => ({ ...spanOf(span), recording, tier: lane.tier.id }));
    const body = {
      id,
      add: edit.add.map((annotation) => ({ ...lane.record(annotation), recording })),
      remove: edit.remove.map((annotation) => annotation.id),
      complete: stretches(edit.complete),
      incomplete: stretches(edit.incomplete),
      if_unlabelled: edit.if_unlabelled,
    };
    const { start_ms } = edit.add[0] ?? edit.remove[0] ?? edit.complete[0] ?? edit.incomplete[0];
    this.#edits += 1;
    sent.push(id);
    outbox.add({ id, method: "POST", url: inProject("edits/"), body, about: `${said} in ${this.recording.name} at ${clock(start_ms)}` });
    lane.apply(edit);
    this.dispatchEvent(new Event("change"));
  }

  #take(fresh) {
    const before = JSON.stringify(this.lanes.map(({ tier }) => tier));
    this.lanes = fresh.map(({ tier, version, contents }) => {
      const lane = this.lanes.find((lane) => lane.tier.id === tier.id) ?? new Lane(this.recording.apart);
      lane.describe(tier);
      if (contents) lane.load(contents);
      return Object.assign(lane, { version });
    });
    if (fresh.some(({ contents }) => contents) || before !== JSON.stringify(fresh.map(({ tier }) => tier))) this.dispatchEvent(new Event("change"));
  }

  #setTrouble(trouble) {
    if (trouble === this.trouble) return;
    this.trouble = trouble;
    this.dispatchEvent(new Event("trouble"));
  }
}
