/**
 * The label page: shows and plays the session's card, and turns commands into its actions.
 *
 * @typedef {object} Setup
 * @property {number[]} tiers
 * @property {string} item what they are labelled by: "segment", or their unit
 * @property {{tier: number, label: number}} notVoice
 * @property {{id: number, denial: string} | null} hunt with the name of the answer "none of its labels"
 * @property {boolean} offersRating whether the link named a rating tier that is not there yet
 * @property {boolean} naming whether the hunt's unnamed finds are asked about, and not its queue
 * @property {import("./assignment.js").Assignment["tally"] | null} assignment the one that is served
 */
import { call, inProject } from "../api.js";
import { clipOf, quietestPoint } from "../clips.js";
import { byId, fromPage } from "../dom.js";
import { findLabel } from "../finder.js";
import { timelineAt } from "../links.js";
import { onScale, ratingOfKey, shareOf, stepOf } from "../scale.js";
import { Assignment } from "./assignment.js";
import { bindLabelCommands } from "./commands.js";
import { bindModes } from "./modes.js";
import { Playback } from "./playback.js";
import { drawQuestions } from "./questions.js";
import { Session, SHORTEST_MS } from "./session.js";
import { drawStatus } from "./status.js";

const FETCHED_AHEAD = 4;
/** The share of a continuous scale that one key press moves a rating by. */
const NUDGE = 1 / 40;
const JUMPS = 10;

/** @type {Setup} */
const setup = fromPage("setup");

