/** Everything that a key or a button does on the timeline. */
import { bindCommands } from "../commands.js";
import { byId } from "../dom.js";
import { historyOf, moreLike } from "../links.js";
import { isReviewer, isViewer } from "../rights.js";
import { ratingOfKey, shareOf } from "../scale.js";
import { offerExample } from "./example.js";
import { lengthOf } from "./lane.js";

/** The keys that need suggestions or another lane, or that an audit has its own use for. */
const NOT_IN_AUDITS = ["ArrowUp", "C", "D", "E", "N", "S", "T", "W"];

/** @param {import("./main.js").Page} page @returns {() => void} redraws the toolbars */
export function bindTimelineCommands(page) {
  const { view, store, selection, editor, transport, trace, settings, steps, recording, say } = page;
  const kind = () => selection.lane.tier.kind;
  const hasLength = () => lengthOf(selection.span) > 0;
  const way = (key) => (/Left|Up|Home|^[,<]$/.test(key) ? -1 : 1);
  const here = () => transport.position ?? selection.cursor;
  const zoom = (factor) => view.zoom(factor, here() >= view.start && here() <= view.end ? here() : view.start + view.length / 2);

  function number(key) {
    const { tier } = selection.lane;
    if (tier.kind === "rating") rate(tier, ratingOfKey(tier, key));
    else if (tier.labels[key - 1]) editor.setValue(tier.labels[key - 1].id);
    else if (!tier.labels.length) page.findLabel();
  }

  function rate(tier, rating) {
    if (rating === undefined) return;
    if (trace.lane) trace.jump(shareOf(tier, rating));
    else editor.setValue(rating);
  }

  function enter() {
    if (editor.acceptable.length) editor.accept();
    else if (kind() !== "category") page.inspector.focusValue();
    else page.findLabel();
  }

  function escape() {
    if (transport.isPlaying) transport.stop();
    else if (trace.lane) trace.toggle();
    else selection.stretch(selection.cursor);
  }

  function findMore() {
    const { tier } = kind() === "category" ? selection.lane : store.lanes.findLast((lane) => lane.tier.kind === "category");
    location.assign(moreLike({ ...selection.span, recording: recording.id, channel: selection.channel ?? settings.values.channel }, tier.name));
  }

  const commands = [
    { heading: "Listen", keys: ["Space", "Mod+Space"], bar: "playing", button: () => (transport.isPlaying ? "Stop" : "Play"), help: "Play the selection, or from the cursor. Stop. With Ctrl, also while typing", run: () => page.togglePlaying() },
    { keys: ["Shift+Space"], help: "Play on from the cursor, past the selection", run: () => page.playOn() },
    { keys: ["L"], bar: "playing", button: "Loop", pressed: () => transport.loops, help: "Loop the selection", run: () => transport.toggleLoop() },
    { keys: ["<", ">"], help: "Slower, faster", run: (key) => say(settings.step("speed", way(key))) },
    { keys: ["G"], help: "Raise the gain, and at last return to none", run: () => say(settings.step("gain", 1, true)) },
    { keys: ["H"], help: "Hear and see the next channel", when: () => recording.channels > 1, run: () => say(settings.step("channel", 1, true)) },
    { keys: ["P"], help: "Show or hide the pitch", run: () => settings.togglePitch() },

    { heading: "Move", keys: ["ArrowLeft", "ArrowRight"], repeats: true, help: "Move the cursor. The steps are finer when zoomed in", run: (key) => steps.cursorBy(way(key)) },
    { keys: ["Shift+ArrowLeft", "Shift+ArrowRight"], repeats: true, help: "Select a stretch", run: (key) => steps.cursorBy(way(key), true) },
    { keys: ["ArrowUp", "ArrowDown"], repeats: true, help: "Go to another lane. While tracing, steer", run: (key) => (trace.lane ? trace.nudge(-way(key)) : steps.lane(way(key))) },
    { keys: [",", "."], help: "Select and play what comes before or after in the lane", run: (key) => steps.item(way(key)) },
    { keys: ["D"], button: "Next doubtful", help: "Select and play the next suggestion that the model is unsure of", run: () => steps.doubtful() },
    { keys: ["PageUp", "PageDown"], repeats: true, help: "Go back or on by a screen", run: (key) => steps.screen(way(key)) },
    { keys: ["Home", "End"], help: "Go to the start or the end", run: (key) => steps.cursorTo(way(key) < 0 ? 0 : view.duration) },
    { keys: ["Mod+A"], help: "Select the whole recording", run: () => selection.stretch(0, view.duration) },
    { keys: ["+", "="], caps: ["+"], repeats: true, bar: "zooming", button: "In", help: "Zoom in", run: () => zoom(1 / 2) },
    { keys: ["-"], caps: ["−"], repeats: true, bar: "zooming", button: "Out", help: "Zoom out", run: () => zoom(2) },
    { keys: ["Z"], bar: "zooming", button: "Selection", help: "Zoom to the selection", when: hasLength, run: () => view.fit(selection.span) },
    { keys: ["0"], bar: "zooming", button: "All", help: "Show the whole recording", run: () => view.show(0, view.duration) },
    { keys: ["Escape"], help: "Stop playing, stop tracing, or select nothing", run: escape },

    { heading: "Edit", keys: [..."123456789"], caps: ["1 … 9"], help: "Give the selection that label, or that rating", when: () => kind() !== "text", run: number },
    { keys: ["/", "F"], help: "Find a label by typing, or add one", when: () => kind() === "category", run: () => page.findLabel() },
    { keys: ["Enter"], button: () => (editor.acceptable.length > 1 ? `Accept ${editor.acceptable.length}` : editor.acceptable.length ? "Accept" : "Type"), help: "Accept the selected suggestions, or else type a label, a text or a rating", run: enter },
    { keys: ["[", "]"], help: "Move the start or the end to the playhead, or else to the cursor", run: (key) => editor.setEdge(key === "[" ? "start_ms" : "end_ms", here()) },
    { keys: ["Alt+ArrowLeft", "Alt+ArrowRight"], help: "Move the selection", run: (key) => editor.moveBy(way(key) * steps.size) },
    { keys: ["X"], button: "Split", help: "Split at the playhead, or else at the cursor", when: () => selection.item && hasLength(), run: () => editor.split(here()) },
    { keys: ["M"], button: "Merge", help: "Merge it with the next, or merge all in the stretch", when: () => editor.mergeable.length, run: () => editor.merge() },
    { keys: ["Delete", "Backspace"], button: "Delete", help: "Delete it, or all annotations in the stretch", when: () => selection.items.length, run: () => editor.remove() },
    { keys: ["N"], help: "Mark it as not voice", when: hasLength, run: () => editor.notVoice() },
    { keys: ["C"], button: "Complete", pressed: () => editor.isComplete, help: "Say that everything in the stretch is marked on this tier, or take that back", when: hasLength, run: () => editor.toggleComplete() },
    { keys: ["T"], button: "Trace", pressed: () => Boolean(trace.lane), help: "Trace a rating: draw it, or steer it while the audio plays", when: () => kind() === "rating", run: () => trace.toggle() },
    { keys: ["S"], button: "More like this", help: "List the segments that sound most like the selection", when: hasLength, run: findMore },
    ...(isReviewer ? [{ keys: ["E"], bar: "guiding", button: "Example", help: "Add the selection to the guidelines, as an example", when: hasLength, run: () => offerExample(page) }] : []),
    { keys: ["W"], help: "Who changed what: in the selected annotation, or else in this recording", when: () => byId("history"), run: () => location.assign(historyOf(recording.id, selection.item?.isSuggestion ? "" : selection.item?.id)) },
    { keys: ["U", "Mod+Z"], button: "Undo", help: "Undo", when: () => store.canUndo, run: () => page.turn("undo") },
    { keys: ["Y", "Mod+Y", "Mod+Shift+Z"], button: "Redo", help: "Redo", when: () => store.canRedo, run: () => page.turn("redo") },
  ];
  if (isViewer) commands.splice(commands.findIndex(({ heading }) => heading === "Edit"));
  return bindCommands(page.audit ? [...page.audit.commands, ...commands.filter(({ keys }) => !NOT_IN_AUDITS.includes(keys[0]))] : commands);
}
