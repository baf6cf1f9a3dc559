/** The map page: hover to hear a segment, and draw a loop around some to send them to the grid below. */
import { call, inProject } from "../api.js";
import { cleared, colour } from "../canvas.js";
import { clock } from "../clock.js";
import { byId, count, fromPage, onThemeChange } from "../dom.js";
import { Deck, PAGE, picked } from "../review/deck.js";
import { Grid } from "../review/grid.js";
import { Listener } from "../review/listener.js";
import { drawLegend, groupsOf } from "./groups.js";
import { Plot } from "./plot.js";

const HOVER_PIXELS = 14;
/** The pointer must rest this long, or crossing the map would fetch every clip on the way. */
const DWELL_MS = 90;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const EMPTY_POLL_MS = 3000;
const MOST_RINGED = 3000;

class Page {
  #plot = new Plot(byId("points"));
  #listener = new Listener();
  #form = /** @type {HTMLFormElement} */ (byId("choice"));
  #columns = null;
  /** The name in the legend that alone is shown. @type {string | null} */
  #only = null;
  /** @type {number | undefined} */
  #current;
  #picked = [];
  /** The loop that is being drawn, on screen. @type {[number, number][]} */
  #loop = [];
  #frame = 0;
  #isStale = false;
  #dwell = 0;

