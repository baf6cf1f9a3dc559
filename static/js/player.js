/** Plays part of a clip, to the sample. A media element would stop late, which matters for a sound of 60 ms. */
import { peakOf } from "./clips.js";
import { Transport } from "./transport.js";

// Quiet clips are raised towards this peak. Loud ones are left as they are, since loudness says something.
const LEAST_PEAK = 0.3;
const MOST_GAIN = 30;
const FADE_S = 0.002; // just enough to take the click off a cut

export class Player extends EventTarget {
  context = new AudioContext({ latencyHint: "interactive" });
  /** @type {{source: AudioBufferSourceNode, began: number, from: number} | null} */
  #playing = null;
  /** Plays what is too long to decode. */
  #transport = new Transport(0);

  constructor() {
    super();
    this.context.addEventListener("statechange", () => this.#changed());
    this.#transport.addEventListener("change", () => this.#changed());
    for (const gesture of ["keydown", "pointerup"]) addEventListener(gesture, () => this.context.resume());
  }

  /** Browsers keep a page silent until it has had a key press or a click. */
  get isBlocked() {
    return this.context.state !== "running" && !(navigator.userActivation?.hasBeenActive ?? false);
  }

  /** Milliseconds into the recording, or null if nothing is playing. */
  get position() {
    return this.#playing ? this.#playing.from + (this.context.currentTime - this.#playing.began) * 1000 : this.#transport.position;
  }

  /** Why a long stretch could not be played, if it could not. */
  get trouble() {
    return this.#transport.trouble;
  }

  /** @param {import("./clips.js").Clip} clip @param {import("./label/feed.js").Span} span */
  play(clip, { start_ms, end_ms }) {
    this.stop();
    const { context } = this;
    context.resume();
    const [now, seconds] = [context.currentTime, (end_ms - start_ms) / 1000];
    const level = Math.min(MOST_GAIN, Math.max(1, LEAST_PEAK / peakOf(clip, { start_ms, end_ms })));
    if (!clip.sound) return this.#stream(clip, { start_ms, end_ms }, level);
    const source = new AudioBufferSourceNode(context, { buffer: clip.sound });
    const volume = new GainNode(context, { gain: 0 });
    volume.gain.setValueAtTime(0, now).linearRampToValueAtTime(level, now + FADE_S);
    source.connect(volume).connect(context.destination);
    source.start(now, (start_ms - clip.window.start_ms) / 1000, seconds);
    source.onended = () => {
      volume.disconnect();
      if (this.#playing?.source === source) this.stop();
    };
    this.#playing = { source, began: now, from: start_ms };
    this.#changed();
  }

  #stream({ recording }, span, level) {
    if (this.isBlocked) return;
    this.#transport.recording = recording;
    this.#transport.configure({ speed: 1, gain: 20 * Math.log10(level), channel: null });
    this.#transport.play(span, true);
  }

  stop() {
    if (this.#transport.isPlaying) this.#transport.stop();
    this.#playing?.source.stop();
    this.#playing = null;
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
