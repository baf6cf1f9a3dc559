/** The strip of the last minutes: a bar for each window, taller for speech and tallest for the user. */
import { inProject, request } from "../api.js";
import { byId, element } from "../dom.js";
import { changed } from "./changes.js";
import { WINDOW_MS } from "./features.js";

const SHOWN_MS = 5 * 60_000;

class History {
  /** When each window that has no verdict yet ended. @type {number[]} */
  waiting = [];
  /** By id, with times by this device's clock. @type {Map<string, {ended: number, kind: string}>} */
  #judged = new Map();

  async load() {
    const response = await request("GET", inProject("listening/windows/", { limit: Math.ceil(SHOWN_MS / WINDOW_MS) }));
    const ahead = Date.now() - Date.parse(response.headers.get("Date")) || 0;
    for (const verdict of (await response.json()).results) this.note(verdict, Date.parse(verdict.ended) + ahead);
    changed();
  }

  /** @param {{id: string, has_speech: boolean, is_user: boolean}} verdict @param {number} ended */
  note({ id, has_speech, is_user }, ended) {
    this.#judged.set(id, { ended, kind: is_user ? "user" : has_speech ? "speech" : "still" });
  }

  clear() {
    this.#judged.clear();
    this.waiting = [];
  }

  draw() {
    const start = Date.now() - SHOWN_MS;
    for (const [id, { ended }] of this.#judged) if (ended < start) this.#judged.delete(id);
    const windows = [...this.#judged.values(), ...this.waiting.filter((ended) => ended >= start).map((ended) => ({ ended, kind: "waiting" }))];
    const share = (ms) => `${(100 * ms) / SHOWN_MS}%`;
    const bar = ({ ended, kind }) => element("i", { className: kind, style: `left: ${share(ended - WINDOW_MS - start)}; width: ${share(WINDOW_MS)}` });
    const seconds = (...kinds) => Math.round((windows.filter(({ kind }) => kinds.includes(kind)).length * WINDOW_MS) / 1000);
    byId("strip").replaceChildren(...windows.map(bar));
    byId("strip").ariaLabel = `Judged ${seconds("still", "speech", "user")} s: ${seconds("speech", "user")} s of speech, ${seconds("user")} s of it yours`;
  }
}

export const history = new History();
