/**
 * The cards of a review grid, page by page: which are ticked, and what labelling them saves.
 *
 * @typedef {object} Said
 * @property {string} name of the recording
 * @property {boolean} is_open
 * @property {boolean} can_label
 * @property {boolean} is_piece
 * @property {object | null} voice the annotation that "not voice" replaces
 * @property {{label: number, confidence: number | null} | null} suggestion
 * @property {number | null} label
 * @property {object | null} annotation the one that a new label replaces
 * @property {number | null} similarity
 * @property {boolean} [ticked]
 * @property {string} [outcome] in words, once it has been dealt with here
 * @typedef {import("../label/feed.js").Place & Said} Card
 *
 * @typedef {object} Source
 * @property {(passed: Set<string>, turned: number) => Promise<{cards: Card[], left: number}>} load the next page
 * @property {boolean} [ticked] whether its cards start so
 * @property {boolean} [keeps] whether a card stays in the list once it is labelled
 * @property {object} [after] the state to return to when it runs out
 */
import { call, inProject, newId } from "../api.js";
import { count, undone } from "../dom.js";
import { isOwnLabel, mayChange, whyNotChange } from "../rights.js";
import { retrainOnLeaving } from "../rounds.js";

export const PAGE = 24;
/** As `annotation/limits.py` has it. */
const MOST_CARDS = 500;
/** Cards that arrive ticked cannot be labelled for this long, or a double press would accept what nobody has seen. */
const SETTLE_MS = 700;

/** @param {Card} card */
const keyOf = ({ recording, start_ms, end_ms, channel }) => `${recording} ${start_ms} ${end_ms} ${channel}`;
/** One that cannot be labelled here can still be kept, if it is a disputed annotation. */
export const isTickable = (card) => Boolean(card.can_label || card.annotation);
/** Differs once someone has labelled the card, or the model has changed its mind. @param {Card} card */
const stateOf = (card) => `${keyOf(card)} ${card.annotation?.id} ${card.suggestion?.label}`;
/** A suggestion that was unticked does not come back ticked, such as after a look at it in the timeline. */
const rejection = (card) => `earmark:unticked:${stateOf(card)}`;

/** A list of the API. It shrinks as it is labelled, so what has been passed over is left out, not counted off. */
export const listed = (path, query, options) => ({
  ...options,
  async load(passed) {
    const limit = Math.min(MOST_CARDS, passed.size + PAGE);
    const { count, results } = await call("GET", inProject(`segments/${path}/`, { ...query, limit, offset: passed.size + PAGE - limit }), undefined, { signal: null });
    const cards = results.filter((card) => !passed.has(keyOf(card))).slice(0, PAGE);
    return { cards, left: Math.max(cards.length, count - passed.size) };
  },
});

/** @param {import("../label/feed.js").Place[]} places @param {number} tier */
export const picked = (places, tier, options) => ({
  ...options,
  async load(_, turned) {
    const segments = places.slice(turned * PAGE, (turned + 1) * PAGE).map(({ recording, start_ms, channel }) => ({ recording, start_ms, channel }));
    const { results } = await call("POST", inProject("segments/picked/"), { tier, segments });
    return { cards: results, left: Math.max(0, places.length - turned * PAGE) };
  },
});

export class Deck extends EventTarget {
  /** @type {Card[]} */
  cards = [];
  /** This page's cards and all that follow. */
  left = 0;
  /** Cards of earlier pages that got no label. @type {Card[]} */
  aside = [];
  isBusy = false;
  isSettling = false;
  /** What to do about the trouble, if anything. @type {(() => void) | null} */
  remedy = null;
  /** Whether a save has had no answer. Nothing else is done until it has, so that it is neither lost nor doubled. */
  isStuck = false;
  said = "";
  trouble = "";
  #passed = new Set();
  #turned = 0;
  /** @type {{state: object, said: string, request?: [string, object]}[]} */
  #history = [];
  #hasEdited = false;
  #turn = 0;
  #settling = 0;

