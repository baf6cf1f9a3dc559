/** Trying out what would be decided. */
import { call } from "../api.js";
import { byId, tell } from "../dom.js";

const form = /** @type {HTMLFormElement} */ (byId("trial"));
const { talking, suppose, notification, local_time: time, weekday } = form.elements;

const now = new Date();
time.value = now.toTimeString().slice(0, 5);
weekday.value = now.toLocaleString("en", { weekday: "long" });

/** @param {HTMLFieldSetElement} fieldset */
const valuesIn = (fieldset) => (fieldset.disabled ? {} : Object.fromEntries([...fieldset.elements].map(({ name, value }) => [name, value])));

form.addEventListener("input", () => {
  suppose.hidden = suppose.disabled = talking.value !== "true";
  tell(form);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const supposed = talking.value && { suppose: { talking: JSON.parse(talking.value), ...valuesIn(suppose) } };
  try {
    const { modality, reason } = await call("POST", form.action, { notification: valuesIn(notification), ...supposed });
    tell(form, `${modality[0].toUpperCase()}${modality.slice(1)}\n${reason}`);
  } catch (error) {
    tell(form, error.message, "error");
  }
});
