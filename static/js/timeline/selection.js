/** Where the work is: the active lane, the cursor, the selected stretch, and the item that it belongs to, if any. */
import { lengthOf, shareChannel, spanOf } from "./lane.js";

export class Selection extends EventTarget {
  /** @type {import("./lane.js").Lane} */
  lane;
  /** @type {import("./lane.js").Item | null} */
  item = null;
  /** It is the cursor alone if nothing is selected. @type {import("./lane.js").Span} */
  span = { start_ms: 0, end_ms: 0 };
  cursor = 0;
  /** The item's channel, or the one on which the stretch was drawn. @type {number | null} */
  channel = null;
  #begun = null;

  /** @param {import("./store.js").Store} store */
  constructor(store, tier) {
    super();
    const usual = () => store.lanes.find(({ tier }) => tier.role !== "voice") ?? store.lanes[0];
    this.lane = store.lanes.find((lane) => lane.tier.id === tier) ?? usual();
    store.addEventListener("change", () => {
      if (!store.lanes.includes(this.lane)) this.lane = usual();
      const [old, fresh] = [this.item, this.lane.inside(this.span).find(({ id }) => id === this.item?.id) ?? this.lane.exactly(this.span, this.channel)];
      // A round must not change the suggestion between a look at it and the key that accepts it.
      if (fresh?.isSuggestion && fresh.id === old?.id && (this.lane.labels.has(old.value) || (this.lane.tier.kind === "rating" && old.value !== null))) Object.assign(fresh, { value: old.value, confidence: old.confidence });
      this.#set({ item: fresh ?? null });
    });
  }

  /** Whether a stretch is selected that is no item. */
  get isStretch() {
    return !this.item && lengthOf(this.span) > 0;
  }

  /** What a command acts on: the item, or else all that lies within the stretch. */
  get items() {
    return this.item ? [this.item] : this.isStretch ? this.lane.inside(this.span).filter((item) => shareChannel(item, this)) : [];
  }

  /** @param {import("./lane.js").Item} item */
  select(item, cursor = item.start_ms, lane = this.lane) {
    this.#set({ lane, item, span: spanOf(item), cursor, channel: item.channel ?? null });
  }

  /** From a fixed moment to the cursor, which may lie on either side of it. */
  stretch(anchor, cursor = anchor, lane = this.lane, channel = lane.apart ? this.channel : null) {
    this.#set({ lane, channel, item: null, span: { start_ms: Math.min(anchor, cursor), end_ms: Math.max(anchor, cursor) }, cursor });
  }

  /** Fix the start of a stretch. It stays while the cursor moves on to find the end. */
  begin(ms) {
    this.stretch(ms);
    this.#begun = this.span;
  }

  extendTo(ms) {
    const { start_ms, end_ms } = this.span;
    const anchor = !this.isStretch ? this.cursor : this.cursor === start_ms ? end_ms : start_ms;
    this.stretch(anchor, ms);
  }

  /** What is selected stays so, which is how its edges and a split are placed. */
  moveCursor(ms) {
    if (this.item || this.isStretch || this.#begun === this.span) this.#set({ cursor: ms });
    else this.stretch(ms);
  }

  /** The stretch stays, so that it can be labelled on one tier after another. @param {import("./lane.js").Lane} lane */
  enter(lane) {
    const item = lane.exactly(this.span, this.channel) ?? null;
    this.#set({ lane, item, channel: item?.channel ?? (lane.apart ? this.channel : null) });
  }

  #set(fields) {
    Object.assign(this, fields);
    this.dispatchEvent(new Event("change"));
  }
}
