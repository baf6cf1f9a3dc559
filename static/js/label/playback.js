/** Fetches an item's clip, draws it on the stage, and plays it. */
import { clipOf } from "../clips.js";
import { sleep } from "../dom.js";
import { Player } from "../player.js";
import { Stage } from "./stage.js";

const RETRY_MS = 1500;

export class Playback {
  player = new Player();
  stage;
  /** Once it is drawn. @type {import("../clips.js").Clip | null} */
  clip = null;
  #turn = 0;

  /** @param {ConstructorParameters<typeof Stage>[0]} handlers */
  constructor(handlers) {
    this.stage = new Stage(handlers);
    this.player.addEventListener("change", () => {
      this.stage.follow(this.player);
      if (this.clip) this.stage.notify(this.player.isBlocked ? "Press Space to hear it." : this.player.trouble);
    });
  }

  /** @param {import("./feed.js").Item | undefined} item @param {() => void} onReady unless another comes first */
  async turnTo(item, onReady) {
    const turn = ++this.#turn;
    this.clip = null;
    this.player.stop();
    if (!item) return;
    this.stage.begin(item);
    this.stage.notify();
    while (turn === this.#turn) {
      try {
        const clip = await clipOf(item, this.player.context);
        if (turn === this.#turn) await this.stage.draw(clip, item);
        if (turn !== this.#turn) return;
        this.clip = clip;
        return onReady();
      } catch (error) {
        if (turn === this.#turn) this.stage.notify(`${error.message} Trying again; S skips this one.`);
        await sleep(RETRY_MS);
      }
    }
  }

  /** @param {import("./feed.js").Span} span */
  play(span) {
    this.player.play(this.clip, span);
  }

  /** To the end of the span, or from beyond it to the end of its context. */
  playFrom(ms, { end_ms }, context) {
    if (this.clip) this.play({ start_ms: ms, end_ms: ms < end_ms ? end_ms : Math.max(ms, context.end_ms) });
  }

  /** @param {import("./feed.js").Span} span */
  announce(span) {
    this.play(span);
    performance.mark("earmark:ready");
  }
}
