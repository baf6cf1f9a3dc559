/** Importing a study table, and working through its report a request at a time. */
import { call } from "../api.js";
import { tell } from "../dom.js";
import { refresh } from "../live.js";

const ACTIONS = { table: load, scoring: score };

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!ACTIONS[form.id]) return;
  event.preventDefault();
  const [body, buttons] = [new FormData(form, event.submitter), form.querySelectorAll("button")];
  for (const button of buttons) button.disabled = true;
  event.submitter.classList.add("working");
  tell(form);
  try {
    await ACTIONS[form.id](form, body);
    await refresh();
  } catch (error) {
    tell(form, error.message, "error");
  } finally {
    for (const button of buttons) button.disabled = false;
    event.submitter.classList.remove("working");
  }
});

/** @param {HTMLFormElement} form @param {FormData} body */
async function load(form, body) {
  const { summary, remarks } = await call("POST", form.action, body);
  tell(form, [summary, ...remarks].join("\n"));
}

/** An import or a deletion replaces the form, which ends this. @param {HTMLFormElement} form */
async function score(form) {
  while (form.isConnected) {
    const report = await call("POST", form.action, undefined, { signal: null });
    form.querySelector("progress").value = report.progress;
    if (report.is_done) return;
  }
}
