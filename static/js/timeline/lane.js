/**
 * One tier in one recording, arranged so that what is in view is found without looking at the rest.
 *
 * @typedef {import("../label/feed.js").Span} Span
 * @typedef {object} Said an annotation or a suggestion
 * @property {string} id
 * @property {number | string | null} value a label's id, a rating or a text. Null for a segment with no suggestion
 * @property {number | null} [channel]
 * @property {string} [author]
 * @property {string} [how]
 * @property {boolean} [is_piece]
 * @property {boolean} [isSuggestion]
 * @property {number | null} [confidence]
 * @property {number} [row] its place among the items that overlap it
 * @property {{rows: number}} [stack] which those share
 * @typedef {Span & Said} Item
 */

const FIELDS = { category: "label", rating: "rating", text: "text" };

/** @param {Span} span */
export const lengthOf = ({ start_ms, end_ms }) => end_ms - start_ms;
/** @param {Span} span @returns {Span} */
export const spanOf = ({ start_ms, end_ms }) => ({ start_ms, end_ms });
export const isSame = (a, b) => a.start_ms === b.start_ms && a.end_ms === b.end_ms;
/** No channel is all of them. */
export const shareChannel = (a, b) => !a.channel || !b.channel || a.channel === b.channel;
const inOrder = (a, b) => a.start_ms - b.start_ms || b.end_ms - a.end_ms;

/** The pieces of a span that none of `others` overlaps. @param {Span} span @param {Span[]} others */
export function without(span, others) {
  const pieces = [];
  let from = span.start_ms;
  for (const { start_ms, end_ms } of others.toSorted(inOrder)) {
    pieces.push({ start_ms: from, end_ms: Math.min(start_ms, span.end_ms) });
    from = Math.max(from, end_ms);
  }
  return [...pieces, { start_ms: from, end_ms: span.end_ms }].filter((piece) => lengthOf(piece) > 0);
}

/** Spans in order, which may overlap. */
class Index {
  /** @param {Item[]} items */
  constructor(items) {
    this.items = items.sort(inOrder);
    let reach = 0;
    this.reaches = items.map(({ end_ms }) => (reach = Math.max(reach, end_ms)));
  }

  /** Those that touch a stretch. */
  between(from, to) {
    const { items, reaches } = this;
    let [first, last] = [0, items.length];
    while (first < last) {
      const middle = (first + last) >> 1;
      if (reaches[middle] < from) first = middle + 1;
      else last = middle;
    }
    const found = [];
    for (let at = first; at < items.length && items[at].start_ms <= to; at++) if (items[at].end_ms >= from) found.push(items[at]);
    return found;
  }
}

export class Lane {
  /** The server's name for what this holds. Empty if it holds anything else. */
  version = "";
  /** @type {Span[]} */
  complete = [];
  /** The model's smoothed ratings, as a time, a rating and a channel. @type {[number, number, number][]} */
  trace = [];
  /** The most items that overlap anywhere. */
  depth = 1;
  /** @type {Map<string, Item>} */
  #annotations = new Map();
  /** @type {Item[]} */
  #suggestions = [];
  #index = new Index([]);

  /** @param {number} apart how many channels have a row of their own */
  constructor(apart) {
    this.apart = apart;
  }

  /** @param {import("../choices.js").Tier} tier */
  describe(tier) {
    this.tier = tier;
    this.labels = new Map(tier.labels.map((label) => [label.id, label]));
  }

  load({ annotations, suggestions, complete, trace = [] }) {
    this.trace = trace;
    this.#annotations = new Map(
      annotations.map(([id, start_ms, end_ms, value, channel, author, how, is_piece]) => [id, { id, start_ms, end_ms, value, channel, author, how, is_piece }]),
    );
    this.#suggestions = suggestions.map(([start_ms, end_ms, value, confidence, is_piece, channel]) => ({
      id: `${start_ms}-${end_ms}-${channel}`, start_ms, end_ms, channel: channel || null, value: this.tier.kind === "rating" ? value : value || null, confidence, is_piece, isSuggestion: true,
    }));
    this.complete = complete.map(([start_ms, end_ms]) => ({ start_ms, end_ms }));
    this.#arrange();
  }

  /** @param {import("./store.js").Edit} edit */
  apply({ add, remove, complete, incomplete }) {
    for (const { id } of remove) this.#annotations.delete(id);
    for (const annotation of add) this.#annotations.set(annotation.id, annotation);
    this.complete = [...this.complete.flatMap((span) => without(span, incomplete)), ...complete];
    this.version = "";
    this.#arrange();
  }

  /** In order of time. */
  get items() {
    return this.#index.items;
  }

  between(from, to) {
    return this.#index.between(from, to);
  }

  /** @param {Span} span */
  inside({ start_ms, end_ms }) {
    return this.between(start_ms, end_ms).filter((item) => item.start_ms >= start_ms && item.end_ms <= end_ms);
  }

  /** The item that has just this span, if one has. @param {Span} span */
  exactly(span, channel) {
    return this.inside(span).find((item) => isSame(item, span) && shareChannel(item, { channel }));
  }

  /** An item's value in words. @param {Item} item */
  nameOf({ value }) {
    if (this.tier.kind === "category") return this.labels.get(value)?.name ?? "";
    return String(value ?? "");
  }

  /** As the API takes it. @param {Item} annotation */
  record({ id, start_ms, end_ms, value, channel, how, is_piece }) {
    return { id, start_ms, end_ms, channel, how, is_piece, tier: this.tier.id, [FIELDS[this.tier.kind]]: value };
  }

  /** The reverse of `record`. @returns {Item} */
  itemOf(record, author) {
    return { ...record, value: record[FIELDS[this.tier.kind]], author };
  }

  #arrange() {
    const said = new Index([...this.#annotations.values()]);
    // Until the server has cut a suggestion around a new annotation, all of it is left out.
    const isOpen = (item) => !said.between(item.start_ms + 1, item.end_ms - 1).some((other) => lengthOf(other) && shareChannel(item, other));
    this.#index = new Index([...said.items, ...this.#suggestions.filter(isOpen)]);
    this.depth = 1;
    let [ends, stack, reach] = [[], null, 0];
    for (const item of this.items.filter(lengthOf)) {
      if (item.start_ms >= reach) [ends, stack] = [[], { rows: 1 }];
      const own = this.apart && item.channel;
      while (own && ends.length < this.apart) ends.push(0);
      const free = ends.findIndex((end, row) => end <= item.start_ms && (!own || row === own - 1 || row >= this.apart));
      [item.row, item.stack] = [free < 0 ? ends.length : free, stack];
      ends[item.row] = item.end_ms;
      reach = Math.max(reach, item.end_ms);
      this.depth = Math.max(this.depth, (stack.rows = ends.length));
    }
  }
}
