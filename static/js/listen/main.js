/** The Listen page. */
import { byId, tell } from "../dom.js";
import { refresh } from "../live.js";
import { backlog } from "./backlog.js";
import { changed, onChange } from "./changes.js";
import { enrolment } from "./enrolment.js";
import { history } from "./history.js";
import { keepCopy, offerInstallation } from "./install.js";
import { microphone, permission } from "./microphone.js";
import { probing } from "./probing.js";
import { recorder } from "./recorder.js";
import { server } from "./server.js";
import { sitting } from "./sitting.js";
import { signedOut } from "./storage.js";
import { draw, drawLevel, showWhen } from "./view.js";

const TICK_MS = 1000;

const ACTIONS = {
  toggle: () => (sitting.purpose ? sitting.stop() : probing.start()),
  stop: () => sitting.stop(),
  enrol: () => {
    enrolment.start().then(keepCopy);
    byId("voice").focus({ preventScroll: true });
    byId("voice").scrollIntoView({ block: "nearest" });
  },
  "go-on": () => enrolment.goOn().then(keepCopy),
  "send-again": () => enrolment.send().then(keepCopy),
  cancel: () => enrolment.cancel(),
  "delete-voice": (button) => erase(button, "Your voice is deleted.", () => server.ask("DELETE", "voice/")),
  "delete-all": (button) => erase(button, "All of it is deleted.", eraseAll),
};

/** @param {HTMLElement} button @param {string} done @param {() => Promise<any>} deletion */
async function erase(button, done, deletion) {
  if (!confirm(button.dataset.confirm)) return;
  try {
    await deletion();
    await server.attempt("GET");
    tell(button.closest(".card"), done);
    keepCopy();
  } catch (error) {
    tell(button.closest(".card"), `The server still has it. ${error.message}`, "error");
  }
}

async function eraseAll() {
  enrolment.cancel();
  await sitting.stop();
  await probing.ended;
  await backlog.discard(() => server.ask("DELETE"));
  history.clear();
}

function begin() {
  onChange(draw);
  setInterval(() => document.hidden || changed(), TICK_MS);
  microphone.addEventListener("level", ({ detail }) => drawLevel(detail));
  byId("listen").addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (!button) return;
    for (const card of byId("listen").querySelectorAll(".card")) tell(card);
    ACTIONS[button.dataset.action](button);
  });
  byId("record").addEventListener("change", ({ target: { checked } }) => {
    recorder.choose(checked);
    if (checked && !sitting.purpose) probing.start();
  });
  signedOut.signal.onabort = () => sitting.stop().then(changed);
  addEventListener("online", () => server.attempt("GET"));
  // Someone who comes back has often just read a notification, whose prompt now waits.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  permission().then((granted) => granted?.addEventListener("change", () => {
    if (sitting.obstacle === "denied" && granted.state !== "denied") sitting.obstacle = "";
  }));
  draw();
  server.attempt("GET");
  history.load().catch(() => {}); // the strip then begins empty
  backlog.keepSending();
  recorder.keepSending();
  offerInstallation();
}

if (isSecureContext && navigator.mediaDevices && navigator.locks && window.AudioWorkletNode && AbortSignal.any) begin();
else showWhen({ [isSecureContext ? "unsupported" : "insecure"]: true });
