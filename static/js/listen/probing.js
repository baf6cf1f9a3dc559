/** Listens for as long as the server says, and rests for as long as it says. With no answer, its last schedule holds. */
import { sleep } from "../dom.js";
import { backlog } from "./backlog.js";
import { changed, unlessAborted, until } from "./changes.js";
import { WINDOW_MS } from "./features.js";
import { microphone } from "./microphone.js";
import { recorder } from "./recorder.js";
import { server } from "./server.js";
import { sitting } from "./sitting.js";

/** While it rests, a notification can wake the probing, and a conversation can end. */
const ASK_MS = 10_000;

class Probing {
  /** The present rest, by this device's clock. @type {{from: number, to: number} | null} */
  rest = null;
  /** Whether the server has judged a window since listening began, or was last interrupted. */
  hasVerdict = false;
  /** Settles once the server has been told of the last stop. */
  ended = Promise.resolve();
  /** The latest request that makes the server take this device for listening. @type {Promise<any> | null} */
  #sent = null;

  start() {
    const before = this.ended;
    this.ended = sitting.begin("listening", (signal) => this.#listen(before, signal)).then(() => this.#finish());
  }

  async #finish() {
    recorder.choose(false);
    const sent = this.#sent;
    this.#sent = null;
    if (sent) await sent.then(() => server.attempt("POST", "stop/"));
  }

  /** @param {Promise<void>} before the last stop, which must not overtake this start @param {AbortSignal} signal */
  async #listen(before, signal) {
    this.#sent = before.then(() => server.attempt("POST", "start/"));
    try {
      for (;;) await this.#rest(await this.#probe(signal), signal);
    } catch (error) {
      // Listening is taken up again by itself, but recording is not: other people may be there by then.
      if (error.name === "AbortError") recorder.choose(false);
      else recorder.halt("listening was interrupted");
      throw error;
    } finally {
      Object.assign(this, { rest: null, hasVerdict: false });
    }
  }

  /** @returns {Promise<number>} for how many milliseconds to rest */
  async #probe(signal) {
    let unanswered = 0;
    for await (const heard of microphone.windows(signal)) {
      this.#sent = backlog.send(heard);
      const answer = await unlessAborted(Promise.race([this.#sent, sleep(WINDOW_MS)]), signal);
      unanswered = answer ? 0 : unanswered + 1;
      this.hasVerdict ||= Boolean(answer);
      const { windows, cycle_ms } = server.status.probing;
      const restMs = answer?.probing.rest_ms ?? (unanswered < windows ? 0 : cycle_ms - windows * WINDOW_MS);
      if (restMs > 0 && !recorder.isChosen) return restMs;
      changed();
    }
  }

  /** @param {number} ms @param {AbortSignal} signal */
  async #rest(ms, signal) {
    const rest = (this.rest = { from: Date.now(), to: Date.now() + ms });
    let timer = 0;
    const endIn = (left) => {
      rest.to = Date.now() + left;
      clearTimeout(timer);
      timer = setTimeout(() => ((rest.to = 0), changed()), left);
    };
    const ask = async () => {
      const answer = await server.attempt("GET");
      if (answer && this.rest === rest && answer.probing.rest_ms < rest.to - Date.now()) endIn(answer.probing.rest_ms);
    };
    const asking = setInterval(ask, ASK_MS);
    endIn(ms);
    try {
      await microphone.rest();
      await until(() => !rest.to || recorder.isChosen, signal);
    } finally {
      clearInterval(asking);
      clearTimeout(timer);
      this.rest = null;
    }
  }
}

export const probing = new Probing();
