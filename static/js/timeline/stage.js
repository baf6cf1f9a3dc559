/** The tracks on screen. Whatever changes asks for a frame, and a frame draws only what is in view and out of date. */
import { cleared } from "../canvas.js";
import { clock } from "../clock.js";
import { byId, element, onThemeChange } from "../dom.js";
import { lengthOf } from "./lane.js";
import { Overview } from "./overview.js";
import { drawLane, heightOf } from "./regions.js";
import { Signal } from "./signal.js";

export class Stage {
  element = byId("tracks");
  /** @type {Map<import("./lane.js").Lane, {row: HTMLElement, canvas: HTMLCanvasElement}>} */
  rows = new Map();
  #stale = new Set();
  #frame = 0;
  #heights = new WeakMap();
  #offScreen = new WeakSet();
  #wasComplete = false;
  #followed = null;
  #sight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) this.#offScreen[isIntersecting ? "delete" : "add"](target);
    this.redraw("lanes");
  }, { root: byId("lanes"), rootMargin: "200px" });

  /** @param {import("./main.js").Page} page */
  constructor(page) {
    const { view, store, selection, trace, transport, recording, settings } = (this.page = page);
    this.signal = new Signal(recording, view, () => this.redraw("signal"));
    this.overview = new Overview(page);
    const everything = () => this.redraw("signal", "lanes", "overview");
    const canvases = ["ruler", "waveform", "spectrogram"].map(byId);
    const measure = () => {
      view.width = Math.max(1, byId("ruler").clientWidth);
      for (const canvas of canvases) this.#heights.set(canvas, Math.max(1, canvas.clientHeight));
      everything();
    };
    const sizes = new ResizeObserver(measure);
    for (const canvas of canvases) sizes.observe(canvas);
    onThemeChange(everything);
    view.addEventListener("change", () => this.redraw("signal", "lanes"));
    settings.addEventListener("change", () => this.redraw("signal"));
    store.addEventListener("change", () => this.#arrange());
    store.addEventListener("trouble", () => this.redraw());
    selection.addEventListener("change", () => this.#showActive());
    trace.addEventListener("change", () => this.redraw("lanes"));
    transport.addEventListener("change", () => {
      this.#followed = transport.position;
      this.redraw();
    });
    this.#arrange();
    measure();
    this.#draw(); // now, so that the first tiles are asked for before the first frame
  }

  /** Have the keys go to the timeline. */
  focus() {
    this.element.focus({ preventScroll: true });
  }

  /** @param {...("signal" | "lanes" | "overview")} parts */
  redraw(...parts) {
    for (const part of parts) this.#stale.add(part);
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #arrange() {
    const { store, selection } = this.page;
    if (store.lanes.length !== this.rows.size || !store.lanes.every((lane) => this.rows.has(lane))) {
      this.#sight.disconnect();
      this.rows = new Map(
        store.lanes.map((lane) => {
          const canvas = element("canvas", { ariaHidden: true });
          const name = element("button", { className: "name", tabIndex: -1, onclick: () => selection.enter(lane) });
          this.#sight.observe(canvas);
          return [lane, { canvas, row: element("div", { className: "track lane", role: "group" }, name, canvas) }];
        }),
      );
      byId("lanes").replaceChildren(...[...this.rows.values()].map(({ row }) => row));
    }
    for (const [lane, { row, canvas }] of this.rows) {
      const { name } = lane.tier;
      Object.assign(row.firstChild, { textContent: name, title: name });
      row.ariaLabel = `Lane ${name}`;
      canvas.style.height = `${heightOf(lane)}px`;
    }
    this.#showActive();
    this.redraw("overview");
  }

  #showActive() {
    for (const [lane, { row }] of this.rows) {
      const current = lane === this.page.selection.lane ? "true" : null;
      if (current !== row.ariaCurrent) this.redraw("overview");
      row.ariaCurrent = current;
    }
    this.redraw("lanes");
  }

  #draw() {
    const { page, signal } = this;
    const { view, transport, trace, settings, store } = page;
    cancelAnimationFrame(this.#frame);
    const { position } = transport;
    if (position !== null) {
      // The view turns its page with the playhead, unless the user has gone to look elsewhere.
      const inView = (ms) => ms >= view.start && ms <= view.end;
      if (inView(this.#followed) && !inView(position)) view.show(position - 0.05 * view.length);
      if (trace.lane && !page.isDragging) trace.follow(position);
      this.#followed = position;
    }
    this.#frame = position === null ? 0 : requestAnimationFrame(() => this.#draw());
    if (this.#stale.delete("signal")) signal.draw(settings.values, (canvas) => this.#heights.get(canvas));
    if (this.#stale.delete("overview")) this.overview.draw();
    if (this.#stale.delete("lanes")) {
      for (const [lane, { canvas }] of this.rows) if (!this.#offScreen.has(canvas)) drawLane(cleared(canvas, view.width, heightOf(lane)), lane, page);
    }
    this.overview.place();
    this.#placeLines(position);
    const trouble = transport.trouble || store.trouble || signal.trouble;
    if (byId("notice").textContent !== trouble) Object.assign(byId("notice"), { textContent: trouble, hidden: !trouble });
    if (signal.isComplete && !this.#wasComplete) page.onReady();
    this.#wasComplete = signal.isComplete;
  }

  #placeLines(position) {
    const { view, selection, draft } = this.page;
    const place = (id, from, to = from) => {
      const isShown = from !== null && to >= view.start && from <= view.end;
      const [left, right] = [Math.max(-2, view.x(from)), Math.min(view.width + 2, view.x(to))];
      byId(id).hidden = !isShown;
      if (isShown) byId(id).style.cssText = `translate: ${Math.round(left)}px; width: ${Math.round(right - left)}px`;
    };
    const span = draft ?? selection.span;
    place("selected", lengthOf(span) ? span.start_ms : null, span.end_ms);
    if (this.page.audit) place("audited", this.page.audit.stretch.start_ms, this.page.audit.stretch.end_ms);
    place("cursor", selection.cursor);
    place("playhead", position);
    const now = clock(position ?? selection.cursor, 3);
    if (byId("now").textContent !== now) byId("now").textContent = now;
  }
}
