/** Brings a stream at the device's rate to another. Not every browser will give a microphone at a rate of our choice. */

/** The band that is kept, as a share of the lower Nyquist frequency, and the damping above it: close to the server's soxr. */
const KEPT = 0.913;
const DAMPING_DB = 100;

export class Resampler {
  #up;
  #down;
  /** A Kaiser-windowed sinc for each place that an output sample can have between two inputs. @type {Float32Array[]} */
  #filters;
  #rest;
  /** Of the next output sample in `#rest`, in 1/up of an input sample. */
  #place = 0;

  /** @param {number} from @param {number} to in Hz */
  constructor(from, to) {
    const common = gcd(from, to);
    [this.#up, this.#down] = [to / common, from / common];
    const band = Math.min(1, to / from);
    const cutoff = (band * (1 + KEPT)) / 2;
    const half = Math.ceil((DAMPING_DB - 8) / (2.285 * Math.PI * band * (1 - KEPT)) / 2);
    const beta = 0.1102 * (DAMPING_DB - 8.7);
    const scale = cutoff / bessel(beta);
    const weight = (x) => scale * sinc(cutoff * x) * bessel(beta * Math.sqrt(1 - (x / half) ** 2));
    this.#filters = Array.from({ length: this.#up }, (_, phase) =>
      Float32Array.from({ length: 2 * half }, (_, tap) => weight(tap - half + 1 - phase / this.#up)),
    );
    this.#rest = new Float32Array(half - 1); // so that the first output falls on the first input
  }

  /** @param {Float32Array} samples the next of the stream @returns {Generator<number>} all that they complete */
  *push(samples) {
    const input = new Float32Array(this.#rest.length + samples.length);
    input.set(this.#rest);
    input.set(samples, this.#rest.length);
    for (; ; this.#place += this.#down) {
      const first = Math.floor(this.#place / this.#up);
      const filter = this.#filters[this.#place % this.#up];
      if (first + filter.length > input.length) {
        this.#rest = input.subarray(first);
        this.#place %= this.#up;
        return;
      }
      yield dot(filter, input, first);
    }
  }
}

function dot(filter, input, first) {
  let sum = 0;
  for (let tap = 0; tap < filter.length; tap++) sum += filter[tap] * input[first + tap];
  return sum;
}

const gcd = (a, b) => (b ? gcd(b, a % b) : a);
const sinc = (x) => (x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1);

/** The modified Bessel function I₀, by its series. */
function bessel(x) {
  let sum = 1;
  for (let k = 1, term = 1; term > 1e-12; k++) sum += term *= (x / (2 * k)) ** 2;
  return sum;
}
