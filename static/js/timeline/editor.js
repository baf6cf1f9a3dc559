/** What can be done to the selection. Each action is one edit, and says what it did or why it could not. */
import { newId } from "../api.js";
import { count, undone } from "../dom.js";
import { isReviewer, mayChange, whyNotChange } from "../rights.js";
import { snapped } from "../scale.js";
import { isSame, lengthOf, shareChannel, spanOf, without } from "./lane.js";
import { clamp } from "./view.js";

/** As `annotation/limits.py` has it. */
const LARGEST_EDIT = 20_000;

const isSaid = (item) => !item.isSuggestion;
const hasValue = (item) => item.value !== null;

export class Editor {
  /** @param {import("./main.js").Page} page */
  constructor({ store, selection, view, settings, user, say }) {
    Object.assign(this, { store, selection, view, settings, user, say });
  }

  /** Give the selection a label, a rating or a text. @param {import("./selection.js").Selection} target as it was when typing began */
  setValue(value, { lane, item, span, channel } = this.selection) {
    if (value === item?.value) return item.isSuggestion && this.accept();
    const how = this.#how(lane, item, span);
    const made = this.made(item ?? { ...span, channel: this.settings.values.channel ?? channel }, { value, how });
    const what = `“${lane.nameOf(made).replace(/(?<=^.{60}).+/su, "…")}”`;
    this.#replace(item ? [item] : [], [made], item && isSaid(item) ? `Changed to ${what}` : `Added ${what}${lengthOf(span) ? "" : " at a point"}`, lane);
  }