  constructor(setup) {
    this.tier = setup.tier;
    this.deck = new Deck(setup);
    const zoom = (factor) => this.#move(() => this.#plot.zoomBy(factor, ...(this.#current === undefined ? [] : this.#plot.where(this.#current))));
    const commands = [
      { heading: "The map", keys: ["+", "="], caps: ["+"], repeats: true, bar: "zooming", button: "In", help: "Zoom in", run: () => zoom(1.6) },
      { keys: ["-"], caps: ["−"], repeats: true, bar: "zooming", button: "Out", help: "Zoom out", run: () => zoom(1 / 1.6) },
      { keys: ["0"], bar: "zooming", button: "All", help: "Show the whole map", run: () => zoom(0) },
    ];
    new Grid(this.deck, this.#listener, { view: "picked", commands, whyEmpty: () => ["That was all of them", "Draw another loop on the map."] });
    this.deck.addEventListener("saved", () => this.#load());
    this.#form.addEventListener("change", ({ target }) => {
      const address = `?${new URLSearchParams(new FormData(this.#form))}`;
      if (target.name === "tier") return location.assign(address);
      history.replaceState(null, "", address);
      if (target.name === "by") this.#only = null;
      this.#group();
    });
    byId("map-again").addEventListener("click", () => this.#load());
    new ResizeObserver(() => this.#move(() => this.#plot.measure())).observe(byId("map"));
    onThemeChange(() => this.#group());
    this.#bindPointer(byId("map"));
    byId("map").addEventListener("keydown", (event) => this.#onKey(event));
    this.#load();
  }

  async #load() {
    const tell = (text, isWorking = false, canRetry = false) => {
      byId("map-state").hidden = !text;
      Object.assign(byId("map-state").firstElementChild, { textContent: text, className: isWorking ? "working" : "" });
      byId("map-again").hidden = !canRetry;
    };
    if (!this.#columns) tell("Laying out the map", true);
    try {
      const columns = await call("GET", inProject("segments/map/", { tier: this.tier.id }), undefined, { signal: null });
      if (columns.x.length !== this.#columns?.x.length) [this.#picked, this.#current] = [[], undefined];
      this.tier.labels = columns.tier.labels;
      if (!columns.x.length) setTimeout(() => this.#load(), EMPTY_POLL_MS);
      this.#plot.place((this.#columns = columns));
      const { x: { length }, segments } = columns;
      byId("shown").textContent = length < segments ? `${length.toLocaleString("en")} of ${count(segments, "segment")}, drawn at random` : count(segments, "segment");
      tell(length ? "" : "There are no segments yet. Add recordings, and they will appear here.");
      this.#group();
    } catch (error) {
      tell(error.message, false, true);
    }
  }

  #group() {
    if (!this.#columns) return;
    const groups = groupsOf(this.#columns, this.tier, this.#form.elements.by.value);
    if (!groups.some(({ name }) => name === this.#only)) this.#only = null;
    drawLegend(groups, this.#only, (name) => {
      this.#only = name === this.#only ? null : name;
      this.#group();
    });
    this.#move(() => (this.#plot.groups = groups.filter(({ name }) => this.#only === null || name === this.#only)));
  }

  #placeOf(point) {
    const { recording, start_ms, end_ms, channel, names } = this.#columns;
    return { recording: recording[point], start_ms: start_ms[point], end_ms: end_ms[point], channel: channel[point], name: names[recording[point]] };
  }

  #bindPointer(map) {
    const plot = this.#plot;
    const at = ({ clientX, clientY }) => [clientX - map.getBoundingClientRect().left, clientY - map.getBoundingClientRect().top];
    const under = (event) => plot.best(...at(event), (x, y) => (x * x + y * y < HOVER_PIXELS ** 2 ? x * x + y * y : Infinity));
    let panning = null;
    map.addEventListener("pointerdown", (event) => {
      if (event.button > 1 || !event.target.matches("canvas")) return;
      map.setPointerCapture(event.pointerId);
      if (event.shiftKey || event.button) panning = at(event);
      else this.#loop = [at(event)];
    });
    map.addEventListener("pointermove", (event) => {
      const [x, y] = at(event);
      if (panning) this.#move(() => plot.pan(x - panning[0], y - panning[1]));
      else if (this.#loop.length) this.#loop.push([x, y]);
      else this.#point(under(event), byId("hover").checked ? DWELL_MS : null);
      panning &&= [x, y];
      this.#redraw();
    });
    map.addEventListener("pointerup", (event) => {
      const loop = this.#loop;
      if (loop.some(([x, y]) => Math.hypot(x - loop[0][0], y - loop[0][1]) > HOVER_PIXELS)) this.#pickWithin(loop);
      else if (loop.length) this.#point(under(event), 0, true);
    });
    map.addEventListener("lostpointercapture", () => {
      [panning, this.#loop] = [null, []];
      this.#redraw();
    });
    map.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && this.#point(undefined));
    const wheel = (event) => {
      // A plain wheel scrolls to the grid, once there is one.
      if (!event.ctrlKey && !event.metaKey && this.deck.cards.length) return;
      event.preventDefault();
      this.#move(() => plot.zoomBy(2 ** (-Math.max(-60, Math.min(60, event.deltaY)) / 150), ...at(event)));
    };
    map.addEventListener("wheel", wheel, { passive: false });
  }

  #onKey(event) {
    const plot = this.#plot;
    const from = this.#current === undefined ? [plot.width / 2, plot.height / 2] : plot.where(this.#current);
    if (event.target !== byId("map")) return;
    if (event.key in DIRECTIONS) {
      const [across, down] = DIRECTIONS[event.key];
      const least = event.shiftKey ? 80 : 0;
      const ahead = (x, y) => (x * across + y * down > least ? x * across + y * down + 2 * Math.abs(x * down + y * across) : Infinity);
      this.#point(plot.best(...from, this.#current === undefined ? Math.hypot : ahead) ?? this.#current, DWELL_MS);
      const [x, y] = this.#current === undefined ? from : plot.where(this.#current);
      if (x < 0 || y < 0 || x > plot.width || y > plot.height) this.#move(() => plot.pan(plot.width / 2 - x, plot.height / 2 - y));
    } else if (event.key === " ") this.#point(this.#current, 0, true);
    else if (event.key === "Enter" && this.#current !== undefined) this.#pick(plot.around(...from).slice(0, PAGE));
    else return;
    event.preventDefault();
  }

  /** Make a point the current one, and play it after `wait` milliseconds unless that is null. */
  #point(point, wait = null, again = false) {
    if (point === this.#current && !again) return;
    this.#current = point;
    clearTimeout(this.#dwell);
    this.#redraw();
    if (point === undefined) return (byId("pointed").textContent = "");
    const [place, { label, suggestion }] = [this.#placeOf(point), this.#columns];
    const nameOf = (id) => this.tier.labels.find((each) => each.id === id)?.name;
    const said = label[point] ? `“${nameOf(label[point])}”` : suggestion[point] ? `suggested “${nameOf(suggestion[point])}”` : "no label";
    const isBlocked = this.#listener.player.isBlocked;
    byId("pointed").textContent = `${place.name} at ${clock(place.start_ms)}, ${said}${isBlocked ? ". Click once to let the browser play" : ""}`;
    if (wait !== null && !isBlocked) this.#dwell = setTimeout(() => this.#listener.play(place), wait);
  }

  #pickWithin(loop) {
    const [xs, ys] = [0, 1].map((axis) => loop.map((corner) => corner[axis]));
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const [context, path] = [new OffscreenCanvas(1, 1).getContext("2d"), new Path2D(`M${loop.join("L")}Z`)];
    const inside = (x, y) => x >= left && x <= right && y >= top && y <= bottom && context.isPointInPath(path, x, y);
    this.#pick(this.#plot.around((left + right) / 2, (top + bottom) / 2, inside));
  }

  async #pick(points) {
    byId("pointed").textContent = points.length ? `Sent ${count(points.length, "segment")} to the grid` : "There is no segment inside that loop.";
    if (!points.length || !this.deck.isIdle) return;
    this.#picked = points;
    this.#redraw();
    await this.deck.open(picked(points.map((point) => this.#placeOf(point)), this.tier.id));
    byId("cards").querySelector("input")?.focus({ preventScroll: true });
    byId("cards").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  #move(change) {
    change();
    this.#isStale = true;
    this.#redraw();
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      if (this.#isStale) this.#plot.draw();
      if (this.#isStale && this.#columns) performance.mark("earmark:map");
      [this.#frame, this.#isStale] = [0, false];
      this.#drawMarks();
    });
  }

  #drawMarks() {
    const { width, height, where } = this.#plot;
    const context = cleared(byId("marks"), width, height);
    const ring = (point, radius) => {
      context.beginPath();
      context.arc(...where(point), radius, 0, 2 * Math.PI);
      context.stroke();
    };
    Object.assign(context, { strokeStyle: colour("second"), lineWidth: 1 });
    for (let at = 0; at < this.#picked.length; at += Math.ceil(this.#picked.length / MOST_RINGED)) ring(this.#picked[at], 7.5);
    Object.assign(context, { strokeStyle: colour("text"), lineWidth: 2 });
    if (this.#current !== undefined) ring(this.#current, 9);
    if (this.#loop.length < 2) return;
    const path = new Path2D(`M${this.#loop.join("L")}Z`);
    Object.assign(context, { strokeStyle: colour("second"), fillStyle: colour("second"), globalAlpha: 0.12 }).fill(path);
    Object.assign(context, { globalAlpha: 1 }).stroke(path);
  }
}

new Page(fromPage("setup"));
