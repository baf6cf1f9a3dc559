/** The segment in its context: waveform, spectrogram, edges, cursor and playhead. */
import { byId, element } from "../dom.js";
import { peakOf } from "../clips.js";
import { clock } from "../clock.js";
import { onChannel } from "../links.js";
import { SHORTEST_MS } from "./session.js";
import { drawSpeakers } from "./speakers.js";
import { Waveform } from "./waveform.js";

const EDGES = { start_ms: "start-edge", end_ms: "end-edge" };
const TICK_STEPS_MS = [100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 120_000, 300_000, 600_000, 1_800_000, 3_600_000];
const PIXELS_A_TICK = 80;
const NUDGE_MS = 10;

export class Stage {
  /** Where the last click was, in milliseconds. @type {number | null} */
  cursor = null;
  #element = byId("stage");
  #waveform = new Waveform(byId("waveform"), "--accent");
  #outline = new Waveform(byId("outline"), "--line-strong");
  #outlined = null;
  #window = { start_ms: 0, end_ms: 1 };
  #span = this.#window;
  /** The edge that is being dragged. */
  #dragged = "";
  #frame = 0;

  /** @param {{onResize: (span: import("./feed.js").Span) => void, onSeek: (ms: number) => void}} handlers */
  constructor({ onResize, onSeek }) {
    this.#element.addEventListener("pointerdown", (event) => {
      if (event.button || event.target.matches(".edge")) return;
      this.setCursor(this.#timeAt(event));
      onSeek(this.cursor);
    });
    for (const [edge, id] of Object.entries(EDGES)) {
      const handle = byId(id);
      let grabbedBy = 0;
      handle.addEventListener("pointerdown", (event) => {
        handle.setPointerCapture(event.pointerId);
        [this.#dragged, grabbedBy] = [edge, this.#timeAt(event) - this.#span[edge]];
      });
      handle.addEventListener("pointermove", (event) => {
        if (this.#dragged) this.#drawSpan(this.withEdge(edge, this.#timeAt(event) - grabbedBy));
      });
      handle.addEventListener("lostpointercapture", () => {
        if (!this.#dragged) return;
        this.#dragged = "";
        onResize(this.#span);
      });
      handle.addEventListener("keydown", (event) => {
        const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (event.key === "Escape") handle.blur();
        if (!direction) return;
        event.preventDefault();
        onResize(this.withEdge(edge, this.#span[edge] + direction * NUDGE_MS * (event.shiftKey ? 10 : 1)));
      });
    }
  }

  /** Turn to another item, whose clip is still to come. @param {import("./feed.js").Item} item */
  begin(item) {
    this.#window = item.window;
    this.#dragged = "";
    this.setCursor(null);
    this.#element.classList.add("loading");
    if (this.#element.contains(document.activeElement)) document.activeElement.blur();
    Object.assign(byId("name"), { textContent: item.name + onChannel(item), title: `Open this place in the timeline of ${item.name} (T)` });
    byId("reason").textContent = item.reason;
    const [left, width] = [item.start_ms, item.end_ms - item.start_ms].map((ms) => `${(100 * ms) / item.duration_ms}%`);
    Object.assign(byId("outline").querySelector("i").style, { left, width });
    byId("outline").hidden = item.window.end_ms - item.window.start_ms === item.duration_ms;
  }

  /** Scaled to the segment, so that a sigh beside a shout can be seen. @param {import("../clips.js").Clip} clip */
  async draw(clip, segment) {
    const canvas = /** @type {HTMLCanvasElement} */ (byId("spectrogram"));
    [canvas.hidden, byId("speakers").hidden] = [!clip.spectrogram, !clip.speakers];
    if (clip.speakers) drawSpeakers(clip);
    else {
      [canvas.width, canvas.height] = [clip.spectrogram.width, clip.spectrogram.height];
      canvas.getContext("2d").drawImage(clip.spectrogram, 0, 0);
    }
    this.#drawTicks();
    this.#element.classList.remove("loading");
    if (this.#outlined !== clip.outline) this.#outline.draw([clip.outline], Math.max(1e-4, ...clip.outline));
    this.#outlined = clip.outline;
    // In a long stretch, one knock on the table must not flatten the talk.
    const loud = clip.speakers && clip.envelope[0].toSorted((a, b) => b - a)[clip.envelope[0].length / 100];
    await this.#waveform.draw(clip.envelope, loud || peakOf(clip, segment));
  }

  /** @param {import("./feed.js").Span} span */
  showSpan(span) {
    if (!this.#dragged) this.#drawSpan(span);
  }

  /** The span with one edge moved, as far as the context and the other edge allow. */
  withEdge(edge, ms) {
    const { start_ms, end_ms } = this.#span;
    const [least, most] = edge === "start_ms" ? [this.#window.start_ms, end_ms - SHORTEST_MS] : [start_ms + SHORTEST_MS, this.#window.end_ms];
    return { start_ms, end_ms, [edge]: Math.max(least, Math.min(most, ms)) };
  }

  /** Move the playhead for as long as the player plays. @param {import("../player.js").Player} player */
  follow(player) {
    cancelAnimationFrame(this.#frame);
    const { position } = player;
    this.#place(byId("playhead"), position);
    if (position !== null) this.#frame = requestAnimationFrame(() => this.follow(player));
  }

  notify(text = "") {
    Object.assign(byId("notice"), { textContent: text, hidden: !text });
  }

  #drawSpan({ start_ms, end_ms }) {
    this.#span = { start_ms, end_ms };
    this.#element.style.setProperty("--start", this.#share(start_ms));
    this.#element.style.setProperty("--end", this.#share(end_ms));
    const seconds = (end_ms - start_ms) / 1000;
    byId("times").textContent = `${clock(start_ms)} to ${clock(end_ms)} · ${seconds < 120 ? `${seconds.toFixed(2)} s` : `${Math.round(seconds / 60)} min`}`;
    for (const [edge, id] of Object.entries(EDGES)) {
      const [ariaValueMin, ariaValueMax, ariaValueNow] = [this.#window.start_ms, this.#window.end_ms, this.#span[edge]];
      Object.assign(byId(id), { ariaValueMin, ariaValueMax, ariaValueNow, ariaValueText: clock(ariaValueNow) });
    }
  }

  #drawTicks() {
    const { start_ms, end_ms } = this.#window;
    const step = TICK_STEPS_MS.find((ms) => (ms / (end_ms - start_ms)) * innerWidth >= PIXELS_A_TICK) ?? TICK_STEPS_MS.at(-1);
    const ticks = [];
    for (let ms = Math.ceil(start_ms / step) * step; ms < end_ms - step / 2; ms += step) {
      ticks.push(element("span", { style: `left: ${100 * this.#share(ms)}%` }, clock(ms, step < 1000 ? 1 : 0)));
    }
    byId("ticks").replaceChildren(...ticks);
  }

  setCursor(ms) {
    this.#place(byId("cursor"), (this.cursor = ms));
  }

  #place(line, ms) {
    line.hidden = ms === null;
    if (ms !== null) line.style.setProperty("--at", this.#share(ms));
  }

  #share(ms) {
    return (ms - this.#window.start_ms) / (this.#window.end_ms - this.#window.start_ms);
  }

  /** @param {PointerEvent} event */
  #timeAt({ clientX }) {
    const { left, width } = this.#element.getBoundingClientRect();
    return Math.round(this.#window.start_ms + ((clientX - left) / width) * (this.#window.end_ms - this.#window.start_ms));
  }
}
