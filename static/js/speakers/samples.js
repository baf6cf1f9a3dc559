/** The two forms that send audio: enrolling a speaker, and verifying a voice. */
import { call, inProject } from "../api.js";
import { byId, count, element, tell } from "../dom.js";
import { refresh } from "../live.js";

const LISTED = 5;

export function bindSamples() {
  bind(byId("enrol"), "enrolments/", (form, added) => {
    const seconds = added.reduce((sum, { voice_ms }) => sum + voice_ms, 0) / 1000;
    tell(form, added.length ? `Added ${count(added.length, "sample")} of ${form.elements.speaker.value}, with ${seconds.toFixed(1)} s of voice.` : "Those samples were there already.");
    form.reset();
    refresh();
  });
  byId("verify").addEventListener("submit", () => byId("verdict").replaceChildren());
  bind(byId("verify"), "speakers/verify/", (_form, matches) => {
    const [{ accepted, name }] = matches;
    const row = (tag, first, ...rest) => element("tr", {}, element("th", {}, first), ...rest.map((text) => element(tag, { className: "number" }, text)));
    const rows = matches.slice(0, LISTED).map((match) => row("td", match.name, match.score.toFixed(2), match.threshold.toFixed(2), match.accepted ? "yes" : "no"));
    byId("verdict").replaceChildren(
      element("p", { className: accepted ? "note" : "note warning" }, accepted ? `It matches ${name}.` : "It matches nobody: someone new."),
      element("table", { className: "small" }, element("thead", {}, row("th", "Speaker", "Score", "Threshold", "Accepted")), element("tbody", {}, ...rows)),
    );
  });
}

/** @param {HTMLFormElement} form @param {string} path @param {(form: HTMLFormElement, answer: any) => void} then */
function bind(form, path, then) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button");
    button.disabled = true;
    tell(form, "Listening…", "working");
    try {
      const answer = await call("POST", inProject(path), new FormData(form));
      tell(form);
      then(form, answer);
    } catch (error) {
      tell(form, error.message, "error");
    } finally {
      button.disabled = false;
    }
  });
}
