/** Everything that a key or a button does on the label page. */
import { bindCommands } from "../commands.js";
import { showGuidelines } from "../guidelines/dialog.js";
import { moreLike, timelineAt } from "../links.js";

/** @param {import("./main.js").Page} page @returns {() => void} redraws the toolbar */
export function bindLabelCommands(page) {
  const { session } = page;
  const heard = () => page.isReady;
  const shown = () => Boolean(session.card);
  // Those pages show suggestions.
  const free = () => shown() && !session.isBlind;
  const place = () => ({ ...session.card, recording: session.card.item.recording });
  const isRating = () => page.isRating;
  const rating = [
    { keys: ["0"], help: "On a rating scale, its 0 or its tenth step", when: isRating, run: () => page.chooseNumber(0) },
    { keys: ["Home", "End"], help: "Give the lowest or the highest rating", when: isRating, run: (key) => page.rate(key === "Home" ? page.tier.low : page.tier.high) },
    { keys: ["-", "+", "=", "Shift+ArrowLeft", "Shift+ArrowRight"], caps: ["−", "+"], repeats: true, help: "Lower or raise the rating that Enter gives. So does Shift with ← →", when: isRating, run: (key) => page.nudge(/-|Left/.test(key) ? -1 : 1) },
  ];
  const { item } = page;
  const [ofSegments, ofUnits] = [true, false].map((wanted) => (command) => ((item === "segment") === wanted ? [command] : []));
  return bindCommands([
    { keys: [..."123456789"], caps: ["1 … 9"], help: "Give that label or rating, and move on", when: heard, run: (key) => page.chooseNumber(Number(key)) },
    ...(page.denial ? [{ keys: ["0"], help: `${page.denial}, and move on`, when: heard, run: () => page.deny() }] : rating),
    { keys: ["Enter"], button: "Accept", help: "Accept the suggestion", when: () => page.canAccept, run: () => page.accept() },
    { keys: ["/", "F"], help: "Find a label by typing, or add one", when: () => heard() && !isRating(), run: () => page.find() },
    { keys: ["V"], help: "It is someone new: add a speaker, and give it to them", when: () => heard() && page.tier.role === "speaker", run: () => page.addSpeaker() },
    { keys: ["ArrowUp", "ArrowDown"], help: "Answer another tier first", when: shown, run: (key) => session.ask(session.card.asking + (key === "ArrowUp" ? -1 : 1)) },
    { keys: ["Space", "R"], button: "Replay", help: `Play the ${item} again`, when: heard, run: () => page.play() },
    ...ofSegments({ keys: ["C"], button: "Context", help: "Play it with what comes before and after", when: heard, run: () => page.play(session.card.item.window) }),
    ...ofUnits({ keys: ["L"], button: "Jump ahead", repeats: true, help: "Play from a tenth of the way later", when: heard, run: () => page.jump(1) }),
    ...ofUnits({ keys: ["J"], repeats: true, help: "Play from a tenth of the way earlier", when: heard, run: () => page.jump(-1) }),
    { keys: ["Escape"], help: "Stop playing", run: () => page.player.stop() },
    { keys: ["S"], button: "Skip", pressed: () => session.card?.verdict === "skipped", help: "Skip it. Others may still be asked", when: shown, run: () => session.skip() },
    ...ofSegments({ keys: ["N"], button: "Not voice", pressed: () => session.card?.verdict === "not voice", help: "It is not voice, on any tier", when: heard, run: () => session.notVoice() }),
    { keys: ["X"], button: "Split", help: "Split at the cursor, or else at the quietest point", when: heard, run: () => page.split() },
    { keys: ["[", "]"], help: "Move the start or the end to the cursor, or else to the playhead", when: heard, run: (key) => page.moveEdge(key === "[" ? "start_ms" : "end_ms") },
    { keys: ["U", "Mod+Z"], button: "Undo", help: "Undo the last action", when: () => session.canUndo, run: () => session.undo() },
    { keys: ["ArrowLeft", "Backspace"], button: "Back", help: `Go back to the ${item} before`, when: () => session.canGoBack, run: () => session.back() },
    { keys: ["ArrowRight"], help: "Go forward again, or skip", when: shown, run: () => session.forward() },
    { keys: ["G"], button: "Guide", help: "Read this tier’s guidelines, and hear its examples", when: shown, run: () => showGuidelines(page.tier) },
    { keys: ["T"], help: "Open it in its recording’s timeline", when: free, run: () => location.assign(timelineAt(place(), session.question.tier)) },
    ...ofSegments({ keys: ["M"], button: "More like this", help: "List the segments that sound most like it", when: () => free() && page.tier.kind === "category", run: () => location.assign(moreLike(place(), page.tier.name)) }),
  ]);
}
