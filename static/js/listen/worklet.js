/** On the audio thread: cuts what the microphone gives into windows, and tells its level on the way. */
import { Resampler } from "./resampler.js";

const LEVELS_PER_WINDOW = 32;

class Windows extends AudioWorkletProcessor {
  #resampler;
  #window;
  #filled = 0;
  #energy = 0;
  #hasBegun = false;
  #latestStart = currentTime + 0.5;
  #isOpen = true;

  constructor({ processorOptions: { rate, length } }) {
    super();
    this.#resampler = new Resampler(sampleRate, rate);
    this.#window = new Float32Array(length);
    this.port.onmessage = () => (this.#isOpen = false);
  }

  /** @param {Float32Array[][]} inputs */
  process([[samples]]) {
    // A microphone that has just been opened gives zeros at first.
    this.#hasBegun ||= samples?.some(Boolean) || currentTime > this.#latestStart;
    if (samples && this.#hasBegun) for (const sample of this.#resampler.push(samples)) this.#take(sample);
    return this.#isOpen;
  }

  #take(sample) {
    const step = this.#window.length / LEVELS_PER_WINDOW;
    this.#window[this.#filled++] = sample;
    this.#energy += sample ** 2;
    if (this.#filled % step) return;
    this.port.postMessage({ decibels: 10 * Math.log10(this.#energy / step), share: this.#filled / this.#window.length });
    this.#energy = 0;
    if (this.#filled < this.#window.length) return;
    this.port.postMessage({ samples: this.#window });
    this.#filled = 0;
  }
}

registerProcessor("windows", Windows);
