/**
 * Recording into the project. Each second of audio is stored on the device as it comes, and a recording is uploaded once it
 * has ended, by this page or the next. Whoever writes or sends a recording holds a lock of its name.
 */
import { sleep } from "../dom.js";
import { sendInPieces } from "../pieces.js";
import { changed, onChange } from "./changes.js";
import { microphone } from "./microphone.js";
import { inStore, own, signedOut } from "./storage.js";

const PIECE_MS = 1000;
const BITS_PER_SECOND = 96_000;
/** Then the next begins, so that none grows past what a phone can send or a project takes. */
const LONGEST_MS = 4 * 3_600_000;
const LOOK_MS = 3000;
const TYPES = { webm: "audio/webm;codecs=opus", m4a: "audio/mp4" };

/** @param {string} name */
const piecesOf = (name) => IDBKeyRange.bound([name, 0], [name, Infinity]);

class Recorder {
  isChosen = false;
  /** When the present recording began, or 0. */
  since = 0;
  /** Why it stopped by itself. */
  trouble = "";
  /** By name, the recordings that have ended. @type {Map<string, {file?: File, news: string, isRefused?: boolean}>} */
  ended = new Map();
  /** @type {MediaRecorder | null} */
  #recorder = null;

  constructor() {
    onChange(() => this.#follow());
  }

  /** @param {boolean} isChosen */
  choose(isChosen) {
    this.isChosen = isChosen;
    if (isChosen) this.trouble = "";
    changed();
  }

  /** Take the choice back, and say why. @param {string} cause */
  halt(cause) {
    if (this.isChosen) this.trouble = `Recording has stopped: ${cause}. Anything recorded before is kept.`;
    this.choose(false);
  }

  async keepSending() {
    while (!signedOut.signal.aborted) {
      const keys = await inStore("audio", (store) => store.getAllKeys()).catch(() => []);
      for (const name of new Set(keys.map(([name]) => name))) {
        if (!this.ended.get(name)?.isRefused) navigator.locks.request(own(name), { ifAvailable: true }, (lock) => lock && this.#send(name));
      }
      await sleep(LOOK_MS);
    }
  }

  /** @param {string} name */
  async discard(name) {
    await inStore("audio", (store) => store.delete(piecesOf(name)));
    this.ended.delete(name);
    changed();
  }

  #follow() {
    const isDue = this.isChosen && microphone.state === "on";
    if (this.#recorder && (!isDue || Date.now() - this.since > LONGEST_MS)) {
      this.#recorder.stop();
      [this.#recorder, this.since] = [null, 0];
    }
    if (!this.#recorder && isDue) this.#begin();
  }

  #begin() {
    const [extension, mimeType] = Object.entries(TYPES).find(([, type]) => MediaRecorder.isTypeSupported(type));
    const name = `live/${document.body.dataset.user}-${new Date().toISOString().replaceAll(/[:.]/g, "")}.${extension}`;
    const recorder = new MediaRecorder(microphone.stream, { mimeType, audioBitsPerSecond: BITS_PER_SECOND });
    let [index, stored] = [0, Promise.resolve()];
    recorder.ondataavailable = ({ data: blob }) => {
      const piece = { name, index: index++, blob };
      // Once a piece has failed no later one is stored, so what is there can be decoded.
      stored = stored.then(() => blob.size && inStore("audio", (store) => store.put(piece)));
      stored.catch(() => this.halt("this device has no room for it"));
    };
    recorder.onerror = () => this.halt("the browser could not go on");
    const stopped = new Promise((resolve) => (recorder.onstop = resolve));
    navigator.locks.request(own(name), () => stopped.then(() => stored).catch(() => {}));
    recorder.start(PIECE_MS);
    navigator.storage.persist?.();
    [this.#recorder, this.since] = [recorder, Date.now()];
  }

  /** @param {string} name */
  async #send(name) {
    const pieces = await inStore("audio", (store) => store.getAll(piecesOf(name)));
    if (!pieces.length) return; // another tab has sent it
    const file = new File(pieces.map(({ blob }) => blob), name.split("/").pop());
    const show = (state) => {
      this.ended.set(name, state);
      changed();
    };
    const report = (sent, trouble) => show({ file, news: trouble ? `Kept on this device. ${trouble}` : `Sending, ${Math.round((100 * sent) / file.size)}%` });
    try {
      report(0);
      await sendInPieces({ name, file, clips: false }, report);
      await inStore("audio", (store) => store.delete(piecesOf(name)));
      show({ news: "Sent to the project." });
    } catch (error) {
      show({ file, news: `Kept on this device, since it was refused. ${error.message}`, isRefused: true });
    }
  }
}

export const recorder = new Recorder();
