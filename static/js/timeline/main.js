/**
 * The timeline: joins its parts, plays the selection, and keeps the page's address pointing at what is on screen.
 *
 * @typedef {{id: number, name: string, duration_ms: number, channels: number, apart: number, highest_hz: number, loud: number, outline: number[]}} Recording
 * `apart` is the number of its channels if each is one person's, or else 0.
 */
import { clock } from "../clock.js";
import { byId, fromPage } from "../dom.js";
import { findLabel } from "../finder.js";
import { spelt } from "../links.js";
import { Audit } from "./audit.js";
import { bindTimelineCommands } from "./commands.js";
import { Editor } from "./editor.js";
import { describe, Inspector } from "./inspector.js";
import { lengthOf } from "./lane.js";
import { bindPointer } from "./pointer.js";
import { Selection } from "./selection.js";
import { SettingsForm } from "./settings.js";
import { Stage } from "./stage.js";
import { Steps } from "./steps.js";
import { Store } from "./store.js";
import { Trace } from "./trace.js";
import { Transport } from "../transport.js";
import { View } from "./view.js";

/** Browsers limit how often a page may change its address. */
const ADDRESS_EVERY_MS = 200;

export class Page {
  /** Where the selection would be if the drag ended now. @type {import("./lane.js").Span | null} */
  draft = null;
  isDragging = false;
  say = (text) => (byId("said").textContent = text);
  #hasSynced = false;
  #addressTimer = 0;

  constructor({ recording, user, lanes, view: [from, to], at, stretch }) {
    const query = new URLSearchParams(location.search);
    /** @type {Recording} */
    this.recording = recording;
    this.user = user;
    this.view = new View(recording.duration_ms);
    this.view.show(from, to - from);
    this.store = new Store(recording, lanes, user, stretch?.tier);
    this.selection = new Selection(this.store, Number(query.get("tier")));
    this.selection.stretch(at[1], at[0]);
    this.selection.channel = (recording.apart && recording.channels >= query.get("on") && Math.max(0, parseInt(query.get("on")))) || null;
    this.selection.enter(this.selection.lane);
    this.settings = new SettingsForm(query);
    this.transport = new Transport(recording.id);
    this.transport.configure(this.settings.values);
    this.editor = new Editor(this);
    this.trace = new Trace(this);
    this.steps = new Steps(this);
    this.audit = stretch && new Audit(this, stretch);
    this.stage = new Stage(this);
    this.inspector = new Inspector(this);
    bindPointer(this);

    const drawTools = bindTimelineCommands(this);
    const draw = () => {
      this.inspector.draw();
      drawTools();
    };
    for (const part of [this.selection, this.transport]) part.addEventListener("change", draw);
    this.trace.addEventListener("toggle", draw);
    this.audit?.addEventListener("change", draw);
    for (const part of [this.view, this.selection, this.settings]) part.addEventListener("change", () => this.#noteAddress());
    this.settings.addEventListener("change", () => this.transport.configure(this.settings.values));
    addEventListener("beforeunload", () => this.#writeAddress());
    addEventListener("earmark:sent", async ({ target, detail: answer }) => {
      target.closest("dialog")?.close();
      await this.store.sync();
      const added = answer.kind && this.store.lanes.find(({ tier }) => tier.id === answer.id);
      if (added) this.steps.lane(this.store.lanes.indexOf(added) - this.store.lanes.indexOf(this.selection.lane));
    });
    for (const button of document.querySelectorAll("[data-opens]")) button.addEventListener("click", () => byId(button.dataset.opens).showModal());
    draw();
    this.#noteAddress();
  }

  /** The waveform in view is drawn. The page came with the annotations in view, and now fetches the rest. */
  onReady() {
    performance.mark("earmark:ready");
    if (!this.#hasSynced) this.store.sync().then(() => performance.mark("earmark:whole"));
    this.#hasSynced = true;
  }

  setDraft(span) {
    this.draft = span;
    this.stage.redraw("lanes");
    this.inspector.draw();
  }

  togglePlaying() {
    const { transport, selection } = this;
    if (!transport.isPlaying) return lengthOf(selection.span) ? this.playSelection() : this.playOn();
    // The cursor goes where the sound stopped, to play on or to split from there.
    const { position } = transport;
    transport.stop();
    selection.moveCursor(position);
  }

  playSelection() {
    this.transport.play(this.selection.span, true, this.selection.channel);
  }

  playOn() {
    const [{ cursor }, { duration }] = [this.selection, this.view];
    const start_ms = cursor < duration ? cursor : 0;
    this.view.reveal({ start_ms, end_ms: start_ms });
    this.transport.play({ start_ms, end_ms: duration }, false);
  }

  findLabel() {
    const { lane, item, span, channel } = this.selection;
    const onAdd = (label) => lane.labels.has(label.id) || lane.describe({ ...lane.tier, labels: [...lane.tier.labels, label] });
    findLabel(lane.tier, { onAdd, onChoose: (label) => this.editor.setValue(label.id, { lane, item, span, channel }) });
  }

  /** @param {"undo" | "redo"} way */
  turn(way) {
    if (this.trace.lane) this.transport.stop(); // which saves the stroke, so that it is what is undone
    if (way === "undo" || this.store.canRedo) this.editor.turn(way);
  }

  /** Say what is selected, for those who cannot see it. */
  announce() {
    const { lane, item, span, cursor } = this.selection;
    const where = lengthOf(span) ? `${clock(span.start_ms, 3)} to ${clock(span.end_ms, 3)}` : clock(span.start_ms, 3);
    const text = item && lane.tier.kind === "text" ? `: ${item.value}` : "";
    const apart = cursor === span.start_ms || cursor === span.end_ms ? "" : `Cursor at ${clock(cursor, 3)}. `;
    this.say("");
    byId("heard").textContent = `${apart}${lane.tier.name}: ${describe(this.selection)}, ${where}${text}`;
  }

  #noteAddress() {
    this.#addressTimer ||= setTimeout(() => this.#writeAddress(), ADDRESS_EVERY_MS);
  }

  #writeAddress() {
    const { view, selection, settings } = this;
    const place = { view: spelt({ start_ms: view.start, end_ms: view.end }), at: spelt(selection.span), tier: selection.lane.tier.id };
    if (selection.channel && this.recording.apart) place.on = selection.channel;
    if (this.audit) place.audit = this.audit.stretch.id;
    this.#addressTimer = 0;
    history.replaceState(null, "", `?${new URLSearchParams([...Object.entries(place), ...settings.query])}`);
    for (const link of document.querySelectorAll("a[rel]")) link.search = new URLSearchParams([["tier", place.tier], ...settings.query]);
  }
}

new Page(fromPage("setup"));
