/** Draws the page from the state of the other modules. Its sentences are in the template, which `data-when` shows and hides. */
import { clock } from "../clock.js";
import { byId, count, element } from "../dom.js";
import { backlog, MOST_WAITING } from "./backlog.js";
import { enrolment } from "./enrolment.js";
import { WINDOW_MS } from "./features.js";
import { history } from "./history.js";
import { microphone } from "./microphone.js";
import { probing } from "./probing.js";
import { recorder } from "./recorder.js";
import { server } from "./server.js";
import { sitting } from "./sitting.js";
import { signedOut } from "./storage.js";

const TITLE = document.title;
/** The meter's range. Speech at arm's length is in its middle. */
const [FAINTEST_DB, LOUDEST_DB] = [-65, -15];
const SIGNS = { recording: "Recording into the project", on: "Microphone on", held: "Microphone muted", off: "Microphone off" };

export function draw() {
  const sign = recorder.since ? "recording" : microphone.state;
  const isLive = probing.hasVerdict && !server.trouble;
  const { status } = server;
  showWhen({
    [sign]: true,
    [sitting.purpose || "stopped"]: true,
    [sitting.obstacle]: true,
    [`step-${enrolment.step || "none"}`]: true,
    [status.enrolled ? "enrolled" : "unenrolled"]: true,
    ...Object.fromEntries(status.context.unlearnt.map((what) => [`unlearnt-${what}`, true])),
    "may-sleep": sitting.purpose && !sitting.keepsAwake,
    active: sitting.purpose,
    [signedOut.signal.aborted ? "signed-out" : "usable"]: true,
  });
  Object.assign(byId("listen").dataset, { sign, purpose: sitting.purpose });
  write("sign", SIGNS[sign]);
  document.title = sign === "off" ? TITLE : `${sign === "held" ? "○" : "●"} ${SIGNS[sign]} · ${TITLE}`;
  drawProbing(isLive);
  drawContext(isLive ? status.context : null);
  drawNotices();
  drawRecordings();
  write("voice-length", `${Math.round(status.voice_ms / 1000)} s`);
  write("enrolment-trouble", enrolment.trouble);
  history.draw();
}

/** @param {{decibels: number, share: number}} level */
export function drawLevel({ decibels, share }) {
  const level = Math.min(1, Math.max(0, (decibels - FAINTEST_DB) / (LOUDEST_DB - FAINTEST_DB)));
  byId("listen").style.setProperty("--level", level);
  if (sitting.purpose !== "enrolling") return;
  const done = enrolment.features.length + share;
  byId("level").value = level;
  byId("enrolment-progress").value = done / enrolment.wanted;
  write("enrolment-left", `${Math.ceil(((enrolment.wanted - done) * WINDOW_MS) / 1000)} s left`);
}

/** Show each element that names one of the facts that hold. @param {Record<string, any>} facts */
export function showWhen(facts) {
  for (const each of document.querySelectorAll("[data-when]")) each.hidden = !each.dataset.when.split(" ").some((fact) => facts[fact]);
}

function drawProbing(isLive) {
  const { rest } = probing;
  const left = rest ? Math.max(0, rest.to - Date.now()) : 0;
  for (const step of byId("states").children) step.ariaCurrent = isLive && step.dataset.state === server.status.probing.state ? "step" : null;
  byId("listen").style.setProperty("--rested", rest ? 1 - left / (Math.max(rest.to, Date.now()) - rest.from || 1) : 0);
  write("doing", doing(left, isLive));
}

function doing(left, isLive) {
  if (!sitting.purpose) return "Not listening";
  if (sitting.obstacle) return "Paused";
  if (probing.rest) return `Listens again in ${Math.ceil(left / 1000)} s`;
  if (microphone.state !== "on") return "Opening the microphone…";
  if (sitting.purpose === "enrolling") return "Learning your voice";
  if (recorder.since) return `Recording, ${clock(Date.now() - recorder.since, 0)}`;
  return isLive && server.status.probing.state === "speaker" ? "Listening without a break" : "Listening now";
}

/** @param {Record<string, any> | null} context null unless it is of the present */
function drawContext(context) {
  const { enrolled, context: { unlearnt } } = server.status;
  const answer = (id, text, isFound) => write(id, text || "–").classList.toggle("found", Boolean(isFound));
  answer("speech", context && (context.has_speech ? "Yes" : "No"), context?.has_speech);
  answer("taking-part", enrolled ? context && (context.in_conversation ? "Yes" : "No") : "Enrol first", context?.in_conversation);
  for (const what of ["affect", "type"]) answer(what, context?.[what] || (unlearnt.includes(what) && "Not learnt yet"), context?.[what]);
  const ratings = Object.entries(context?.ratings ?? {}).map(([name, value]) => `${name} ${value.toFixed(1).replace("-", "−")}`);
  writeOrHide("details", [context?.speech_event, ...ratings].filter(Boolean).join(" · "));
}

let drawnObstacle = "";

function drawNotices() {
  // What they pressed can be a screen further down.
  if (drawnObstacle !== (drawnObstacle = sitting.obstacle) && drawnObstacle) byId("notices").scrollIntoView({ block: "nearest" });
  const { waiting, dropped } = backlog;
  const sentences = [
    server.trouble,
    waiting && `${count(waiting, "window")} ${waiting === 1 ? "is" : "are"} waiting on this device.`,
    dropped && `${count(dropped, "window")} could not be kept.`,
  ];
  const limit = `Up to ${MOST_WAITING.toLocaleString("en")} can wait, for ${count(server.status.kept_hours, "hour")}.`;
  writeOrHide("backlog", [...sentences, (waiting || dropped) && limit].filter(Boolean).join(" "));
  const { gap } = sitting;
  const time = (ms) => new Date(ms).toLocaleTimeString([], { timeStyle: "medium" });
  const cause = gap?.cause === "hidden" ? "the page was hidden or the screen locked" : "the microphone was not available";
  writeOrHide("gap", gap && sitting.purpose && !sitting.obstacle ? `Nothing was heard from ${time(gap.from)} to ${time(gap.to)}: ${cause}.` : "");
}

let drawnRecordings = "";

function drawRecordings() {
  byId("record").checked = recorder.isChosen;
  byId("record").parentElement.inert = sitting.purpose === "enrolling";
  writeOrHide("recording-trouble", recorder.trouble);
  // Redrawing would take the buttons from under the finger.
  if (drawnRecordings === (drawnRecordings = JSON.stringify([...recorder.ended]))) return;
  const button = (text, onclick) => element("button", { onclick }, text);
  const row = ([name, { file, news, isRefused }]) => {
    const save = () => element("a", { href: URL.createObjectURL(file), download: file.name }).click();
    const discard = () => confirm("Delete this recording? The project does not have it.") && recorder.discard(name);
    const buttons = file && element("div", { className: "row" }, button("Save a copy", save), isRefused && button("Delete", discard));
    return element("li", { className: `note small stack tight ${isRefused ? "error" : ""}` }, element("p", {}, element("b", {}, name), element("br"), news), buttons);
  };
  byId("recordings").replaceChildren(...[...recorder.ended].map(row));
}

/** Only if it differs, or a screen reader would say it again. @param {string} id @param {string} text */
function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  return byId(id);
}

const writeOrHide = (id, text) => (write(id, text).hidden = !text);
