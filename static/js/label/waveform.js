/** The only module that touches wavesurfer. It is given peaks, and only draws. */
import WaveSurfer from "../../vendor/wavesurfer/wavesurfer.esm.js";
import { byId, onThemeChange, themeColour } from "../dom.js";

export class Waveform {
  #surfer;

  /** @param {HTMLElement} container @param {string} colour the name of a CSS variable */
  constructor(container, colour) {
    const colours = () => ({ waveColor: themeColour(colour), progressColor: themeColour(colour) });
    const cspNonce = byId("style-nonce").nonce;
    this.#surfer = WaveSurfer.create({ container, cspNonce, height: "auto", interact: false, cursorWidth: 0, ...colours() });
    onThemeChange(() => this.#surfer.setOptions(colours()));
  }

  /** @param {ArrayLike<number>[]} peaks heights above the line, then any below it @param {number} full the height that fills it */
  async draw(peaks, full) {
    const scaled = peaks.map((side) => side.map((height) => Math.min(1, (0.92 * height) / full)));
    // A newer drawing rejects the one that it replaces.
    await this.#surfer.load("", scaled, 1).catch(() => {});
  }
}
