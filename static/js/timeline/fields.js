/** The controls in which a text or a rating is typed. They outlive a save, so that no key press goes astray. */
import { element } from "../dom.js";
import { keysOf, onScale, snapped } from "../scale.js";

/** As `annotation/limits.py` has it. */
const LONGEST_TEXT = 10_000;

/** @typedef {Pick<import("./selection.js").Selection, "lane" | "item" | "span">} Target */

export class ValueField {
  /** @type {HTMLInputElement | undefined} */
  #slider;

  /** @param {Target} target @param {import("./main.js").Page} page */
  constructor(target, page) {
    const { kind, name, low, high, steps, stops } = target.lane.tier;
    this.page = page;
    if (kind === "text") {
      const placeholder = "Type, then Enter. Shift+Enter makes a new line, and Ctrl+Space plays.";
      this.field = element("textarea", { rows: 1, maxLength: LONGEST_TEXT, placeholder, ariaLabel: `Text on ${name}` });
      this.elements = [this.field];
    } else {
      const [scale, note] = [{ min: low, max: high, step: "any" }, (text) => element("span", { className: "small muted" }, String(text))];
      this.field = element("input", { type: "number", ...scale, ariaLabel: `Rating of ${name}` });
      const slider = (this.#slider = element("input", { type: "range", ...scale, ariaLabel: `${name}, from ${low} to ${high}` }));
      slider.oninput = () => (this.field.value = onScale(target.lane.tier, (slider.value - low) / (high - low)));
      // Not on every change: the arrow keys make many on the way to one value.
      slider.onblur = () => this.save();
      slider.onpointerup = () => setTimeout(() => page.stage.focus());
      if (steps) slider.step = (high - low) / (steps - 1);
      // Here 0 shows the whole recording.
      const keyed = keysOf(target.lane.tier).flatMap((key, place) => (Number(key) ? [[key, stops[place].rating]] : []));
      const [first, last] = [keyed[0], keyed.at(-1)];
      const end = ({ rating, anchor }) => note(`${rating} ${anchor}`.trim());
      this.elements = [end(stops[0]), slider, end(stops.at(-1)), this.field, note(`Keys ${first[0]} to ${last[0]} go from ${first[1]} to ${last[1]}.`)];
    }
    this.field.onblur = () => this.save();
    this.show(target);
  }

  /** Follow a change to what is selected, unless something has been typed: that is saved against what the typist saw. */
  show(target) {
    if (this.field.value !== this.field.defaultValue) return;
    const [value, { low, high }] = [target.item?.value ?? "", target.lane.tier];
    this.target = target;
    if (value !== this.#typed) this.field.value = this.field.defaultValue = value;
    if (this.#slider) this.#slider.value = value === "" ? (low + high) / 2 : value;
  }

  /** Start typing: over a rating, or at the end of a text. */
  focus() {
    this.field.focus();
    if (this.#slider) this.field.select();
    else this.field.selectionStart = this.field.value.length;
  }

  save() {
    const { field, page } = this;
    if (field.value === field.defaultValue) return;
    const refusal = field.value.trim() ? field.validationMessage : "To take it away, leave the field and press Delete.";
    if (refusal) {
      field.value = field.defaultValue;
      page.say(refusal);
    } else {
      field.defaultValue = field.value;
      page.editor.setValue(this.#typed, this.target);
    }
  }

  get #typed() {
    const typed = this.field.value.trim();
    return this.#slider && typed ? snapped(this.target.lane.tier, Number(typed)) : typed;
  }
}
