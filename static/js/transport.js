/**
 * Plays the recording. What is played is always a file of its own, which the server cuts to the sample: so nothing
 * after a region can be heard, and the browser does the buffering, the looping and the change of speed.
 */
import { inProject } from "./api.js";
import { isSame, lengthOf } from "./timeline/lane.js";

/** The most that the server gives as one file. */
const LONGEST_MS = 60 * 60 * 1000;
/** Browsers drop the last moments of a file when they stretch time. This silence is what they drop. */
const PAUSE_MS = 150;
const TROUBLE_SHOWN_MS = 3000;

export class Transport extends EventTarget {
  /** Why the last attempt to play failed, if it did. */
  trouble = "";
  loops = false;
  #audio = new Audio();
  /** @type {GainNode | undefined} */
  #volume;
  #settings = { speed: 1, gain: 0, channel: null };
  /** All that is to be played, and the part of it that is loaded. @type {{span: Span, piece: Span, isRegion: boolean, channel?: number} | null} */
  #playing = null;

  /** @param {number} recording */
  constructor(recording) {
    super();
    this.recording = recording;
    this.#audio.addEventListener("ended", () => {
      const { span, piece, isRegion } = this.#playing;
      if (piece.end_ms < span.end_ms) this.#load(piece.end_ms);
      else if (this.loops && isRegion) this.#load(span.start_ms);
      else this.stop();
    });
    this.#audio.addEventListener("error", () => this.stop("The audio could not be loaded."));
  }

  get isPlaying() {
    return Boolean(this.#playing);
  }

  get isRegion() {
    return Boolean(this.#playing?.isRegion);
  }

  /** @param {import("./timeline/lane.js").Span} span */
  isPlayingOnly(span) {
    return this.isRegion && isSame(span, this.#playing.span);
  }

  /** Milliseconds into the recording, or null if nothing is playing. */
  get position() {
    const piece = this.#playing?.piece;
    return piece ? Math.min(piece.end_ms, piece.start_ms + Math.round(this.#audio.currentTime * 1000)) : null;
  }

  /** @param {import("./timeline/lane.js").Span} span @param {boolean} isRegion only a region loops @param {number | null} [channel] unless one is picked */
  play(span, isRegion, channel) {
    if (!lengthOf(span)) return;
    if (!this.#volume) {
      const context = new AudioContext();
      this.#volume = new GainNode(context);
      context.createMediaElementSource(this.#audio).connect(this.#volume).connect(context.destination);
    }
    this.#volume.context.resume();
    this.#playing = { span, isRegion, channel };
    this.#load(span.start_ms);
  }

  stop(trouble = "") {
    [this.#playing, this.trouble] = [null, trouble];
    this.#audio.removeAttribute("src");
    this.#audio.load();
    this.#changed();
    if (trouble) setTimeout(() => this.trouble && this.stop(), TROUBLE_SHOWN_MS);
  }

  toggleLoop() {
    this.loops = !this.loops;
    this.#apply();
    this.#changed();
  }

  /** @param {{speed: number, gain: number, channel: number | null}} settings `gain` in dB */
  configure(settings) {
    const isOtherSound = settings.channel !== this.#settings.channel;
    this.#settings = settings;
    if (isOtherSound && this.isPlaying) this.#load(this.position);
    else this.#apply();
  }

  #load(start_ms) {
    const channel = this.#settings.channel ?? this.#playing.channel;
    const piece = (this.#playing.piece = { start_ms, end_ms: Math.min(this.#playing.span.end_ms, start_ms + LONGEST_MS) });
    this.trouble = "";
    this.#audio.src = inProject(`recordings/${this.recording}/audio/`, { ...piece, pause_ms: PAUSE_MS, ...(channel && { channel }) });
    this.#apply();
    this.#audio.play().catch((error) => {
      // A newer request aborts this one, and a file that fails sends an event of its own.
      if (error.name === "NotAllowedError") this.stop("The browser did not let the audio start. Try again.");
    });
    this.#changed();
  }

  #apply() {
    if (!this.#playing) return;
    const { span, piece, isRegion } = this.#playing;
    this.#audio.defaultPlaybackRate = this.#audio.playbackRate = this.#settings.speed;
    this.#audio.loop = this.loops && isRegion && lengthOf(piece) === lengthOf(span);
    this.#volume.gain.value = 10 ** (this.#settings.gain / 20);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
