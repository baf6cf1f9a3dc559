/**
 * Rating traces, drawn with the pointer or steered while the audio plays.
 *
 * A trace is saved as ratings at points: ten a second, and one a second while the value stands still. A new stroke
 * replaces its author's own points in the stretch that it covers, and nothing else.
 */
import { inWords, onScale, snapped, stepOf } from "../scale.js";
import { lengthOf } from "./lane.js";
import { clamp } from "./view.js";

const STEP_MS = 100;
/** Points further apart than this belong to different strokes. */
export const GAP_MS = 1000;
/** Steering is saved in pieces of this many points, so that a crash loses seconds. */
const SAVED_EVERY = 50;
const KEY_STEPS = 20;

export class Trace extends EventTarget {
  /** The lane that is being traced. @type {import("./lane.js").Lane | null} */
  lane = null;
  /** From 0 at the low end of the scale to 1. */
  share = 0.5;
  /** What is not saved yet, as shares by time. @type {Map<number, number>} */
  stroke = new Map();
  #last = null;
  #goesOn = false;

  /** @param {import("./main.js").Page} page */
  constructor({ store, selection, editor, transport, say }) {
    super();
    Object.assign(this, { store, selection, editor, say });
    selection.addEventListener("change", () => this.lane && this.lane !== selection.lane && this.#turnTo(null));
    transport.addEventListener("change", () => transport.isPlaying || this.finish());
    addEventListener("visibilitychange", () => this.finish());
  }

  toggle() {
    this.#turnTo(this.lane ? null : this.selection.lane);
  }

  #turnTo(lane) {
    this.finish();
    this.lane = lane;
    this.say(this.lane ? "Tracing: drag in the lane to draw, or play and steer with the pointer or ↑ and ↓." : "Stopped tracing");
    this.dispatchEvent(new Event("toggle"));
    this.#changed();
  }

  /** @param {number} share */
  steer(share) {
    this.share = clamp(share, 0, 1);
    this.#changed();
  }

  /** @param {1 | -1} direction */
  nudge(direction) {
    this.jump(this.share + stepOf(this.lane.tier, direction, 1 / KEY_STEPS));
  }

  jump(share) {
    this.steer(share);
    this.say(inWords(this.lane.tier, onScale(this.lane.tier, this.share)));
  }

  /** The playhead has come to `ms`. */
  follow(ms) {
    // After a seek or a loop, nothing was heard in between.
    if (this.#last && (ms < this.#last.ms - STEP_MS / 2 || ms > this.#last.ms + GAP_MS)) this.finish();
    this.reach(ms);
    if (this.stroke.size >= SAVED_EVERY) this.#save();
  }

  /** Draw a straight line from the last place to `ms` at the present value. */
  reach(ms) {
    const [from, to] = [this.#last ?? { ms, share: this.share }, { ms, share: this.share }];
    const [first, last] = [from.ms, ms].sort((a, b) => a - b);
    for (let at = Math.ceil(first / STEP_MS) * STEP_MS; at <= last; at += STEP_MS) {
      this.stroke.set(at, from.share + (to.share - from.share) * ((at - from.ms) / (ms - from.ms) || 0));
    }
    this.#last = to;
    this.#changed();
  }

  finish() {
    this.#save();
    [this.#last, this.#goesOn] = [null, false];
  }

  #save() {
    const { lane, editor } = this;
    const points = [...this.stroke].sort(([a], [b]) => a - b).map(([ms, share]) => ({ start_ms: ms, end_ms: ms, value: onScale(lane.tier, share) }));
    this.stroke.clear();
    if (!this.store.lanes.includes(lane)) return; // its tier has been deleted
    const isNeeded = ({ start_ms, value }, at, all) => start_ms % GAP_MS === 0 || value !== all[at - 1]?.value || value !== all[at + 1]?.value;
    for (let first = 0; first < points.length; first += 100 * SAVED_EVERY) {
      const piece = points.slice(first, first + 100 * SAVED_EVERY);
      const [from, to] = [piece[0].start_ms, piece.at(-1).start_ms];
      const old = this.#own(from, to);
      const add = [...this.#pin(from - STEP_MS), ...piece.filter(isNeeded), ...this.#pin(to + STEP_MS)].map((point) => editor.made(point, { how: "blind" }));
      const goesOn = this.#goesOn;
      this.#goesOn = true;
      this.store.edit(lane, { add, remove: old }, `Traced ${lane.tier.name}`, goesOn);
    }
    if (points.length) this.#changed();
  }

  #own(from, to) {
    return this.lane.between(from, to).filter((item) => !lengthOf(item) && item.author === this.editor.user);
  }

  /** A point that holds the old trace where it is beside a new stroke, if it passes there without one. */
  #pin(ms) {
    const [before, after] = [this.#own(ms - GAP_MS, ms).at(-1), this.#own(ms, ms + GAP_MS)[0]];
    const gap = after?.start_ms - before?.start_ms;
    if (!(gap > 0 && gap <= GAP_MS)) return [];
    const between = before.value + ((after.value - before.value) * (ms - before.start_ms)) / gap;
    return [{ start_ms: ms, end_ms: ms, value: snapped(this.lane.tier, Number(between.toPrecision(12))) }];
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
