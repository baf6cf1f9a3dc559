/**
 * Sends one file in pieces. It outlasts a dropped connection, and goes on where it was if the file is chosen again.
 *
 * @typedef {{name: string, file: File, clips: boolean}} Entry
 * @typedef {(sent: number, news?: string) => void} Report
 */
import { call, inProject, newId } from "./api.js";
import { crc32 } from "./crc32.js";
import { sleep } from "./dom.js";

const PIECE = 8 * 2 ** 20;
const RETRY_MS = 2000;
/** A connection can also die without a word. The next try then gets twice as long, in case it is only slow. */
const PATIENCE_MS = 120_000;
const START = { received: 0, crc32: 0 };

/** @param {Entry} entry @param {Report} report */
export async function sendInPieces(entry, report) {
  const { name, file } = entry;
  // A checksum, so that no recording's name stays in the browser.
  const key = `upload-${document.body.dataset.account}-${crc32(new TextEncoder().encode(inProject(`${file.size}/${name}`)))}`;
  const earlier = localStorage.getItem(key);
  const arrived = earlier && (await arrivedOf(file, earlier, report));
  const id = arrived ? earlier : newId();
  try {
    if (file.size > PIECE) localStorage.setItem(key, id);
  } catch {} // with the storage full, it only cannot be resumed
  try {
    await sendFrom(arrived || START, entry, id, report);
  } catch (error) {
    if (error.status === 409) localStorage.removeItem(key);
    throw error;
  }
  localStorage.removeItem(key);
}

/** What the server has of an earlier upload, if that is how this file begins. @param {File} file @param {Report} report */
async function arrivedOf(file, id, report) {
  const url = inProject(`uploads/${id}/`);
  const known = await insist(() => call("GET", url), (news) => report(0, news)).catch(() => null);
  if (!known || known.job) return null;
  let sum = 0;
  for (let offset = 0; offset < known.received; offset += PIECE) {
    report(offset, "Going on where it stopped…");
    sum = crc32(await read(file, offset, Math.min(offset + PIECE, known.received)), sum);
  }
  if (sum === known.crc32) return known;
  await call("DELETE", url).catch(() => {}); // the server would drop it after a day anyway
  return null;
}

/** @param {typeof START} arrived @param {Entry} entry @param {string} id @param {Report} report */
async function sendFrom({ received: offset, crc32: sum }, { name, file, clips }, id, report) {
  do {
    // Read first, so that a file that has gone is not taken for a connection that has.
    const bytes = await read(file, offset, offset + PIECE);
    sum = crc32(bytes, sum);
    const [url, piece] = [inProject(`uploads/${id}/`, { name, size: file.size, offset, clips, crc32: sum }), new Blob([bytes])];
    let patience = PATIENCE_MS;
    const put = () => {
      const signal = AbortSignal.timeout(patience);
      return call("PUT", url, piece, { signal }).finally(() => signal.aborted && (patience *= 2));
    };
    await insist(put, (news) => report(offset, news));
    report((offset += bytes.length));
  } while (offset < file.size);
}

/** @param {File} file @param {number} start @param {number} end */
const read = async (file, start, end) => new Uint8Array(await file.slice(start, end).arrayBuffer());

/** @param {() => Promise<any>} attempt @param {(news: string) => void} say */
async function insist(attempt, say) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!error.passing) throw error;
      say(`${error.message} Trying again…`);
      await sleep(RETRY_MS);
    }
  }
}