export class Page {
  #playback = new Playback({
    onResize: (span) => this.session.resize(span),
    onSeek: (ms) => this.#playback.playFrom(ms, this.session.card, this.session.card.item.window),
  });
  player = this.#playback.player;
  #stage = this.#playback.stage;
  #assignment;
  /** The card as it was last drawn. @type {import("./session.js").Card | undefined} */
  #shown;
  #isAdding = false;
  #drawTools;

  constructor() {
    this.denial = (!setup.naming && setup.hunt?.denial) || "";
    this.session = new Session(setup);
    this.#drawTools = bindLabelCommands(this);
    this.session.addEventListener("change", () => this.#draw());
    this.#assignment = setup.assignment && new Assignment(setup.assignment, this.session, setup.item);
    this.#assignment?.addEventListener("change", () => this.#draw());
    byId("unskip").addEventListener("click", async ({ currentTarget: button }) => {
      button.blur();
      await call("POST", inProject("skips/clear/"), { tiers: setup.tiers }).finally(() => this.session.feed.refill());
    });
  }

  /** Nothing can be labelled before it can be seen and heard. */
  get isReady() {
    return Boolean(this.#playback.clip);
  }

  get item() {
    return setup.item;
  }

  /** Move the playhead, to skim a long stretch. @param {1 | -1} direction */
  jump(direction) {
    const { card } = this.session;
    const ms = (this.player.position ?? card.start_ms) + (direction * (card.end_ms - card.start_ms)) / JUMPS;
    this.#playback.playFrom(Math.round(Math.max(card.start_ms, ms)), card, card.item.window);
  }

  get hasLabels() {
    return this.tier.labels.length > 0;
  }

  get isRating() {
    return this.isReady && this.tier.kind === "rating";
  }

  get canAccept() {
    return this.isReady && Boolean(this.session.question.suggestion || this.#isSomeoneNew || (this.isRating ? this.session.card.draft !== undefined : !this.hasLabels));
  }

  play(span = this.session.card) {
    this.#playback.play(span);
  }

  /** @param {number | undefined} rating */
  rate(rating, accepted = false) {
    if (rating !== undefined) this.session.rate(this.tier, rating, accepted);
  }

  /** Move the rating that Enter will give. @param {1 | -1} direction */
  nudge(direction) {
    const [{ card, question }, { tier }] = [this.session, this];
    const from = card.draft ?? card.answers[tier.id]?.rating ?? question.suggestion?.rating ?? (tier.low + tier.high) / 2;
    this.session.propose(onScale(tier, shareOf(tier, from) + stepOf(tier, direction, NUDGE)));
  }

  chooseNumber(number) {
    if (this.isRating) return this.rate(ratingOfKey(this.tier, String(number)));
    const label = this.tier.labels[number - 1];
    if (label) this.session.answer(label);
    else if (!this.hasLabels) this.find();
  }

  accept() {
    const { card, question } = this.session;
    if (this.isRating) return this.rate(card.draft ?? question.suggestion.rating, card.draft === undefined);
    const label = this.tier.labels.find(({ id }) => id === this.session.question.suggestion?.label);
    if (label) this.session.answer(label, true);
    else if (this.#isSomeoneNew) this.addSpeaker();
    else if (!this.hasLabels) this.find();
  }

  async addSpeaker() {
    const [{ session }, { card }] = [this, this.session];
    if (this.#isAdding) return;
    this.#isAdding = true;
    try {
      const label = await call("POST", inProject("speakers/"));
      session.feed.addLabel(label);
      if (session.card === card) session.answer(label);
    } catch (error) {
      this.#stage.notify(error.message);
    } finally {
      this.#isAdding = false;
    }
  }

  get #isSomeoneNew() {
    const { card, question } = this.session;
    return question.someone_new && !card.answers[question.tier];
  }

  deny() {
    if (this.isReady) this.session.deny(`Marked “${this.denial}”`);
  }

  find() {
    const { session } = this;
    findLabel(this.tier, { onAdd: (label) => session.feed.addLabel(label), onChoose: (label) => session.answer(label) });
  }

  split() {
    const [{ card }, { cursor }] = [this.session, this.#stage];
    const inside = cursor !== null && card.start_ms + SHORTEST_MS <= cursor && cursor <= card.end_ms - SHORTEST_MS;
    this.session.split(inside ? cursor : quietestPoint(this.#playback.clip, card));
  }

  moveEdge(edge) {
    const ms = this.#stage.cursor ?? this.player.position;
    this.#stage.setCursor(null); // it is used up: the other edge must not jump there too
    if (ms !== null) this.session.resize(this.#stage.withEdge(edge, Math.round(ms)));
  }

  get #tiers() {
    return new Map(this.session.feed.standing.tiers.map((standing) => [standing.tier.id, standing]));
  }

  get tier() {
    return this.#tiers.get(this.session.question.tier).tier;
  }

  #draw() {
    const { session } = this;
    const [before, card] = [this.#shown, session.card];
    this.#shown = card;
    drawStatus(session, setup, this.#assignment);
    if (card?.item !== before?.item) this.#playback.turnTo(card?.item, () => this.#announce());
    else if (this.isReady && (card.start_ms !== before.start_ms || card.end_ms !== before.end_ms)) this.#announce();
    if (card) {
      this.#stage.showSpan(card);
      if (session.isBlind) byId("name").removeAttribute("href");
      else byId("name").href = timelineAt({ ...card, recording: card.item.recording, channel: card.item.channel }, session.question.tier);
      const asking = (act) => (index, ...rest) => {
        if (!this.isReady) return;
        session.ask(index);
        act(...rest);
      };
      const handlers = { onChoose: asking((label) => session.answer(label)), onRate: asking((rating) => this.rate(rating)), onFind: asking(() => this.find()), onDeny: () => this.deny(), onNew: asking(() => this.addSpeaker()) };
      drawQuestions(card, this.#tiers, this.denial, handlers);
      byId("is-check").hidden = !card.item.is_blind;
    }
    this.#drawTools();
    const { upcoming, check } = session.feed;
    for (const item of upcoming.slice(0, FETCHED_AHEAD).concat(check ?? [])) clipOf(item, this.player.context);
  }

  #announce() {
    this.#drawTools();
    this.#playback.announce(this.session.card);
  }
}

new Page();
bindModes();
// Until the page has loaded its buttons are hidden, and could not take the focus.
if (setup.offersRating) addEventListener("load", () => byId("new-ratings")?.showModal());
