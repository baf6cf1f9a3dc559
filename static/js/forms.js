/**
 * Sends a form with `data-send="METHOD url"` to the API as JSON.
 *
 * `data-on="change"` sends each field as it changes. `data-confirm` asks first. `data-then="go"` opens the page that
 * the answer names; otherwise this page's live parts are refreshed. Boxes with `data-many` send a list of the ticked.
 * `data-done` is said afterwards, where nothing else would show that it worked.
 *
 * A form with `data-filters` is not sent: as it is typed in, it changes the page's address and refreshes those parts.
 */
import { call } from "./api.js";
import { tell } from "./dom.js";
import { refresh } from "./live.js";

export function sendForms() {
  document.addEventListener("input", ({ target: { form } }) => {
    if (!form?.matches("[data-filters]")) return;
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
    refresh();
  });
  document.addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (!form.dataset.send) return;
    event.preventDefault();
    if (!form.dataset.on) send(form, [...form.elements]);
  });
  document.addEventListener("change", ({ target: field }) => {
    if (field.form?.dataset.on === "change" && field.reportValidity()) send(field.form, [field]);
  });
}

/** @param {HTMLFormElement} form @param {HTMLInputElement[]} fields */
async function send(form, fields) {
  const { send: target, confirm: question, then, on, done } = form.dataset;
  const buttons = form.querySelectorAll("button");
  try {
    const body = Object.fromEntries(fields.filter((field) => field.name && !field.disabled).map((field) => [field.name, valueOf(field)]));
    if (question && !confirm(question)) return form.reset();
    for (const button of buttons) button.disabled = true;
    const answer = await call(...target.split(" "), body, { signal: null });
    tell(form, done);
    form.dispatchEvent(new CustomEvent("earmark:sent", { bubbles: true, detail: answer }));
    if (then === "go") return location.assign(answer?.page ?? "/");
    if (on) for (const field of fields) field.defaultValue = field.value;
    else form.reset();
    await refresh();
  } catch (error) {
    tell(form, error.message, "error");
    // A list that kept the refused choice would seem to have saved it.
    if (on && fields[0].type === "select-one") form.reset();
  } finally {
    for (const button of buttons) button.disabled = false;
  }
}

/** A field with a list of names stands for the id of the one chosen. @param {HTMLInputElement} field */
function valueOf(field) {
  if ("many" in field.dataset) return new FormData(field.form).getAll(field.name);
  if (!field.list) return field.type === "checkbox" ? field.checked : field.value;
  const option = [...field.list.options].find(({ value }) => value === field.value);
  if (!option) throw new Error(`There is no label “${field.value}” here.`);
  return option.dataset.id;
}
