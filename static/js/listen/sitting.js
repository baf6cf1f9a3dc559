/**
 * One use of the microphone, from the tap that starts it to the one that stops it: in one tab only, with the screen kept on,
 * and taken up again after an interruption.
 *
 * It pauses while the page is hidden, even where a browser would go on: the microphone is never on where nobody can see that.
 */
import { sleep } from "../dom.js";
import { changed, unlessAborted, until } from "./changes.js";
import { microphone } from "./microphone.js";

const RETRY_MS = 3000;
/** By the name of the browser's error. Any other may pass, so it is tried again. */
const FINAL = { NotAllowedError: "denied", SecurityError: "denied", NotSupportedError: "unsupported" };

class Sitting {
  /** @type {"" | "listening" | "enrolling"} */
  purpose = "";
  /** Why it does not hear. @type {"" | "hidden" | "taken" | "missing" | "denied" | "elsewhere" | "unsupported"} */
  obstacle = "";
  /** The last interruption. @type {{cause: string, from: number, to: number} | null} */
  gap = null;
  keepsAwake = true;
  #stop = new AbortController();
  #ended = Promise.resolve();

  /**
   * @param {"listening" | "enrolling"} purpose
   * @param {(signal: AbortSignal) => Promise<void>} work called again after each interruption, until it returns
   */
  async begin(purpose, work) {
    microphone.prepare();
    this.stop();
    const { signal } = (this.#stop = new AbortController());
    const sit = async () => {
      Object.assign(this, { purpose, obstacle: "", gap: null });
      await navigator.locks.request("earmark:microphone", { ifAvailable: true }, async (lock) => {
        if (lock) await this.#persevere(work, signal);
        else this.obstacle = "elsewhere";
      });
      this.purpose = "";
      changed();
    };
    await (this.#ended = this.#ended.then(sit));
  }

  stop() {
    this.#stop.abort();
    return this.#ended;
  }

  async #persevere(work, stop) {
    let from = 0;
    const hearsAgain = () => {
      if (!from) return;
      Object.assign(this, { gap: { cause: this.obstacle, from, to: Date.now() }, obstacle: "" });
      from = 0;
      changed();
    };
    microphone.addEventListener("level", hearsAgain);
    try {
      while ((this.obstacle = await this.#attempt(work, stop))) {
        if (Object.values(FINAL).includes(this.obstacle)) return;
        from ||= Date.now();
        changed();
        if (this.obstacle !== "hidden") await unlessAborted(sleep(RETRY_MS), stop);
        await until(() => !document.hidden, stop);
      }
    } catch (error) {
      if (!stop.aborted) throw error;
      this.obstacle = "";
    } finally {
      microphone.removeEventListener("level", hearsAgain);
    }
  }

  /** @returns {Promise<string>} what got in the way, if anything did */
  async #attempt(work, stop) {
    stop.throwIfAborted();
    const interruption = new AbortController();
    const signal = AbortSignal.any([stop, interruption.signal]);
    const interrupt = (cause) => () => interruption.abort(cause);
    document.addEventListener("visibilitychange", interrupt("hidden"), { signal });
    microphone.addEventListener("lost", interrupt("taken"), { signal });
    signal.onabort = () => microphone.close();
    const awake = navigator.wakeLock?.request().catch(() => null);
    Promise.resolve(awake).then((lock) => (this.keepsAwake = Boolean(lock)));
    changed();
    try {
      await work(signal);
      return "";
    } catch (error) {
      stop.throwIfAborted();
      if (interruption.signal.aborted) return interruption.signal.reason;
      if (!(error instanceof DOMException)) reportError(error);
      return FINAL[error.name] ?? (error.name === "NotFoundError" ? "missing" : "taken");
    } finally {
      interruption.abort();
      awake?.then((lock) => lock?.release());
    }
  }
}

document.addEventListener("visibilitychange", changed);

export const sitting = new Sitting();
