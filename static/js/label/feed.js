/**
 * The queue as this tab sees it: the next few items, leased and kept fresh, and how the project stands.
 *
 * @typedef {{start_ms: number, end_ms: number}} Span
 * @typedef {Span & {recording: number, channel?: number | null}} Place
 * @typedef {{tier: number, suggestion: {label?: number, confidence?: number, rating?: number} | null, someone_new?: boolean}} Question
 * @typedef {Place & {name: string, duration_ms: number, window: Span, is_piece: boolean, reason: string, questions: Question[], is_blind: boolean}} Item
 */
import { call, inProject, newId } from "../api.js";

const AHEAD = 6;
const AHEAD_IN_COMPANY = 12;
const ITEMS_BETWEEN_CHECKS = 4;
const MOST_IN_HAND = 200;
const SOON_MS = 400;
const IDLE_MS = 3000;
const RENEW_MS = 45_000;

/** @param {Place} a @param {Place} b */
const overlap = (a, b) => a.recording === b.recording && a.channel === b.channel && a.start_ms < b.end_ms && b.start_ms < a.end_ms;

export class Feed extends EventTarget {
  /** @type {Item[]} */
  upcoming = [];
  /** The `standing` of the last answer. */
  standing = null;
  /** Why the last request failed, if it did. @type {import("../api.js").ApiError | null} */
  trouble = null;
  /** The next check. @type {Item | null} */
  check = null;
  #sinceCheck = 0;
  #asking;
  #inHand;
  #holder = inheritHolder();
  /** What was handed out after the request under way was sent. Null if none is. @type {Item[] | null} */
  #takenSince = null;
  /** The labels that this tab has added since the last request was sent. Its answer may not have them. */
  #addedSince = [];
  #again = false;
  #timer = 0;

  /**
   * @param {{tiers: number[], hunt: number | null, assignment: number | null, naming: boolean}} asking
   * @param {() => Place[]} inHand what is on screen or not saved yet
   */
  constructor(asking, inHand) {
    super();
    this.#asking = asking;
    this.#inHand = inHand;
    addEventListener("pagehide", () => {
      sessionStorage.setItem("earmark:holder", this.#holder);
      call("DELETE", inProject(`queue/${this.#holder}/`), undefined, { keepalive: true }).catch(() => {});
    });
    document.addEventListener("visibilitychange", () => document.hidden || this.refill());
  }

  next() {
    const isDue = this.check && this.#sinceCheck >= ITEMS_BETWEEN_CHECKS;
    const item = isDue ? this.check : this.upcoming.shift();
    if (isDue) [this.check, this.#sinceCheck] = [null, 0];
    else if (item) this.#sinceCheck += 1;
    if (item) this.#takenSince?.push(item);
    return item;
  }

  /** @param {import("../choices.js").Label & {tier: number}} label one that this tab has just made */
  addLabel(label) {
    this.#addedSince.push(label);
    this.#listAdded();
  }

  get isLow() {
    return this.upcoming.length < (this.#hasCompany ? AHEAD_IN_COMPANY : AHEAD) / 2;
  }

  /**
   * Alone, a person gets what the newest round wants most. In company a round ends every few seconds, so the tab keeps
   * the items whose clips it has fetched, and asks only when it runs low.
   */
  keepUp() {
    if (!this.#hasCompany) this.refill();
    else if (this.isLow && !this.#takenSince) this.refill({ keep: true });
  }

  get #hasCompany() {
    return this.standing?.held > 0;
  }

  async refill({ keep = false } = {}) {
    this.#again = Boolean(this.#takenSince);
    if (this.#again) return;
    clearTimeout(this.#timer);
    [this.#takenSince, this.#addedSince] = [[], []];
    const waiting = keep ? this.upcoming.concat(this.check ?? []) : [];
    const wanted = keep ? { count: AHEAD_IN_COMPANY - this.upcoming.length, check: !this.check } : { count: AHEAD, check: true };
    const in_hand = [...this.#inHand(), ...waiting].slice(-MOST_IN_HAND).map(({ recording, start_ms, end_ms, channel }) => ({ recording, start_ms, end_ms, channel }));
    try {
      const answer = await call("POST", inProject("queue/"), { ...this.#asking, holder: this.#holder, ...wanted, in_hand });
      const isNew = (item) => !this.#takenSince.some((taken) => overlap(item, taken));
      const fresh = answer.items.filter(isNew);
      if (wanted.check) this.check = answer.check && isNew(answer.check) ? answer.check : null;
      // A new round reorders the queue. The item whose clip was fetched first stays next, if it is still wanted.
      const kept = keep ? this.upcoming : fresh.filter((item) => this.upcoming[0] && overlap(item, this.upcoming[0]));
      this.upcoming = [...new Set([...kept, ...fresh])];
      [this.standing, this.trouble] = [answer.standing, null];
      this.#listAdded();
    } catch (error) {
      this.trouble = error;
      if (error.passing === false) [this.upcoming, this.check] = [[], null]; // its hunt or its tier is gone
    }
    this.#takenSince = null;
    this.#timer = setTimeout(() => this.refill(), this.#again ? 0 : this.#pause());
    this.dispatchEvent(new Event("change"));
  }

  #listAdded() {
    for (const label of this.#addedSince) {
      const { labels } = this.standing.tiers.find(({ tier }) => tier.id === label.tier).tier;
      if (!labels.some(({ id }) => id === label.id)) labels.push(label);
      // A voice that was new may be this speaker's.
      for (const question of this.upcoming.flatMap(({ questions }) => questions)) if (question.tier === label.tier) question.someone_new = false;
    }
  }

  #pause() {
    const low = this.isLow;
    if (this.trouble) return this.trouble.passing === false ? RENEW_MS : IDLE_MS / 2;
    if (this.#hasCompany && !low) return this.standing.training ? RENEW_MS / 5 : RENEW_MS;
    if (this.standing.training || (this.standing.adding && low)) return SOON_MS;
    return (low || this.standing.adding) && !document.hidden ? IDLE_MS : RENEW_MS;
  }
}

/** A reloaded tab goes on with its own leases. A duplicated one finds nothing stored, and gets others. */
function inheritHolder() {
  const holder = sessionStorage.getItem("earmark:holder") ?? newId();
  sessionStorage.removeItem("earmark:holder");
  return holder;
}
