/**
 * The only module that touches the microphone.
 *
 * @typedef {{features: Uint8Array, ended: number}} Heard a window, and when it ended by this device's clock
 */
import { sleep } from "../dom.js";
import { changed, unlessAborted } from "./changes.js";
import { packed, RATE, WINDOW_MS } from "./features.js";

/** The models know sound as it was recorded, not as it is cleaned for a call. */
const UNTOUCHED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };
const WAKING_MS = 5000;

/** Fires "level" with the worklet's `decibels` and `share` of a window, and "lost" when it is taken away. */
class Microphone extends EventTarget {
  /** @type {MediaStream | null} */
  stream = null;
  /** @type {AudioContext | null} */
  #context = null;
  #loaded;

  /** "held" is muted, but not given back. @returns {"on" | "held" | "off"} */
  get state() {
    if (!this.stream) return "off";
    return this.stream.getTracks()[0].enabled ? "on" : "held";
  }

  /** Call it in answer to a tap: phones start no audio otherwise. */
  prepare() {
    this.#context ??= new AudioContext({ latencyHint: "playback" });
    this.#context.onstatechange = () => this.#context.state === "interrupted" && this.#lose();
    this.#context.resume();
  }

  /** Opens it, for as long as the windows are read. @param {AbortSignal} signal @returns {AsyncGenerator<Heard>} */
  async *windows(signal) {
    await unlessAborted(this.#open(signal), signal);
    const processorOptions = { rate: RATE, length: (RATE * WINDOW_MS) / 1000 };
    const cutter = new AudioWorkletNode(this.#context, "windows", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit", processorOptions });
    const source = this.#context.createMediaStreamSource(this.stream);
    const start = (queue) => {
      cutter.port.onmessage = ({ data }) => {
        if (data.samples) queue.enqueue({ features: packed(data.samples), ended: Date.now() });
        else this.dispatchEvent(new CustomEvent("level", { detail: data }));
      };
    };
    const reader = new ReadableStream({ start }).getReader();
    source.connect(cutter);
    try {
      for (;;) yield (await unlessAborted(reader.read(), signal)).value;
    } finally {
      source.disconnect();
      cutter.port.onmessage = null;
      cutter.port.postMessage("close");
    }
  }

  /** Between probes: give it back, unless the browser would then ask for it again. */
  async rest() {
    if ((await permission())?.state === "granted") return this.close();
    this.#enable(false);
  }

  close() {
    for (const track of this.stream?.getTracks() ?? []) track.stop();
    this.stream = null;
    this.#context?.suspend();
    changed();
  }

  /** @param {AbortSignal} signal */
  async #open(signal) {
    const stream = this.stream ?? (await navigator.mediaDevices.getUserMedia({ audio: UNTOUCHED }));
    const [track] = stream.getTracks();
    if (signal.aborted) return track.stop(); // stopped while the browser was asking
    this.stream = stream;
    track.onended = track.onmute = () => this.#lose();
    this.#enable(true);
    await (this.#loaded ??= this.#context.audioWorklet.addModule(new URL("worklet.js", import.meta.url)).catch((error) => {
      this.#loaded = null;
      throw error;
    }));
    await Promise.race([this.#context.resume(), sleep(WAKING_MS)]);
    if (track.muted || this.#context.state !== "running") throw new DOMException("The microphone gives no sound.", "NotReadableError");
  }

  #enable(enabled) {
    for (const track of this.stream?.getTracks() ?? []) track.enabled = enabled;
    changed();
  }

  #lose() {
    this.dispatchEvent(new Event("lost"));
  }
}

/** Null where the browser will not say. @returns {Promise<PermissionStatus | null>} */
export const permission = () => navigator.permissions.query({ name: "microphone" }).catch(() => null);

export const microphone = new Microphone();
