/** The page on which a reviewer hears what people disagree about, and decides. */
import { choices } from "../choices.js";
import { clipOf } from "../clips.js";
import { bindCommands } from "../commands.js";
import { byId, element, fromPage } from "../dom.js";
import { findLabel } from "../finder.js";
import { Stage } from "../label/stage.js";
import { timelineAt } from "../links.js";
import { outbox } from "../outbox.js";
import { Player } from "../player.js";
import { inWords, keysOf, ratingOfKey, snapped } from "../scale.js";
import { Docket } from "./docket.js";
import { LETTERS, drawAnswers, drawList, reasonOf, tiers, worded } from "./drawing.js";

const { chosen, notVoice } = fromPage("setup");
const docket = new Docket(chosen);
const player = new Player();
const stage = new Stage({ onResize: () => {}, onSeek: (ms) => clip && player.play(clip, { start_ms: ms, end_ms: clip.window.end_ms }) });
/** The case on the stage, and its sound once that has come. */
let staged = null;
let clip = null;
let isLoading = false;

const tier = () => tiers.get(docket.current.tier);
const isShown = () => Boolean(docket.current) && !isLoading;
const isHeard = () => isShown() && Boolean(clip);
const say = (text = "") => (byId("said").textContent = text);

/** @param {Record<string, any>[]} said annotations */
function decide(said) {
  if (!isShown()) return;
  docket.decide(said);
  say(`Decided: ${worded(said)}.${docket.isFinished ? " This page is done. → goes on." : ""}`);
}

/** Decide on a value, at the edges of whoever gave it, or else of the first answer. */
function give(value) {
  const all = docket.current.answers.flatMap(({ annotations }) => annotations);
  const like = all.find((each) => Object.entries(value).every(([key, wanted]) => each[key] === wanted)) ?? all[0];
  decide([{ ...like, tier: tier().id, label: null, rating: null, text: "", ...value }]);
}

function giveNumber(key) {
  const [label, rating] = [tier().labels[key - 1], ratingOfKey(tier(), key)];
  if (tier().kind === "category" && label) give({ label: label.id });
  else if (tier().kind === "rating" && rating !== undefined) give({ rating });
}

/** Make a decision of what counts already. */
function confirmLead() {
  const { kind, mean, answers } = docket.current;
  if (kind === "apart") give({ rating: snapped(tier(), Number(mean.toPrecision(6))) });
  else decide(answers[0].annotations);
}

function keepAll() {
  const all = docket.current.answers.flatMap(({ annotations }) => annotations).filter((each) => each.tier === tier().id);
  decide([...new Map(all.map((each) => [worded([each]), each])).values()]);
}

const find = () => findLabel(tier(), { onAdd: (label) => tier().labels.push(label), onChoose: (label) => give({ label: label.id }) });

/** A point is heard in its context, and a long stretch as far as its clip goes. */
function play() {
  const { start_ms, end_ms, window } = staged;
  player.play(clip, start_ms < end_ms ? { start_ms, end_ms: Math.min(end_ms, window.end_ms) } : window);
}

function forward() {
  if (docket.at < docket.cases.length - 1) docket.show(docket.at + 1);
  else load(() => docket.later());
}

/** @param {() => Promise<void>} turn */
async function load(turn) {
  if (isLoading) return;
  [isLoading, byId("trouble").hidden] = [true, true];
  say(docket.current ? "Loading…" : "");
  try {
    await turn();
  } catch (error) {
    [byId("trouble").firstChild.textContent, byId("trouble").hidden] = [error.message, false];
    byId("again").onclick = () => load(turn);
  }
  [isLoading, byId("waiting").hidden] = [false, true];
  say();
  drawTools();
}

/** @param {import("./docket.js").Case} shown */
async function putOnStage(shown) {
  [staged, clip] = [shown, null];
  player.stop();
  stage.begin({ ...shown, reason: reasonOf(shown) });
  stage.showSpan(shown);
  stage.notify();
  byId("name").href = timelineAt(shown, shown.tier);
  byId("tier").textContent = tier().name;
  byId("own-text").reset();
  try {
    const loaded = await clipOf(shown, player.context);
    if (staged === shown) await stage.draw(loaded, shown.start_ms < shown.end_ms ? shown : shown.window);
    if (staged !== shown) return;
    clip = loaded;
    play();
    drawTools();
    performance.mark("earmark:ready");
    if (docket.cases[docket.at + 1]) clipOf(docket.cases[docket.at + 1], player.context).catch(() => {});
  } catch (error) {
    if (staged === shown) stage.notify(`${error.message} Space tries again.`);
  }
}

