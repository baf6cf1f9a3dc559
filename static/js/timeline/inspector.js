/** The panel under the lanes: what is selected, its times, and the controls that give it a value. */
import { choices, sureness } from "../choices.js";
import { clock, unclock } from "../clock.js";
import { byId, element } from "../dom.js";
import { isViewer } from "../rights.js";
import { ValueField } from "./fields.js";
import { lengthOf } from "./lane.js";

const EDGES = { start_ms: "start", end_ms: "end" };

/** The selection in words. @param {import("./selection.js").Selection} selection */
export function describe({ lane, item, span }) {
  if (!item) return lengthOf(span) ? "Stretch" : "Cursor";
  const name = lane.tier.kind === "text" ? "Text" : `“${lane.nameOf(item)}”`;
  if (!item.isSuggestion) return `${name} by ${item.author}${["imported", "decided"].includes(item.how) ? `, ${item.how}` : ""}`;
  return item.value === null ? `Segment with no ${lane.tier.kind === "rating" ? "rating" : "label"}` : `Suggested ${name}${item.confidence ? `, ${sureness(item.confidence)} confident` : ""}`;
}

export class Inspector {
  #drawn = "";
  /** @type {ValueField | null} */
  #value = null;

  /** @param {import("./main.js").Page} page */
  constructor(page) {
    const { selection, editor, view } = (this.page = page);
    for (const [edge, id] of Object.entries(EDGES)) {
      byId(id).addEventListener("change", ({ target }) => {
        const ms = unclock(target.value);
        const [{ span }, typed] = [selection, { ...selection.span, [edge]: ms }];
        if (!(ms <= view.duration)) page.say(`Type a time such as 1:02.5, up to ${clock(view.duration, 3)}.`);
        // An edge that passes the other takes it along, so that a new start and a new end can be typed in turn.
        else if (lengthOf(typed) <= 0 || (edge === "start_ms" && !lengthOf(span))) editor.reshape(editor.moved(span, ms - span[edge]));
        else editor.reshape(typed);
        view.reveal({ start_ms: selection.span[edge], end_ms: selection.span[edge] });
        this.#drawTimes(true);
      });
    }
    byId("own-channel")?.addEventListener("change", ({ target }) => editor.setChannel(Number(target.value) || null));
    byId("inspector").addEventListener("keydown", (event) => {
      if (!event.target.matches("input, textarea, select") || event.isComposing) return;
      if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey || event.target.matches("select"))) return;
      event.preventDefault();
      page.stage.focus();
    });
    const startTyping = (event) => {
      const isLetter = /^([\p{L}\p{N}]|Dead|Process)$/u.test(event.key) && !event.altKey && !event.ctrlKey && !event.metaKey;
      if (!isLetter || !this.#takesTyping || page.isDragging || event.target.closest("dialog, input, select, textarea")) return;
      event.stopPropagation();
      this.focusValue();
    };
    addEventListener("keydown", startTyping, true);
    addEventListener("visibilitychange", () => this.#value?.save());
  }

  focusValue() {
    this.#value.focus();
  }

  draw() {
    const { selection } = this.page;
    const { lane, item, span, channel } = selection;
    byId("tier").textContent = lane.tier.name;
    byId("what").textContent = describe(selection);
    this.#drawTimes();
    if (byId("own-channel")) Object.assign(byId("own-channel"), { hidden: !item || Boolean(item.isSuggestion), value: item?.channel ?? "" });

    if (isViewer) return byId("value").replaceChildren(lane.tier.kind === "text" ? (item?.value ?? "") : "");

    // Letters are typed on a text lane, as in Praat, so there the commands need Alt.
    document.body.classList.toggle("types", this.#takesTyping);

    // Drawing again would lose what is being typed, and swallow a click that is under way.
    const [target, isCategory] = [{ lane, item, span, channel }, lane.tier.kind === "category"];
    const drawn = JSON.stringify([lane.tier, isCategory ? [item?.value, item?.confidence, item?.isSuggestion] : span]);
    if (drawn === this.#drawn) return this.#value?.show(target);
    const old = this.#value;
    [this.#drawn, this.#value] = [drawn, isCategory ? null : new ValueField(target, this.page)];
    const elements = this.#value?.elements ?? this.#labels(target);
    if (byId("value").contains(document.activeElement)) this.page.stage.focus();
    byId("value").replaceChildren(...elements);
    old?.save();
  }

  get #takesTyping() {
    const { lane, item, span } = this.page.selection;
    return !isViewer && lane.tier.kind === "text" && (Boolean(item) || lengthOf(span) > 0);
  }

  #drawTimes(evenIfFocused = false) {
    const span = this.page.draft ?? this.page.selection.span;
    for (const [edge, id] of Object.entries(EDGES)) {
      if (evenIfFocused || document.activeElement !== byId(id)) byId(id).value = byId(id).defaultValue = clock(span[edge], 3);
    }
    byId("length").textContent = `${(lengthOf(span) / 1000).toFixed(3)} s`;
  }

  #labels({ lane, item }) {
    const { page } = this;
    const state = item?.isSuggestion ? { suggestion: { label: item.value, confidence: item.confidence } } : { chosen: item?.value };
    const { buttons, find } = choices(lane.tier, state, { onChoose: (label) => page.editor.setValue(label.id), onFind: () => page.findLabel() });
    return [...buttons, find];
  }
}
