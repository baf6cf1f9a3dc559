/** Draws the sound in view: its ruler, waveform, spectrogram and pitch. */
import { call, inProject, request } from "../api.js";
import { cleared, colour } from "../canvas.js";
import { clock } from "../clock.js";
import { byId } from "../dom.js";
import { COLUMNS, Tiles, zoomOf } from "./tiles.js";
import { clamp } from "./view.js";

const TICKS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000, ...[1, 2, 5, 10, 15, 30, 60, 120, 240, 480].map((n) => n * 60_000)];
const PIXELS_A_TICK = 84;
const FULL_SCALE = 32767;
/** A short view is scaled to its own peak, as in Praat. A long one keeps one scale, so that panning compares levels. */
const [FITTED_BELOW_MS, MOST_MAGNIFIED] = [5000, 16];
/** Pitch comes in tiles of 16.384 s, with a value every 10 ms. */
const [PITCH_ZOOM, PITCH_STEP_MS] = [11, 10];
const LONGEST_PITCH_MS = 120_000;
const [LOWEST_HZ, HIGHEST_HZ] = [60, 600];
// The spectrogram is dark in both themes.
const [PITCH_COLOUR, ON_SPECTROGRAM, HALO] = ["#5eead4", "#d8dbe8", "#0d0f1c"];

export class Signal {
  #pitchInView = [];
  /** Whether the waveform in view is all there. */
  isComplete = false;
  #hasBegun = false;

  /** @param {import("./main.js").Recording} recording @param {import("./view.js").View} view @param {() => void} onChange */
  constructor(recording, view, onChange) {
    Object.assign(this, { recording, view });
    const url = (path, query) => inProject(`recordings/${recording.id}/${path}/`, query);
    const get = (kind, tile, variant) => request("GET", url(`tiles/${kind}`, { ...tile, ...variant }));
    const loads = {
      waveform: async (tile, variant) => new Int16Array(await (await get("waveform", tile, variant)).arrayBuffer()),
      spectrogram: async (tile, variant) => createImageBitmap(await (await get("spectrogram", tile, variant)).blob()),
      pitch: (_, variant, [start_ms, end]) => call("GET", url("pitch", { start_ms, end_ms: Math.min(end, recording.duration_ms), ...variant })),
    };
    /** One for each channel that is drawn apart. */
    this.waveforms = Array.from({ length: recording.apart || 1 }, () => new Tiles({ load: loads.waveform, onChange, most: 400, atOnce: recording.apart ? 2 : 4 }));
    this.spectrogram = new Tiles({ load: loads.spectrogram, onChange, most: 32, atOnce: 2 });
    this.pitch = new Tiles({ load: loads.pitch, onChange, most: 40, atOnce: 1 });
  }

  get trouble() {
    return this.waveforms.find(({ trouble }) => trouble)?.trouble || this.spectrogram.trouble || this.pitch.trouble;
  }

  /** @param {import("./settings.js").Settings} settings @param {(canvas: HTMLCanvasElement) => number} heightOf */
  draw({ channel, gain, window, pitch }, heightOf) {
    const [heard, { width }] = [channel ? { channel } : {}, this.view];
    const on = (id) => [cleared(byId(id), width, heightOf(byId(id))), heightOf(byId(id))];
    this.#ruler(...on("ruler"));
    this.#waveforms(...on("waveform"), channel, gain);
    const [context, height] = on("spectrogram");
    // The waveform is what makes the page usable, so its tiles go first.
    this.#hasBegun ||= this.isComplete;
    if (window && this.#hasBegun) this.#spectrogram(context, height, { ...heard, window_ms: window, gain_db: gain });
    else this.spectrogram.rest();
    if (pitch) this.#pitch(context, height, heard);
    else this.pitch.rest();
  }

  /** Show the frequency under the pointer, and the pitch at its moment. @param {PointerEvent | null} event */
  readOut(event, { window, pitch } = {}) {
    const ms = this.view.ms(event?.offsetX ?? 0);
    const tile = pitch && this.#pitchInView.find(({ from, to }) => ms >= from && ms < to);
    const f0 = tile && tile.data[Math.round((ms - tile.start) / PITCH_STEP_MS)];
    const hz = event && window && Math.round((this.recording.highest_hz * (1 - event.offsetY / event.target.clientHeight)) / 10) * 10;
    const text = event ? [clock(ms, 3), hz && `${hz.toLocaleString("en")} Hz`, f0 && `pitch ${f0.toFixed(1)} Hz`].filter(Boolean).join(" · ") : "";
    if (byId("readout").textContent !== text) byId("readout").textContent = text;
  }

  #ruler(context, height) {
    const { view } = this;
    const step = TICKS_MS.find((ms) => ms / view.msPerPixel >= PIXELS_A_TICK) ?? TICKS_MS.at(-1);
    const decimals = Math.max(0, 3 - Math.floor(Math.log10(step)));
    context.fillStyle = colour("muted");
    for (let ms = Math.floor(view.start / step) * step; ms < view.end; ms += step) {
      context.fillRect(Math.round(view.x(ms)), 4, 1, height);
      context.fillText(clock(ms, decimals), view.x(ms) + 5, height / 2);
    }
  }