/** What can be decided besides what someone said. */
function otherAnswers() {
  const [decided] = docket.current.decided ?? [];
  if (tier().kind === "category") {
    const { buttons, find: more } = choices(tier(), { chosen: decided?.label }, { onChoose: (label) => give({ label: label.id }), onFind: find });
    return [...buttons, more];
  }
  const keys = keysOf(tier());
  return tier().stops.map(({ rating }, place) => {
    const properties = { className: "choice", style: "--colour: var(--accent)", ariaPressed: decided?.rating === rating, onclick: () => give({ rating }) };
    return element("button", properties, keys[place] && element("kbd", {}, keys[place]), inWords(tier(), rating));
  });
}

function draw() {
  const shown = docket.current;
  [byId("work").hidden, byId("empty").hidden] = [!shown, Boolean(shown)];
  if (!shown) return player.stop();
  if (!tier()) return location.reload(); // it was added since the page opened
  if (shown !== staged) putOnStage(shown);
  drawAnswers(shown, decide);
  [byId("others").hidden, byId("own-text").hidden] = [tier().kind === "text", tier().kind !== "text"];
  if (tier().kind !== "text") byId("others").replaceChildren(...otherAnswers());
  drawList(docket);
  drawTools();
}

const answerOf = (key) => docket.current.answers[LETTERS.indexOf(key)];
const drawTools = bindCommands([
  { keys: LETTERS, help: "Decide for that answer, and move on", when: isHeard, run: (key) => answerOf(key) && decide(answerOf(key).annotations) },
  { keys: [..."1234567890"], caps: ["1 … 9"], help: "Decide on that label or rating", when: isHeard, run: giveNumber },
  { keys: ["/", "F"], help: "Find a label by typing, or add one", when: () => isHeard() && tier().kind === "category", run: find },
  { keys: ["Enter"], button: "Confirm", help: "Decide for the majority, or for the mean", when: () => isHeard() && docket.current.kind !== "tie", run: confirmLead },
  { keys: ["A"], button: "Keep all", help: "All of these labels are right, as with two speakers at once", when: () => isHeard() && tier().kind !== "rating", run: keepAll },
  // Over a whole conversation, it would take away every speaker's label.
  { keys: ["N"], button: "Not voice", help: "There is nothing to label here, on any tier", when: () => isHeard() && !docket.current.unit, run: () => give(notVoice) },
  { keys: ["Space", "R"], button: "Replay", help: "Play it again", when: isShown, run: () => (clip ? play() : putOnStage(docket.current)) },
  { keys: ["C"], button: "Context", help: "Play it with what comes before and after", when: isHeard, run: () => player.play(clip, clip.window) },
  { keys: ["Escape"], help: "Stop playing", run: () => player.stop() },
  { keys: ["U", "Mod+Z"], button: "Undo", help: "Undo the last decision on this page", when: () => isShown() && docket.canUndo, run: () => (docket.undo(), say("Undone.")) },
  { keys: ["ArrowLeft"], help: "Go back to the one before", when: isShown, run: () => docket.show(docket.at - 1) },
  { keys: ["ArrowRight", "S"], help: "Go on to the next", when: isShown, run: forward },
  { keys: ["T"], help: "Open it in its recording’s timeline", when: isShown, run: () => location.assign(byId("name").href) },
]);

docket.addEventListener("change", draw);
player.addEventListener("change", () => {
  stage.follow(player);
  if (clip) stage.notify(player.isBlocked ? "Press Space to hear it." : player.trouble);
});
// A decision that was refused and discarded still shows as made.
outbox.addEventListener("discard", () => load(() => docket.load()));
byId("earlier").onclick = () => load(() => docket.earlier());
byId("later").onclick = () => load(() => docket.later());
byId("filter").onchange = () => byId("filter").submit();
byId("own-text").onsubmit = (event) => {
  event.preventDefault();
  const text = event.target.elements.text.value.trim();
  document.activeElement.blur();
  if (text) give({ text });
};
load(() => docket.load());
