/**
 * What this person has been shown and has said, as a row of cards.
 *
 * A card never changes: an action replaces it. What to save follows from comparing the old card with the new, and
 * undo is the same comparison the other way round.
 *
 * @typedef {object} Card
 * @property {import("./feed.js").Item} item
 * @property {number} start_ms
 * @property {number} end_ms
 * @property {import("./feed.js").Question[]} questions
 * @property {boolean} [isPiece] whether it was split off its item, or is the rest of a segment
 * @property {number} asking which question the keys answer
 * @property {Record<number, {label?: number, rating?: number, how: string}>} answers by tier
 * @property {number} [draft] the rating that the keys have reached on the question being asked, and not yet given
 * @property {"" | "skipped" | "not voice" | "denied"} verdict
 */
import { inProject, newId } from "../api.js";
import { clock } from "../clock.js";
import { undone } from "../dom.js";
import { outbox } from "../outbox.js";
import { inWords } from "../scale.js";
import { Feed } from "./feed.js";

export const SHORTEST_MS = 20;

/** @param {Card} card */
const isFinished = (card) => Boolean(card.verdict) || card.questions.every(({ tier }) => card.answers[tier]);
/** @param {Card} card */
const placeOf = ({ item, start_ms, end_ms }) => ({ recording: item.recording, channel: item.channel, start_ms, end_ms });

export class Session extends EventTarget {
  /** The last action, in words. */
  said = "";
  /** @type {Card[]} */
  #cards = [];
  #at = 0;
  /** @type {{at: number, before: Card, count: number, said: string}[]} */
  #history = [];
  /** The id under which each standing fact was saved. @type {Map<string, string>} */
  #ids = new Map();
  #notVoice;
  #hunt;

