/** The label page in practice: a settled item, an answer, and then what was settled. */
import { call, inProject } from "../api.js";
import { clipOf } from "../clips.js";
import { bindCommands } from "../commands.js";
import { byId, element, fromPage, sleep } from "../dom.js";
import { findLabel } from "../finder.js";
import { showGuidelines } from "../guidelines/dialog.js";
import { ratingOfKey, written } from "../scale.js";
import { Playback } from "./playback.js";
import { drawQuestions } from "./questions.js";

const RETRY_MS = 3000;
const BATCH = 10;
const LARGEST_BATCH = 50;

/** @type {{tier: import("../choices.js").Tier, answered: number, right: number}} */
const { tier, ...score } = fromPage("setup");
const isRating = tier.kind === "rating";
const keyOf = ({ recording, channel, start_ms, end_ms }) => [recording, channel, start_ms, end_ms].join();

class Practice {
  #playback = new Playback({ onResize: () => {}, onSeek: (ms) => this.#playback.playFrom(ms, this.#item, this.#item.window) });
  /** @type {import("./feed.js").Item | undefined} */
  #item;
  #upcoming = [];
  /** Those that were skipped on this visit. */
  #passed = new Set();
  /** The answer that was sent, and then what the server made of it. */
  #given = null;
  #feedback = null;
  #drawTools;

  constructor() {
    const heard = () => Boolean(this.#playback.clip);
    const open = () => heard() && !this.#given;
    const ends = { keys: ["Home", "End"], help: "Give the lowest or the highest rating", when: open, run: (key) => this.#answer({ rating: key === "Home" ? tier.low : tier.high }) };
    this.#drawTools = bindCommands([
      { keys: [..."1234567890"], caps: ["1 … 9"], help: "Give that label or rating", when: open, run: (key) => this.#choose(key) },
      isRating ? ends : { keys: ["/", "F"], help: "Find a label by typing", when: open, run: () => this.#find() },
      { keys: ["Enter", "ArrowRight"], help: "Go on to the next", when: () => this.#feedback, run: () => this.#next() },
      { keys: ["Space", "R"], button: "Replay", help: `Play the ${tier.unit || "segment"} again`, when: heard, run: () => this.#playback.play(this.#item) },
      { keys: ["C"], button: "Context", help: "Play it with what comes before and after", when: heard, run: () => this.#playback.play(this.#item.window) },
      { keys: ["Escape"], help: "Stop playing", run: () => this.#playback.player.stop() },
      { keys: ["G"], button: "Guidelines", help: "Read this tier’s guidelines, and hear its examples", run: () => showGuidelines(tier) },
      { keys: ["S"], button: "Skip", help: "Skip it", when: () => this.#item && !this.#given, run: () => this.#skip() },
    ]);
    byId("next").addEventListener("click", () => this.#next());
    this.#next();
  }

  #choose(key) {
    const value = isRating ? ratingOfKey(tier, key) : tier.labels[key - 1]?.id;
    if (value !== undefined) this.#answer({ [isRating ? "rating" : "label"]: value });
  }

  #find() {
    findLabel(tier, { onChoose: ({ id }) => this.#answer({ label: id }) });
  }

  #skip() {
    this.#passed.add(keyOf(this.#item));
    this.#next();
  }

  async #answer(value) {
    if (this.#given || !this.#playback.clip) return;
    const { recording, channel, start_ms, end_ms } = this.#item;
    this.#given = value;
    this.#draw();
    try {
      this.#feedback = await call("POST", inProject("practice/"), { recording, channel, start_ms, end_ms, tier: tier.id, ...value });
      score.answered += 1;
      score.right += this.#feedback.is_right;
      warn();
    } catch (error) {
      this.#given = null;
      warn(`${error.message} ${error.passing ? "Answer again." : "S skips it."}`);
    }
    this.#draw();
  }

  async #next() {
    [this.#item, this.#given, this.#feedback] = [undefined, null, null];
    this.#playback.turnTo(undefined);
    if (!this.#upcoming.length) this.#upcoming = await this.#fetch();
    const item = (this.#item = this.#upcoming.shift());
    warn();
    byId("work").hidden = byId("tools").hidden = !item;
    byId("empty").hidden = Boolean(item);
    this.#playback.turnTo(item, () => {
      this.#drawTools();
      this.#playback.announce(item);
    });
    if (item) this.#playback.stage.showSpan(item);
    byId("name").removeAttribute("title"); // it is no link here: the timeline shows the answer
    if (this.#upcoming[0]) clipOf(this.#upcoming[0], this.#playback.player.context);
    this.#draw();
  }

  async #fetch() {
    for (;;) {
      try {
        const items = await call("GET", inProject("practice/items/", { tier: tier.id, count: Math.min(BATCH + this.#passed.size, LARGEST_BATCH) }));
        return items.filter((item) => !this.#passed.has(keyOf(item))).map((item) => ({ ...item, reason: "Its label is settled. You are told it once you have answered." }));
      } catch (error) {
        warn(`${error.message} This page will go on by itself.`);
        await sleep(RETRY_MS);
      }
    }
  }

  #draw() {
    const card = { questions: [{ tier: tier.id, suggestion: null }], answers: this.#given ? { [tier.id]: this.#given } : {}, asking: 0 };
    const handlers = { onChoose: (_, { id }) => this.#answer({ label: id }), onRate: (_, rating) => this.#answer({ rating }), onFind: () => this.#given || this.#find() };
    drawQuestions(card, new Map([[tier.id, { tier }]]), "", handlers);
    this.#drawTools();
    byId("score").textContent = score.answered ? `${score.right} of ${score.answered} right.` : "";
    byId("feedback").hidden = !this.#feedback;
    if (!this.#feedback) return;
    const { is_right, settled_label, settled_rating, basis } = this.#feedback;
    const settled = isRating ? `rating is ${written(Number(settled_rating.toFixed(2)))}` : `label is “${tier.labels.find(({ id }) => id === settled_label)?.name ?? "a new one"}”`;
    byId("feedback").classList.toggle("warning", !is_right);
    byId("verdict").replaceChildren(element("b", {}, is_right ? "✓ Right." : "✗ Not this time."), ` The settled ${settled}. `, element("span", { className: "muted" }, basis));
  }
}

function warn(text = "") {
  Object.assign(byId("trouble"), { textContent: text, hidden: !text });
}

new Practice();
