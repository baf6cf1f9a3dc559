/** Plays segments from anywhere in the project, one at a time or one after another. */
import { soundOf } from "../clips.js";
import { sleep } from "../dom.js";
import { Player } from "../player.js";

/** Of a longer stretch, this much is heard and drawn. */
const LONGEST_MS = 60_000;
const BETWEEN_MS = 250;

/** @param {import("../label/feed.js").Span} span */
export const heardOf = ({ start_ms, end_ms }) => ({ start_ms, end_ms: Math.min(end_ms, start_ms + LONGEST_MS) });

export class Listener extends EventTarget {
  player = new Player();
  /** What is being played, or is about to be. @type {import("../label/feed.js").Place | null} */
  current = null;
  trouble = "";
  #turn = 0;

  /** @param {...import("../label/feed.js").Place} places */
  async play(...places) {
    this.stop();
    const [turn, { player }] = [this.#turn, this];
    const load = (place) => soundOf(place, heardOf(place), player.context);
    try {
      for (const [index, place] of places.entries()) {
        if (index) await sleep(BETWEEN_MS);
        const clip = await load(place);
        if (turn !== this.#turn) return;
        player.play(clip, clip.window);
        this.#show(place);
        if (places[index + 1]) load(places[index + 1]);
        while (turn === this.#turn && player.position !== null) await new Promise((resolve) => player.addEventListener("change", resolve, { once: true }));
      }
      if (turn === this.#turn) this.#show(null);
    } catch (error) {
      if (turn === this.#turn) this.#show(null, error.message);
    }
  }

  stop() {
    this.#turn += 1;
    this.player.stop();
    this.#show(null);
  }

  #show(current, trouble = "") {
    Object.assign(this, { current, trouble });
    this.dispatchEvent(new Event("change"));
  }
}
