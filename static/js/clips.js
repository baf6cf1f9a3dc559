/**
 * Each item's sound and pictures, fetched and decoded ahead of time. Only the last few are kept.
 *
 * @typedef {object} Clip
 * @property {import("./label/feed.js").Span} window
 * @property {AudioBuffer} [sound] a long stretch has none, and is played from its `recording` as it arrives
 * @property {number} [recording]
 * @property {ArrayLike<number>[]} envelope the highest and the lowest sample in each of many equal stretches
 * @property {ImageBitmap} [spectrogram]
 * @property {object} [speakers] in its place, for a long stretch: the speaker tier's lane
 * @property {number[]} outline of the whole recording
 */
import { call, inProject, request } from "./api.js";

const KEPT = 12;
const COLUMNS = 2400;
/** The most that the server gives as one clip. */
const LONGEST_MS = 5 * 60 * 1000;

/** Remembers what `load` gave for the keys that were used last, but not its failures. */
function recent(load) {
  const kept = new Map();
  return (key, ...rest) => {
    const promise = kept.get(key) ?? load(key, ...rest);
    if (!kept.delete(key)) promise.catch(() => kept.delete(key));
    kept.set(key, promise);
    if (kept.size > KEPT) kept.delete(kept.keys().next().value);
    return promise;
  };
}

/** Where the `clip`, `spectrogram` or `excerpt` of a window is. @param {import("./label/feed.js").Place} place gives the recording and channel */
export const addressOf = (what, { recording, channel }, window) => inProject(`recordings/${recording}/${what}/`, { ...window, ...(channel && { channel }) });

/** @param {Blob | Response} wav */
async function heard(wav, window, context) {
  const sound = await context.decodeAudioData(await wav.arrayBuffer());
  return { window, sound, envelope: envelopeOf(sound.getChannelData(0)) };
}

const loadSound = recent(async (address, window, context) => heard(await request("GET", address), window, context));

const loadSketch = recent(async (address, { recording }, window) => ({ ...(await call("GET", address)), recording, window }));
const sketchOf = (place, window) => loadSketch(addressOf("sketch", place, window), place, window);
const isLong = ({ start_ms, end_ms }) => end_ms - start_ms > LONGEST_MS;

/** As much of a clip as playing it needs. @param {import("./label/feed.js").Span} window @param {BaseAudioContext} context */
export const soundOf = (place, window, context) => (isLong(window) ? sketchOf(place, window) : loadSound(addressOf("clip", place, window), window, context));

const load = recent(async (address, item, context) => {
  const files = await (await request("GET", address)).formData();
  const [sound, spectrogram, outline] = await Promise.all([
    heard(files.get("clip.wav"), item.window, context),
    createImageBitmap(files.get("spectrogram.png")),
    files.get("peaks.json").text().then(JSON.parse),
  ]);
  return { ...sound, spectrogram, outline };
});

/** @param {import("./label/feed.js").Item} item @param {BaseAudioContext} context @returns {Promise<Clip>} */
export const clipOf = (item, context) => (item.unit || isLong(item.window) ? sketchOf(item, item.window) : load(addressOf("excerpt", item, item.window), item, context));

/** @param {Float32Array} samples */
function envelopeOf(samples) {
  const [above, below] = [new Float32Array(COLUMNS), new Float32Array(COLUMNS)];
  for (let index = 0; index < samples.length; index++) {
    const column = Math.floor((index * COLUMNS) / samples.length);
    above[column] = Math.max(above[column], samples[index]);
    below[column] = Math.max(below[column], -samples[index]);
  }
  return [above, below];
}

/** The size of the largest sample in a span. @param {Clip} clip @param {import("./label/feed.js").Span} span */
export function peakOf({ window, envelope }, { start_ms, end_ms }) {
  const [first, last] = [start_ms, end_ms].map((ms) => ((ms - window.start_ms) * COLUMNS) / (window.end_ms - window.start_ms));
  return Math.max(1e-4, ...envelope.map((side) => Math.max(...side.slice(Math.floor(first), Math.ceil(last)))));
}

/** The middle of the quietest 40 ms of a span, away from its ends. @param {Clip} clip @param {import("./label/feed.js").Span} span */
export function quietestPoint({ window, envelope: [above, below] }, { start_ms, end_ms }) {
  const msPerColumn = (window.end_ms - window.start_ms) / COLUMNS;
  const margin = (end_ms - start_ms) * 0.15;
  const [first, last] = [start_ms + margin, end_ms - margin].map((ms) => Math.round((ms - window.start_ms) / msPerColumn));
  const reach = Math.ceil(20 / msPerColumn);
  const around = (heights, column) => heights.slice(Math.max(0, column - reach), column + reach).reduce((a, b) => a + b, 0);
  let [best, least] = [first, Infinity];
  for (let column = first; column <= last; column++) {
    const level = around(above, column) + around(below, column);
    if (level < least) [best, least] = [column, level];
  }
  return Math.round(window.start_ms + best * msPerColumn);
}
