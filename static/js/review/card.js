/** One segment in the grid: its picture, which plays it, its tick, and what is said of it. */
import { sureness } from "../choices.js";
import { addressOf } from "../clips.js";
import { clock } from "../clock.js";
import { element } from "../dom.js";
import { moreLike, onChannel, timelineAt } from "../links.js";
import { isTickable } from "./deck.js";
import { heardOf } from "./listener.js";

const PICTURE_COLUMNS = 240;

const nameOf = (place) => `${place.name}${onChannel(place)} at ${clock(place.start_ms)}`;

/** @param {import("../label/feed.js").Place & {name: string}} place @param {() => void} onclick */
export function pictureOf(place, onclick) {
  const src = addressOf("spectrogram", place, { ...heardOf(place), columns: PICTURE_COLUMNS });
  const length = element("span", { className: "length" }, `${((place.end_ms - place.start_ms) / 1000).toFixed(1)} s`);
  return element("button", { className: "picture", ariaLabel: `Play ${nameOf(place)}`, onclick }, element("img", { src, alt: "", draggable: false }), length);
}

/**
 * @param {import("./deck.js").Card} card
 * @param {import("../choices.js").Tier} tier
 * @param {Record<"onPlay" | "onTick" | "onRelabel", (event: MouseEvent) => void>} handlers
 * @returns {{item: HTMLElement, tick: HTMLInputElement, update: () => void}}
 */
export function drawCard(card, tier, { onPlay, onTick, onRelabel }) {
  const tick = element("input", { type: "checkbox", className: "card-tick", onclick: onTick });
  const value = element("button", { className: "value", tabIndex: -1, title: "Give this one another label", onclick: onRelabel });
  const link = (href, text, ariaLabel) => element("a", { href, title: ariaLabel, ariaLabel, tabIndex: -1 }, text);
  const item = element(
    "li",
    { className: "cell" },
    Object.assign(pictureOf(card, onPlay), { tabIndex: -1 }),
    element("label", { className: "tick" }, tick),
    card.similarity !== null && element("span", { className: "likeness", title: "Similarity, from −1 to 1" }, card.similarity.toFixed(2)),
    value,
    element(
      "p",
      { className: "from" },
      link(timelineAt(card, tier.id), `${card.start_ms ? clock(card.start_ms, 0) : ""} ${card.name.split("/").at(-1)}`, `Open ${nameOf(card)} in the timeline`),
      link(moreLike(card, tier.name), "More", `More like ${nameOf(card)}`),
    ),
  );

  const named = (id, className) => {
    const label = tier.labels.find((each) => each.id === id);
    return [element("span", { className, style: `--colour: ${label?.colour}` }), element("span", { className: "text" }, label?.name ?? "a new label")];
  };
  let drawn = "";
  function update() {
    const { label, suggestion, outcome, ticked } = card;
    tick.checked = Boolean(ticked);
    if (drawn === (drawn = JSON.stringify([label, suggestion, outcome]))) return;
    const sure = !card.can_label ? "in part" : suggestion?.confidence ? sureness(suggestion.confidence) : "";
    const guess = suggestion && outcome !== "kept" && [...named(suggestion.label, "dot hollow"), element("small", {}, sure)];
    const none = outcome ?? (card.is_open ? "no label" : "no single label");
    const lines = [label && named(label, "dot"), guess, !label && !guess && [element("span", { className: "muted text" }, none)]].filter(Boolean);
    if (outcome) lines[0].push(element("small", {}, "✓"));
    value.replaceChildren(...lines.map((parts) => element("span", {}, ...parts)));
    value.disabled = !card.can_label;
    item.title = card.can_label || outcome ? "" : "Its label covers other segments too. Change it in the timeline.";
    item.classList.toggle("dealt", Boolean(outcome) || !isTickable(card));
    tick.ariaDisabled = !isTickable(card);
    tick.ariaLabel = `${nameOf(card)}: ${lines.map((parts) => parts.map((part) => part.textContent).join(" ").trim()).join(" or ")}`;
  }
  return { item, tick, update };
}
