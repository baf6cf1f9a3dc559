/**
 * What the mouse, a pen or a finger does on the tracks.
 *
 * A drag selects a new stretch, even inside an annotation. Only an edge resizes, and only the grip on top of the
 * selected item, or Alt, moves: so no slip of the hand shifts a label.
 */
import { byId } from "../dom.js";
import { lengthOf, spanOf } from "./lane.js";
import { GRIP, heightOf, rowOf, shareAt } from "./regions.js";
import { clamp } from "./view.js";

/** In pixels: how near counts as on an edge, and how far a press must travel to be a drag. */
const [REACH, SLOP] = [5, 3];
const CURSORS = { pan: "grab", edge: "ew-resize", move: "move", trace: "crosshair", stretch: "text" };

/** @param {import("./main.js").Page} page */
export function bindPointer(page) {
  const { view, selection, editor, trace, stage } = page;
  const tracks = stage.element;
  const xOf = ({ clientX }) => clientX - byId("ruler").getBoundingClientRect().left;
  const yOf = ({ clientY }, lane) => clientY - stage.rows.get(lane).canvas.getBoundingClientRect().top;

  /** Where channels are apart, the one whose waveform or row is under the pointer. The spectrogram has them all. */
  function channelAt({ target, clientY }, lane) {
    const { apart } = page.recording;
    if (!apart || page.settings.values.channel || !(lane || target.id === "waveform")) return null;
    const { top, height } = target.getBoundingClientRect();
    const channel = 1 + Math.floor(((clientY - top) / height) * Math.max(apart, lane?.depth ?? 0));
    return channel <= apart ? Math.max(1, channel) : null;
  }

  /** What a press here would take hold of. */
  function under(event) {
    const [x, lane] = [xOf(event), [...stage.rows].find(([, { canvas }]) => canvas === event.target)?.[0]];
    if (event.target.id === "ruler" || event.button === 1) return { kind: "pan" };
    if (lane && lane === trace.lane) return { kind: "trace", lane };
    const edgeOf = (span) => {
      const [toStart, toEnd] = [span.start_ms, span.end_ms].map((ms) => Math.abs(view.x(ms) - x));
      return lengthOf(span) > 0 && Math.min(toStart, toEnd) <= REACH && (toStart < toEnd ? "start_ms" : "end_ms");
    };
    if (!lane || (lane === selection.lane && selection.isStretch && edgeOf(selection.span))) {
      // On the sound, a drag from an annotation's edge marks the next one.
      const edge = (selection.isStretch || event.altKey) && edgeOf(selection.span);
      return edge ? { kind: "edge", edge } : { kind: "stretch" };
    }
    const y = yOf(event, lane);
    const distance = (item) => Math.max(0, view.x(item.start_ms) - x, x - view.x(item.end_ms)) - (lengthOf(item) ? 0 : REACH);
    const inRow = (item) => {
      const [top, tall] = rowOf(item, heightOf(lane));
      return y >= top - (item.row ? 0 : REACH) && y <= top + tall + 1;
    };
    const near = lane.between(view.ms(x - REACH), view.ms(x + REACH)).filter(inRow);
    // An edge that is only passed by must not be caught, so a narrow or merely suggested item has none until it is selected.
    const edgeToHold = (item) => (item === selection.item || (!item.isSuggestion && lengthOf(item) / view.msPerPixel > 4 * REACH)) && edgeOf(item);
    const [nearest] = near.sort((a, b) => distance(a) - distance(b));
    const item = near.find((each) => each === selection.item && edgeToHold(each)) ?? near.find(edgeToHold) ?? nearest;
    if (!item) return { kind: "stretch", lane };
    const [isSelected, edge] = [item === selection.item, edgeToHold(item)];
    if (event.altKey || (isSelected && !edge && (!lengthOf(item) || y <= rowOf(item, heightOf(lane))[0] + GRIP))) return { kind: "move", lane, item };
    return edge ? { kind: "edge", lane, item, edge, nearest } : { kind: "stretch", lane, item };
  }

  /** The time under the pointer, drawn to an edge on any lane that is close by. Ctrl or ⌘ lets it be. */
  function snapped(event) {
    const ms = view.ms(xOf(event));
    if (event.ctrlKey || event.metaKey) return ms;
    const reach = REACH * view.msPerPixel;
    const others = page.store.lanes.flatMap((lane) => lane.between(ms - reach, ms + reach)).filter((item) => lengthOf(item) > 4 * reach);
    const edges = others.flatMap(({ start_ms, end_ms }) => [start_ms, end_ms]).filter((edge) => Math.abs(edge - ms) <= reach);
    return edges.sort((a, b) => Math.abs(a - ms) - Math.abs(b - ms))[0] ?? ms;
  }

  /** Each begins a drag, and returns what follows the pointer. */
  const drags = {
    pan(_, down) {
      const { start } = view;
      return (event) => view.show(start + (down.clientX - event.clientX) * view.msPerPixel);
    },
    trace({ lane }) {
      return (event) => {
        trace.steer(shareAt(yOf(event, lane), heightOf(lane)));
        trace.reach(view.ms(xOf(event)));
      };
    },
    stretch({ lane }, down) {
      const anchor = snapped(down);
      return (event) => selection.stretch(anchor, snapped(event), lane, channelAt(down, lane));
    },
    edge({ lane, item, edge }) {
      if (item) selection.select(item, item[edge], lane);
      const span = spanOf(selection.span);
      const [least, most] = edge === "start_ms" ? [0, span.end_ms - 1] : [span.start_ms + 1, view.duration];
      return (event) => page.setDraft({ ...span, [edge]: clamp(snapped(event), least, most) });
    },
    move({ lane, item }, down) {
      const from = view.ms(xOf(down));
      selection.select(item, from, lane);
      return (event) => page.setDraft(editor.moved(item, view.ms(xOf(event)) - from));
    },
  };

  function click({ kind, lane, item: held, nearest: item = held }, event) {
    const ms = view.ms(xOf(event));
    if (kind === "trace" || event.button) return;
    if (event.shiftKey) selection.extendTo(ms);
    else if (item) selection.select(item, clamp(ms, item.start_ms, item.end_ms), lane);
    else if (!lane && selection.item && ms >= selection.span.start_ms && ms <= selection.span.end_ms) selection.moveCursor(ms);
    else selection.stretch(ms, ms, lane, channelAt(event, lane));
    if (page.transport.isPlaying && !page.transport.isPlayingOnly(selection.span)) page.playOn();
    page.announce();
  }

  /** @type {{hold: object, down: PointerEvent, follow?: (event: PointerEvent) => void, item?: object} | null} */
  let press = null;

  tracks.addEventListener("pointerdown", (down) => {
    if (down.button > 1 || press || !down.target.matches("canvas")) return;
    stage.focus(); // first, because leaving a field saves it
    press = { hold: under(down), down };
    tracks.setPointerCapture(down.pointerId);
  });
  tracks.addEventListener("pointermove", (event) => {
    if (!press) {
      if (!event.target.matches("canvas")) return;
      const { kind, lane } = under(event);
      stage.signal.readOut(event.target.id === "spectrogram" ? event : null, page.settings.values);
      tracks.style.cursor = CURSORS[kind];
      if (kind === "trace") trace.steer(shareAt(yOf(event, lane), heightOf(lane)));
      return;
    }
    if (!press.follow && Math.abs(event.clientX - press.down.clientX) >= SLOP) {
      trace.finish();
      press.follow = drags[press.hold.kind](press.hold, press.down);
      [press.item, page.isDragging] = [selection.item, true];
      press.follow(press.down);
    }
    drag(event);
  });
  let scrolling = 0;
  /** Beyond either side, the view scrolls for as long as the pointer stays there. */
  function drag(event) {
    cancelAnimationFrame(scrolling);
    if (!press?.follow) return;
    const beyond = press.hold.kind !== "pan" && xOf(event) - clamp(xOf(event), 2, view.width - 2);
    if (beyond) view.show(view.start + clamp(beyond, -40, 40) * view.msPerPixel);
    if (beyond) scrolling = requestAnimationFrame(() => drag(event));
    press.follow(event);
  }
  const release = (event) => {
    if (!press) return;
    const [{ hold, follow, down, item }, { draft }] = [press, page];
    [press, page.isDragging] = [null, false];
    page.setDraft(null);
    if (follow && hold.kind === "trace") trace.finish();
    if (event.type !== "pointerup") return;
    if (!follow) click(hold, down);
    else if (draft && item?.id !== selection.item?.id) page.say("It was changed in another tab, or by someone else, while you were dragging it.");
    else if (draft) editor.reshape(draft, event.shiftKey);
    else if (hold.kind === "stretch") {
      selection.enter(selection.lane);
      page.announce();
    }
  };
  tracks.addEventListener("pointerleave", () => stage.signal.readOut(null));
  tracks.addEventListener("pointerup", release);
  tracks.addEventListener("pointercancel", release);
  tracks.addEventListener("keydown", (event) => {
    if (!press) return;
    event.preventDefault(); // no command runs in the middle of a drag
    if (event.key === "Escape") release(event);
  });
  tracks.addEventListener("dblclick", () => {
    if (selection.item) selection.lane.tier.kind === "category" ? page.playSelection() : page.inspector.focusValue();
  });

  const wheel = (event) => {
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * [1, 16, view.width][event.deltaMode]);
    const isPinch = event.ctrlKey || event.metaKey;
    if (!isPinch && (event.shiftKey || Math.abs(across) > Math.abs(down))) view.show(view.start + (across || down) * view.msPerPixel);
    // Over the lanes a plain wheel scrolls them.
    else if (isPinch || !event.target.closest("#lanes")) view.zoom(2 ** (clamp(down, -120, 120) / (Math.abs(down) < 30 && isPinch ? 60 : 240)), view.start + xOf(event) * view.msPerPixel);
    else return;
    event.preventDefault();
  };
  tracks.addEventListener("wheel", wheel, { passive: false });
}