  /** @param {{tier: import("../choices.js").Tier, notVoice: {tier: number, label: number}}} setup */
  constructor({ tier, notVoice }) {
    super();
    Object.assign(this, { tier, notVoice });
    retrainOnLeaving(() => this.#hasEdited);
  }

  get ticked() {
    return this.cards.filter((card) => card.ticked);
  }

  get isIdle() {
    return !this.isBusy && !this.isStuck;
  }

  get passed() {
    return this.#passed.size;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** @param {Source} source */
  open(source) {
    this.#restore({ source, cards: [], left: 0, aside: [], passed: new Set(), turned: 0 });
    return this.#working(() => this.#load());
  }

  /** Turn to the cards that were passed over, and then go on from here. */
  openAside() {
    return this.open(picked(this.aside, this.tier.id, { after: { ...this.#state(), aside: [] } }));
  }

  /** @param {Card[]} cards */
  tick(cards, ticked) {
    for (const card of cards) {
      card.ticked = ticked && isTickable(card);
      if (this.source.ticked && !ticked) sessionStorage.setItem(rejection(card), "1");
      else sessionStorage.removeItem(rejection(card));
    }
    this.#changed();
  }

  get acceptable() {
    return this.ticked.filter(({ suggestion, can_label }) => suggestion && can_label);
  }

  /** Give each ticked card the label that is suggested for it. */
  accept() {
    const [cards, thenTurn] = [this.acceptable, this.source.ticked];
    return this.#label(cards, ({ suggestion }) => ({ tier: this.tier.id, label: suggestion.label }), `Accepted ${count(cards.length, "suggestion")}`, thenTurn);
  }

  /** @param {import("../choices.js").Label} label @param {Card[]} chosen */
  label(label, chosen) {
    const cards = chosen.filter((card) => card.label !== label.id);
    if (!cards.length) return this.#working(async () => (this.said = `Nothing to change: that is labelled “${label.name}” already`));
    return this.#label(cards, () => ({ tier: this.tier.id, label: label.id }), `Labelled ${count(cards.length, "segment")} “${label.name}”`);
  }

  /** @param {Card[]} cards */
  markNotVoice(cards) {
    return this.#label(cards, () => this.notVoice, `Marked ${count(cards.length, "segment")} as not voice`);
  }

  /** Keep people's labels, whatever the model says. */
  uphold() {
    const annotations = this.ticked.map(({ annotation }) => annotation.id);
    const requests = [true, false].map((upheld) => ["segments/uphold/", { annotations, upheld }]);
    return this.#save(requests, new Map(this.ticked.map((card) => [card, { outcome: "kept" }])), `Kept ${count(annotations.length, "label")}`);
  }

  next() {
    this.#history.push({ state: this.#state(), said: "Turned the page" });
    this.said = "";
    return this.#working(() => this.#turnPage());
  }

  undo() {
    return this.#working(async () => {
      const step = this.#history.pop();
      try {
        if (step.request) await this.#send(...step.request);
      } catch (error) {
        if (error.passing) this.#history.push(step); // to be tried again
        throw error;
      }
      this.said = undone(step.said);
      // Another list may have been chosen since, and that stays.
      if (this.#isOfThisList(step.state)) this.#restore(step.state);
      else await this.#load(this.cards);
    });
  }

  #isOfThisList({ source }) {
    const main = ({ after, load }) => (after ? main(after.source) : load);
    return main(source) === main(this.source);
  }

  #label(cards, valueOf, said, thenTurn) {
    const { suggestion, annotation: before } = cards[0];
    const isBlind = !suggestion && (!before || isOwnLabel(before));
    const how = cards.length > 1 ? "bulk" : isBlind ? "blind" : suggestion?.label === valueOf(cards[0]).label ? "accepted" : "shown";
    const add = cards.map((card) => {
      const { recording, start_ms, end_ms, channel, is_piece } = card.annotation ?? card;
      return { id: newId(), recording, start_ms, end_ms, channel, is_piece, how, ...valueOf(card) };
    });
    const [isOwn, ids] = [add[0].tier === this.tier.id, (annotations) => annotations.map(({ id }) => id)];
    const there = cards.flatMap(({ annotation, voice }) => [annotation, !isOwn && voice].filter(Boolean));
    // "Not voice" is said on another tier, so it can stand beside someone else's label.
    if (isOwn && whyNotChange(there)) return this.#working(async () => (this.said = `Nothing was saved. ${whyNotChange(there)}`));
    const old = there.filter(mayChange);
    const requests = [
      ["edits/", { id: newId(), add, remove: ids(old), if_unlabelled: isOwn }],
      ["edits/", { id: newId(), add: old, remove: ids(add) }],
    ];
    const outcome = (annotation) => (isOwn ? { label: annotation.label, annotation, outcome: "saved" } : { label: null, annotation: null, can_label: false, outcome: "not voice" });
    return this.#save(requests, new Map(cards.map((card, at) => [card, { ...outcome(add[at]), is_open: false, suggestion: null }])), said, thenTurn);
  }

  #save([request, undo], outcomes, said, thenTurn = false) {
    const [state, turn] = [this.#state(), this.#turn];
    const attempt = async () => {
      try {
        await this.#send(...request);
      } catch (error) {
        // The same request, whose id lets the server tell whether it has had it.
        if (error.passing) throw Object.assign(error, { remedy: () => this.#working(attempt) });
        await this.#load(this.cards);
        const why = error.status === 409 ? "Some of these were labelled meanwhile, in another tab or by someone else." : error.message;
        throw new Error(`Nothing was saved. ${why} The cards are up to date now.`);
      }
      this.#history.push({ state, said, request: undo });
      for (const [card, outcome] of outcomes) Object.assign(card, outcome, { ticked: false });
      this.said = said;
      if (turn === this.#turn && (thenTurn || this.cards.every(({ outcome }) => outcome))) await this.#turnPage();
    };
    return this.#working(attempt);
  }

  async #send(path, body) {
    this.#hasEdited = true;
    await call("POST", inProject(path), body);
    this.dispatchEvent(new Event("saved"));
  }

  #turnPage() {
    for (const card of this.cards) if (!card.outcome || this.source.keeps) this.#passed.add(keyOf(card));
    this.aside.push(...this.cards.filter((card) => !card.outcome && card.is_open));
    [this.cards, this.#turned] = [[], this.#turned + 1];
    return this.#load();
  }

  /** @param {Card[]} [seen] a card that is new beside these is not ticked: nobody has looked at it */
  async #load(seen) {
    const turn = ++this.#turn;
    const { cards, left } = await this.source.load(this.#passed, this.#turned);
    if (turn !== this.#turn) return;
    if (!cards.length && this.source.after) {
      this.#restore(this.source.after);
      return this.#load(this.cards);
    }
    const ticks = new Set(seen?.filter((card) => card.ticked).map(stateOf));
    const startsTicked = (card) => Boolean(this.source.ticked) && !sessionStorage.getItem(rejection(card));
    for (const card of cards) card.ticked = seen?.length ? ticks.has(stateOf(card)) : startsTicked(card);
    Object.assign(this, { cards, left });
  }

  #state() {
    const { source, left } = this;
    return { source, left, cards: this.cards.map((card) => ({ ...card })), aside: [...this.aside], passed: new Set(this.#passed), turned: this.#turned };
  }

  #restore({ passed, turned, ...state }) {
    Object.assign(this, state);
    [this.#passed, this.#turned] = [passed, turned];
    this.#turn += 1;
  }

  async #working(work) {
    Object.assign(this, { isBusy: true, isStuck: false, trouble: "", remedy: null });
    this.#changed();
    await work().catch(({ message, remedy, passing, status }) => {
      // A list that is refused names a label or a recording that is gone, and so do the page's menus.
      const again = passing ? () => this.#working(() => this.#load(this.cards)) : status && (() => location.reload());
      Object.assign(this, { trouble: message, remedy: remedy ?? again, isStuck: Boolean(remedy) });
    });
    Object.assign(this, { isBusy: false, isSettling: this.ticked.length > 0 });
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.isSettling = false;
      this.#changed();
    }, SETTLE_MS);
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