  /** A value is blind only with no suggestion and nobody else's label in sight, or it would flatter their agreement. */
  #how(lane, item, span) {
    if (isReviewer && item?.how === "decided") return "decided";
    const there = lane.between(span.start_ms + 1, span.end_ms - 1);
    if (there.some((each) => isSaid(each) && each.author !== this.user)) return "shown";
    if (item) return hasValue(item) && !(item.author === this.user && item.how === "blind") ? "shown" : "blind";
    return there.some((each) => each.confidence || (lane.trace.length && each.isSuggestion)) ? "shown" : "blind";
  }

  setChannel(channel) {
    const { item } = this.selection;
    this.#replace([item], [this.made(item, { channel })], channel ? `Put on channel ${channel}` : "Put on all channels");
  }

  get acceptable() {
    return this.selection.items.filter((item) => item.isSuggestion && hasValue(item));
  }

  accept() {
    const [items, { item, lane }] = [this.acceptable, this.selection];
    const made = items.map((each) => this.made(each, { how: item ? "accepted" : "bulk" }));
    this.#replace(items, made, `Accepted ${item ? `“${lane.nameOf(item)}”` : count(items.length, "suggestion")}`);
  }

  /** Move or resize the selection. A boundary that it shares moves for both, unless `alone`. @param {import("./lane.js").Span} span */
  reshape(span, alone = false) {
    const { lane, item, span: old } = this.selection;
    if (isSame(span, old)) return;
    if (!item || !hasValue(item)) return this.selection.stretch(span.start_ms, Math.max(span.start_ms, span.end_ms));
    if (lengthOf(span) < (lengthOf(item) ? 1 : 0)) return this.say("The start must come before the end.");
    if (lengthOf(span) === lengthOf(item)) return this.#replace([item], [this.made(item, span)], "Moved");
    const [own, theirs] = span.start_ms === old.start_ms ? ["end_ms", "start_ms"] : ["start_ms", "end_ms"];
    const shares = (other) => isSaid(other) && lengthOf(other) && other !== item && other[theirs] === old[own] && (other.channel ?? null) === (item.channel ?? null);
    const neighbour = !alone && lane.between(old[own], old[own]).find((other) => shares(other) && lengthOf({ ...other, [theirs]: span[own] }) > 0);
    if (neighbour) this.#replace([neighbour, item], [this.made(neighbour, { [theirs]: span[own] }), this.made(item, span)], "Moved a shared edge");
    else this.#replace([item], [this.made(item, span)], "Moved an edge");
  }

  /** A start beyond the selection's end begins another stretch, which is how one after another is marked by ear. */
  setEdge(edge, ms) {
    if (edge === "start_ms" && ms >= this.selection.span.end_ms) this.selection.begin(ms);
    else this.reshape({ ...this.selection.span, [edge]: ms });
  }

  moveBy(ms) {
    this.reshape(this.moved(this.selection.span, ms));
    this.view.reveal(this.selection.span);
  }

  /** A span some time later, as far as the recording goes. */
  moved({ start_ms, end_ms }, ms) {
    const by = clamp(ms, -start_ms, this.view.duration - end_ms);
    return { start_ms: start_ms + by, end_ms: end_ms + by };
  }

  split(ms) {
    const { item } = this.selection;
    if (!(item.start_ms < ms && ms < item.end_ms)) return this.say("Put the cursor inside it first, where it is to be split.");
    if (!hasValue(item)) return this.selection.stretch(item.start_ms, ms);
    const pieces = [{ end_ms: ms }, { start_ms: ms }].map((edge) => this.made(item, { ...edge, is_piece: true }));
    this.#replace([item], pieces, "Split in two");
  }

  /** The item with the next, or all that is in the stretch. */
  get mergeable() {
    const { item, lane, items } = this.selection;
    const follows = (other) => lengthOf(other) && other.end_ms > item.end_ms && (other.channel ?? null) === (item.channel ?? null);
    const next = item && lane.items.slice(lane.items.indexOf(item) + 1).find(follows);
    const joined = (next ? [item, next] : items).filter(lengthOf);
    return joined.length > 1 && joined.some(hasValue) ? joined : [];
  }

  merge() {
    const [items, { lane }] = [this.mergeable, this.selection];
    const first = items.find(isSaid) ?? items.find(hasValue);
    const rated = items.filter(hasValue);
    const mean = () => rated.reduce((sum, item) => sum + item.value * lengthOf(item), 0) / rated.reduce((sum, item) => sum + lengthOf(item), 0);
    const value = {
      category: () => first.value,
      rating: () => snapped(lane.tier, Number(mean().toPrecision(6))),
      // The halves of a split hold the same text.
      text: () => items.map((item) => item.value).filter((text, at, all) => text !== all[at - 1] || !items[at].is_piece).join(" "),
    }[lane.tier.kind]();
    const span = { start_ms: items[0].start_ms, end_ms: items.reduce((end, item) => Math.max(end, item.end_ms), 0) };
    const channel = items.every((item) => item.channel === first.channel) ? first.channel : null;
    const made = this.made(first, { ...span, value, channel, is_piece: false });
    const other = lane.tier.kind === "category" && items.find((item) => isSaid(item) && item.value !== value);
    const as = lane.tier.kind === "text" ? "" : `, as “${lane.nameOf(made)}”${other ? `, not “${lane.nameOf(other)}”` : ""}`;
    this.#replace(items, [made], `Merged ${items.length} into one${as}`);
    this.view.reveal(made);
  }

  get removable() {
    return this.selection.items.filter(isSaid);
  }

  remove() {
    const { removable } = this;
    if (removable.length) this.#replace(removable, [], `Deleted ${count(removable.length, "annotation")}`);
    else this.say("A suggestion is not saved, so it cannot be deleted. Give it another label, or press N if it is not voice.");
  }

  notVoice() {
    const lane = this.store.lanes.find(({ tier }) => tier.role === "voice");
    const { span } = this.selection;
    const channel = lane.apart ? this.selection.channel : null;
    // Someone else's word on the same stretch stays, beside this one.
    const item = lane.inside(span).find((each) => isSame(each, span) && shareChannel(each, { channel }) && mayChange(each));
    this.setValue(lane.tier.labels.find(({ role }) => role === "not_voice").id, { lane, span, channel, item });
  }

  get isComplete() {
    return lengthOf(this.selection.span) > 0 && !without(this.selection.span, this.selection.lane.complete).length;
  }

  toggleComplete() {
    const { lane, span } = this.selection;
    if (this.isComplete) this.#edit(lane, { incomplete: [span] }, `No longer complete for ${lane.tier.name}`);
    else this.#edit(lane, { complete: without(span, lane.complete) }, `Marked complete for ${lane.tier.name}`);
  }

  /** @param {"undo" | "redo"} way */
  turn(way) {
    const { lane, edits, said } = this.store[way]();
    const { add, remove, complete, incomplete } = edits.at(-1);
    const place = add[0] ?? remove[0] ?? complete[0] ?? incomplete[0];
    if (this.store.lanes.includes(lane)) {
      this.selection.stretch(place.end_ms, place.start_ms, lane);
      this.selection.enter(lane);
    }
    this.view.reveal(place);
    this.say(undone(said, way === "undo" ? "Undone" : "Done again"));
  }

  /** A new annotation of this person's, from an item or a bare span. @returns {import("./lane.js").Item} */
  made(from, changes) {
    const { value, channel = null, is_piece = false } = from;
    const isKept = from.how === "decided" ? isReviewer : from.author === this.user && from.how !== "imported";
    const how = isKept ? from.how : "shown";
    // Without dashes, as the lanes spell it.
    return { ...spanOf(from), value, channel, is_piece, how, ...changes, id: newId().replaceAll("-", ""), author: this.user };
  }

  #replace(old, add, said, lane = this.selection.lane) {
    const { cursor, span, lane: active } = this.selection;
    // A suggestion is there only while nobody has labelled its stretch, unless this tab itself sees a label there.
    const isFree = (each) => old.some((seen) => isSame(seen, each)) || !lane.between(each.start_ms + 1, each.end_ms - 1).some((other) => isSaid(other) && shareChannel(each, other));
    const if_unlabelled = old.length > 0 && !old.some(isSaid) && add.every(isFree);
    // What was typed may be saved after the selection has moved on, and must not fetch it back.
    const follows = lane === active && ([...old, ...add].some((each) => isSame(each, span)) || (old.length > 1 && add.length === 1));
    if (this.#edit(lane, { add, remove: old.filter(isSaid), if_unlabelled }, said) && follows && add.length) this.selection.select(add.at(-1), cursor);
  }

  #edit(lane, changes, said) {
    const isTooLarge = Object.values(changes).some((list) => list.length > LARGEST_EDIT);
    const refusal = isTooLarge ? `One edit can change ${count(LARGEST_EDIT, "annotation")} at most. Select less.` : whyNotChange(changes.remove ?? []);
    if (!refusal) this.store.edit(lane, changes, said);
    this.say(refusal ?? said);
    return !refusal;
  }
}
