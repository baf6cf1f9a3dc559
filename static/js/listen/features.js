/** All that leaves the device of a window: its log-mel spectrogram, as `conversations.ml.windows.packed` makes it. */

export const RATE = 16_000;
export const WINDOW_MS = 2560;

const FRAME = 400;
const HOP = 160;
const BINS = FRAME / 2 + 1;
const BANDS = 80;

const turns = (wave) => Float64Array.from({ length: FRAME }, (_, n) => wave((2 * Math.PI * n) / FRAME));
const [COS, SIN] = [turns(Math.cos), turns(Math.sin)];
const HANN = COS.map((cos) => 0.5 - 0.5 * cos);
const FILTERS = melFilters();

/** @param {Float32Array} samples @returns {Uint8Array} frame after frame, low band first, in half decibels from −100 dB */
export function packed(samples) {
  const last = samples.length - 1;
  const bytes = new Uint8ClampedArray((samples.length / HOP) * BANDS);
  const [frame, real, imaginary] = Array.from({ length: 3 }, () => new Float64Array(FRAME));
  for (let centre = 0, at = 0; centre <= last; centre += HOP) {
    // Reflected at both ends.
    for (let n = 0; n < FRAME; n++) frame[n] = HANN[n] * samples[last - Math.abs(last - Math.abs(centre + n - FRAME / 2))];
    transform(frame, real, imaginary);
    for (const filter of FILTERS) {
      let power = 0;
      for (const [bin, weight] of filter) power += weight * (real[bin] ** 2 + imaginary[bin] ** 2);
      bytes[at++] = 2 * (10 * Math.log10(power) + 100);
    }
  }
  return new Uint8Array(bytes.buffer);
}

const SIDE = Math.sqrt(FRAME);

/** The first `BINS` of a frame's Fourier transform. 400 is no power of two, so this is one Cooley–Tukey step of 20 × 20. */
function transform(frame, real, imaginary) {
  real.fill(0);
  imaginary.fill(0);
  for (let offset = 0; offset < SIDE; offset++) {
    for (let k = 0; k < SIDE; k++) {
      let re = 0;
      let im = 0;
      for (let n = 0; n < FRAME; n += SIDE) {
        re += frame[n + offset] * COS[(n * k) % FRAME];
        im -= frame[n + offset] * SIN[(n * k) % FRAME];
      }
      for (let bin = k; bin < BINS; bin += SIDE) {
        const turn = (offset * bin) % FRAME;
        real[bin] += re * COS[turn] + im * SIN[turn];
        imaginary[bin] += im * COS[turn] - re * SIN[turn];
      }
    }
  }
}

/** Triangles of equal area on Slaney's scale. @returns {[bin: number, weight: number][][]} */
function melFilters() {
  const step = Math.log(6.4) / 27;
  const top = 15 + Math.log(RATE / 2 / 1000) / step;
  const hz = (mel) => (mel < 15 ? (mel * 200) / 3 : 1000 * Math.exp(step * (mel - 15)));
  return Array.from({ length: BANDS }, (_, band) => {
    const [low, peak, high] = [0, 1, 2].map((edge) => hz((top * (band + edge)) / (BANDS + 1)));
    const weight = (at) => (Math.min((at - low) / (peak - low), (high - at) / (high - peak)) * 2) / (high - low);
    return Array.from({ length: BINS }, (_, bin) => [bin, weight((bin * RATE) / FRAME)]).filter(([, each]) => each > 0);
  });
}

/** @param {Uint8Array} bytes */
export const base64 = (bytes) => bytes.toBase64?.() ?? btoa(String.fromCharCode(...bytes));
