/** Asks what the selection is an example of. The dialog's form then saves it. */
import { clock } from "../clock.js";
import { byId, tell } from "../dom.js";
import { spanOf } from "./lane.js";

/** @param {import("./main.js").Page} page */
export function offerExample({ selection, settings, recording, say }) {
  const { lane: { tier }, item, span } = selection;
  const form = byId("example").querySelector("form");
  const channel = selection.channel ?? settings.values.channel;
  const labels = tier.labels.map(({ id, name }) => new Option(name, id));
  form.elements.label.replaceChildren(...labels, new Option(`${tier.name} as a whole`, ""));
  if (labels.length && item?.value) form.elements.label.value = item.value;
  for (const [name, value] of Object.entries({ ...spanOf(span), recording: recording.id, tier: tier.id, channel })) {
    Object.assign(form.elements[name], { value: Math.round(value), disabled: name === "channel" && !value });
  }
  byId("example-place").textContent = `${clock(span.start_ms)} to ${clock(span.end_ms)}`;
  tell(form);
  form.addEventListener("earmark:sent", () => say("Added to the guidelines"), { once: true });
  byId("example").showModal();
}