  /** @param {import("./main.js").Setup} setup */
  constructor({ tiers, notVoice, hunt, naming, assignment }) {
    super();
    [this.#notVoice, this.#hunt] = [notVoice, hunt?.id ?? null];
    this.feed = new Feed({ tiers, hunt: this.#hunt, assignment: assignment?.id ?? null, naming }, () => this.#inHand());
    this.feed.addEventListener("change", () => this.#moveTo(this.#at));
    outbox.addEventListener("emptied", () => this.feed.keepUp());
    this.feed.refill();
  }

  /** @returns {Card | undefined} */
  get card() {
    return this.#cards[this.#at];
  }

  get question() {
    return this.card?.questions[this.card.asking];
  }

  /** Whether the card is a check, or looks like one, and is not answered yet. */
  get isBlind() {
    return Boolean(this.card?.item.is_blind) && !isFinished(this.card);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  get canGoBack() {
    return this.#at > 0;
  }

  /** Label the tier that is being asked, then ask the next or move on. @param {{id: number, name: string}} label */
  answer(label, accepted = false) {
    this.#give({ label: label.id }, accepted, `Labelled “${label.name}”`);
  }

  /** The same, on a rating tier. @param {import("../choices.js").Tier} tier @param {number} rating */
  rate(tier, rating, accepted = false) {
    this.#give({ rating }, accepted, `Rated ${tier.name} ${inWords(tier, rating)}`);
  }

  /** @param {number} draft */
  propose(draft) {
    this.#cards[this.#at] = { ...this.card, draft };
    this.#moveTo(this.#at);
  }

  #give(value, accepted, said) {
    const { card, question } = this;
    const how = accepted ? "accepted" : question.suggestion ? "shown" : "blind";
    const answers = { ...card.answers, [question.tier]: { ...value, how } };
    const open = [...card.questions.keys()].filter((index) => !answers[card.questions[index].tier]);
    const asking = open.find((index) => index > card.asking) ?? open[0] ?? card.asking;
    this.#replace([{ ...card, answers, verdict: "", asking, draft: undefined }], said);
    this.#moveOn();
  }

  skip() {
    if (!isFinished(this.card)) this.#replace([{ ...this.card, verdict: "skipped" }], "Skipped");
    this.#moveOn();
  }

  notVoice() {
    this.#replace([{ ...this.card, answers: {}, verdict: "not voice" }], "Marked as not voice");
    this.#moveOn();
  }

  /** It has none of the hunt's labels. @param {string} said */
  deny(said) {
    this.#replace([{ ...this.card, answers: {}, verdict: "denied" }], said);
    this.#moveOn();
  }

  /** @param {import("./feed.js").Span} span */
  resize({ start_ms, end_ms }) {
    if (end_ms - start_ms < SHORTEST_MS || (start_ms === this.card.start_ms && end_ms === this.card.end_ms)) return;
    this.#replace([{ ...this.card, start_ms, end_ms }], "Moved an edge");
    this.#moveTo(this.#at);
  }

  /** @param {number} ms */
  split(ms) {
    const { card } = this;
    if (Math.min(ms - card.start_ms, card.end_ms - ms) < SHORTEST_MS) return;
    // The suggestions were for the whole.
    const piece = { ...card, isPiece: true, questions: card.questions.map(({ tier }) => ({ tier, suggestion: null })) };
    this.#replace([{ ...piece, end_ms: ms }, { ...piece, start_ms: ms }], "Split in two, to be labelled in turn");
    this.#moveTo(this.#at);
  }

  /** Choose which of the card's questions the keys answer. @param {number} index */
  ask(index) {
    this.#cards[this.#at] = { ...this.card, draft: undefined, asking: (index + this.card.questions.length) % this.card.questions.length };
    this.#moveTo(this.#at);
  }

  back() {
    if (this.canGoBack) this.#moveTo(this.#at - 1);
  }

  forward() {
    if (isFinished(this.card)) this.#moveTo(this.#at + 1);
    else this.skip();
  }

  undo() {
    if (!this.canUndo) return;
    const { at, before, count, said } = this.#history.pop();
    this.#save(this.#cards.splice(at, count, before), [before]);
    this.said = undone(said);
    this.#moveTo(at);
  }

  /** @param {Card[]} cards @param {string} said */
  #replace(cards, said) {
    const [before] = this.#cards.splice(this.#at, 1, ...cards);
    this.#history.push({ at: this.#at, before, count: cards.length, said });
    this.said = said;
    this.#save([before], cards);
  }

  /** To the first card from here on that still has a question. */
  #moveOn() {
    let at = this.#at;
    while (this.#cards[at] && isFinished(this.#cards[at])) at += 1;
    this.#moveTo(at);
    if (this.feed.isLow) this.feed.keepUp();
  }

  #moveTo(at) {
    this.#at = at;
    const item = !this.card && this.feed.next();
    if (item) {
      const { start_ms, end_ms, questions, is_piece: isPiece } = item;
      this.#cards.push({ item, start_ms, end_ms, questions, isPiece, asking: 0, answers: {}, verdict: "" });
    }
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Card[]} was @param {Card[]} now */
  #save(was, now) {
    const [old, fresh] = [was, now].map((cards) => new Map(cards.flatMap((card) => this.#facts(card))));
    // The old is deleted only once the new is saved, so that nothing between the two can lose both.
    const after = [];
    for (const [key, { path, about, ...fact }] of fresh) {
      if (old.has(key)) continue;
      const id = newId();
      this.#ids.set(key, id);
      after.push(id);
      outbox.add({ id, about, method: "POST", url: inProject(path), body: { id, ...fact } });
    }
    for (const [key, { path, about }] of old) {
      if (fresh.has(key)) continue;
      const id = this.#ids.get(key);
      this.#ids.delete(key);
      outbox.add({ id, about, after, method: "DELETE", url: inProject(`${path}${id}/`) });
    }
  }

  /** The annotations, skips and denials that a card stands for, each with a key that is equal only for the same. @param {Card} card */
  #facts(card) {
    const annotation = { path: "annotations/", is_piece: card.isPiece };
    const facts = card.questions.flatMap(({ tier }) => {
      if (card.answers[tier]) return { ...annotation, tier, ...card.answers[tier] };
      return card.verdict === "skipped" ? { path: "skips/", tier } : [];
    });
    if (card.verdict === "not voice") facts.push({ ...annotation, ...this.#notVoice, how: "blind" });
    if (card.verdict === "denied") facts.push({ path: "denials/", hunt: this.#hunt });
    const about = `${card.item.name} at ${clock(card.start_ms)}`;
    return facts.map((fact) => ({ ...fact, ...placeOf(card), about })).map((fact) => [JSON.stringify(fact), fact]);
  }

  #inHand() {
    const unsaved = outbox.waiting.filter(({ url, body }) => body && url.startsWith(inProject(""))).map(({ body }) => body);
    return [...unsaved, ...this.#cards.slice(this.#at).map(({ item }) => item)];
  }
}
