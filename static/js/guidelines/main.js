/** The Guidelines page: plays its examples, and opens and closes the forms that write guidelines. */
import { byId } from "../dom.js";
import { playExamplesIn } from "./examples.js";

const guide = byId("guide");
playExamplesIn(guide);
guide.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-edits]")) return;
  const field = target.closest("section").querySelector("textarea");
  field.form.hidden = false;
  field.focus();
});
// A form is reset once it is saved, too.
guide.addEventListener("reset", ({ target: form }) => {
  if (!form.elements.guideline) return;
  form.hidden = true;
  form.closest("section").querySelector("[data-edits]").focus();
});