  #waveforms(context, height, chosen, gain) {
    const isApart = this.recording.apart && !chosen;
    const shown = isApart ? this.waveforms : this.waveforms.slice(0, 1);
    for (const tiles of this.waveforms.slice(shown.length)) tiles.rest();
    shown.forEach((tiles, row) => {
      const channel = isApart ? row + 1 : chosen;
      this.#waveform(context, tiles, channel ? { channel } : {}, gain, row, shown.length);
      context.fillStyle = colour("line");
      if (row) context.fillRect(0, Math.round((row * height) / shown.length), this.view.width, 1);
    });
    [...byId("channel-names").children].forEach((name, row) => (name.hidden = !isApart && row + 1 !== Number(chosen)));
    this.isComplete = shown.every(({ isComplete }) => isComplete);
  }

  #waveform(context, tiles, variant, gain, row, rows) {
    const { view } = this;
    const pixels = context.canvas.width;
    const [lows, highs] = [new Float32Array(pixels).fill(Infinity), new Float32Array(pixels).fill(-Infinity)];
    const msPerPixel = view.length / pixels;
    for (const { data, start, columnMs, from, to } of tiles.pieces(Math.floor(zoomOf(view.msPerPixel)), view.start, view.end, variant)) {
      const last = Math.min(COLUMNS, Math.ceil((to - start) / columnMs));
      for (let column = Math.floor((from - start) / columnMs); column < last; column++) {
        const left = (start + column * columnMs - view.start) / msPerPixel;
        const right = Math.max(Math.floor(left) + 1, Math.floor(left + columnMs / msPerPixel));
        for (let x = Math.max(0, Math.floor(left)); x < right; x++) {
          lows[x] = Math.min(lows[x], data[2 * column]);
          highs[x] = Math.max(highs[x], data[2 * column + 1]);
        }
      }
    }
    const [half, thickness] = [context.canvas.height / rows / 2, Math.max(1, Math.round(devicePixelRatio))];
    const middle = (2 * row + 1) * half;
    const loud = this.recording.loud * FULL_SCALE;
    // Channels that are apart keep one scale, or what bleeds into one would look like its own voice.
    const peak = rows > 1 ? loud : highs.reduce((most, high, x) => Math.max(most, high, -lows[x]), loud / MOST_MAGNIFIED);
    const scale = (0.92 * half * 10 ** (gain / 20)) / (view.length < FITTED_BELOW_MS ? peak : loud);
    context.save();
    context.resetTransform();
    context.fillStyle = colour("accent");
    for (let x = 0; x < pixels; x++) {
      if (lows[x] > highs[x]) continue;
      // Reaching to the column before makes one line of single samples.
      const joins = x > 0 && lows[x - 1] <= highs[x - 1];
      const [low, high] = joins ? [Math.min(lows[x], highs[x - 1]), Math.max(highs[x], lows[x - 1])] : [lows[x], highs[x]];
      const [up, down] = [high, low].map((sample) => clamp(sample * scale, -half, half));
      context.fillRect(x, Math.round(middle - up), 1, Math.max(thickness, Math.round(up - down)));
    }
    context.restore();
  }

  #spectrogram(context, height, variant) {
    const { view } = this;
    // Tiles meet on whole pixels of the screen, or a hairline would show between them.
    const sharpness = context.canvas.width / view.width;
    const at = (ms) => Math.round(view.x(ms) * sharpness) / sharpness;
    for (const { data, start, columnMs, from, to } of this.spectrogram.pieces(Math.round(zoomOf(view.msPerPixel)), view.start, view.end, variant)) {
      context.drawImage(data, (from - start) / columnMs, 0, (to - from) / columnMs, data.height, at(from), 0, at(to) - at(from), height);
    }
  }

  #pitch(context, height, variant) {
    const { view } = this;
    const note = (text, x, y, fill) => {
      Object.assign(context, { strokeStyle: HALO, lineWidth: 3, fillStyle: fill, textAlign: "right", lineJoin: "round" });
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    };
    if (view.length > LONGEST_PITCH_MS) {
      this.pitch.rest();
      return note("Zoom in to two minutes or less to see the pitch.", view.width - 8, 14, ON_SPECTROGRAM);
    }
    const y = (hz) => height * (1 - Math.log(hz / LOWEST_HZ) / Math.log(HIGHEST_HZ / LOWEST_HZ));
    context.beginPath();
    let [last, lastMs] = [0, 0];
    this.#pitchInView = this.pitch.pieces(PITCH_ZOOM, view.start, view.end, variant);
    for (const { data, start, from, to } of this.#pitchInView) {
      const end = Math.min(data.length, (to - start) / PITCH_STEP_MS + 1);
      for (let index = Math.floor((from - start) / PITCH_STEP_MS); index < end; index++) {
        const [hz, ms] = [data[index], start + index * PITCH_STEP_MS];
        const goesOn = last && ms - lastMs <= PITCH_STEP_MS && Math.abs(Math.log2(hz / last)) < 0.4;
        if (hz) context[goesOn ? "lineTo" : "moveTo"](view.x(ms), y(hz));
        [last, lastMs] = [hz, ms];
      }
    }
    for (const [strokeStyle, lineWidth] of [[HALO, 4], [PITCH_COLOUR, 2]]) Object.assign(context, { strokeStyle, lineWidth, lineJoin: "bevel" }).stroke();
    for (const hz of [100, 200, 400]) note(`${hz === 400 ? "pitch " : ""}${hz} Hz –`, view.width, y(hz), PITCH_COLOUR);
  }
}
