/**
 * A tier's labels as a row of buttons.
 *
 * @typedef {{id: number, name: string, colour: string, role: string}} Label
 * @typedef {{id: number, name: string, kind: string, role: string, low: number, high: number, steps: number, stops: import("./scale.js").Stop[], labels: Label[]}} Tier
 */
import { element, percent } from "./dom.js";

const KEYS = 9;
/** Beyond this many, labels are found by typing. */
const SHOWN = 14;

/** A model is never shown as certain. @param {number} confidence */
export const sureness = (confidence) => percent(Math.min(0.99, confidence));

/**
 * @param {Tier} tier
 * @param {{chosen?: number, suggestion?: {label: number, confidence: number | null} | null}} state
 * @param {{onChoose: (label: Label) => void, onFind: () => void}} handlers
 * @returns {{buttons: HTMLElement[], find: HTMLElement}}
 */
export function choices(tier, { chosen, suggestion }, { onChoose, onFind }) {
  const buttons = tier.labels.flatMap((label, place) => {
    const suggested = label.id === suggestion?.label;
    if (place >= SHOWN && !suggested && label.id !== chosen) return [];
    return element(
      "button",
      {
        className: suggested ? "choice suggested" : "choice",
        style: `--colour: ${label.colour}`,
        ariaPressed: label.id === chosen,
        onclick: () => onChoose(label),
      },
      place < KEYS && element("kbd", {}, String(place + 1)),
      element("span", { className: "dot" }),
      element("span", { className: "text" }, label.name),
      suggested && suggestion.confidence && element("span", { className: "confidence", title: "The model’s confidence" }, sureness(suggestion.confidence)),
      suggested && element("kbd", { title: "Enter accepts the suggestion" }, "↵"),
    );
  });
  const more = tier.labels.length - buttons.length;
  const invitation = more ? `${more} more` : tier.labels.length ? "Other" : "Type the first label";
  return { buttons, find: element("button", { className: "quiet", onclick: onFind }, element("kbd", {}, "/"), invitation) };
}
