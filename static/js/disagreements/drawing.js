/** A disagreement in words, its answers as buttons, and the list. */
import { clock } from "../clock.js";
import { byId, element, fromPage } from "../dom.js";
import { inWords, written } from "../scale.js";

/** The keys that choose an answer: side by side, and none that does something else on the label page. */
export const LETTERS = [..."HJKL"];
export const tiers = new Map(fromPage("setup").tiers.map((tier) => [tier.id, tier]));

const KINDS = {
  tie: ["Tie", "A tie. It is neither trained on nor exported until you decide."],
  split: ["Split", "Not everyone agrees. The majority counts unless you decide otherwise."],
  apart: ["Far apart", "The ratings are far apart. Their mean counts unless you decide otherwise."],
};

/** @param {import("./docket.js").Case} shown */
export const reasonOf = (shown) => KINDS[shown.kind][1] + (shown.mean === null ? "" : ` It is ${written(Number(shown.mean.toPrecision(3)))}.`);

const labelOf = ({ tier, label }) => tiers.get(tier)?.labels.find(({ id }) => id === label);

/** @param {Record<string, any>} said an annotation */
function valueOf(said) {
  if (said.label) return labelOf(said)?.name ?? "a new label";
  return said.text || inWords(tiers.get(said.tier), said.rating);
}

/** @param {Record<string, any>[]} annotations */
export const worded = (annotations) => [...new Set(annotations.map(valueOf))].join(" + ");

/** @param {import("./docket.js").Case} shown @param {(said: Record<string, any>[]) => void} onChoose */
export function drawAnswers(shown, onChoose) {
  const buttons = shown.answers.map(({ people, annotations, is_decision }, place) => {
    const dots = annotations.map(labelOf).map((label) => label && element("span", { className: "dot", style: `--colour: ${label.colour}` }));
    const [{ start_ms, end_ms }] = annotations;
    const edges = start_ms === shown.start_ms && end_ms === shown.end_ms ? "" : ` · ${clock(start_ms)} to ${clock(end_ms)}`;
    return element(
      "button",
      { className: "choice answer", ariaPressed: Boolean(shown.decided) && worded(shown.decided) === worded(annotations), onclick: () => onChoose(annotations) },
      LETTERS[place] && element("kbd", {}, LETTERS[place]),
      element("span", { className: "value" }, ...dots, worded(annotations), is_decision && element("span", { className: "tag" }, "a decision")),
      element("span", { className: "people small" }, people.join(", ") + edges),
    );
  });
  byId("answers").replaceChildren(...buttons);
}

/** @param {import("./docket.js").Docket} docket */
export function drawList(docket) {
  const { cases, offset, count } = docket;
  const rows = cases.map((each, place) => {
    const what = each.decided ? worded(each.decided) : each.answers.map(({ annotations }) => worded(annotations)).join(" / ");
    const where = `${tiers.get(each.tier).name} · ${clock(each.start_ms, 0)} · ${each.name}`;
    const button = element(
      "button",
      { ariaCurrent: place === docket.at, title: `${what}\n${where}`, onclick: () => docket.show(place) },
      element("span", { className: "grow" }, element("span", {}, what), element("small", {}, where)),
      element("span", { className: `tag ${each.decided ? "decided" : each.kind}` }, each.decided ? "Decided" : KINDS[each.kind][0]),
    );
    return element("li", {}, button);
  });
  const list = byId("list");
  list.replaceChildren(...rows);
  // Only the list scrolls: on a phone it lies below the sound.
  list.scrollTop = rows[docket.at].offsetTop - list.clientHeight / 2;
  byId("range").textContent = `${offset + 1}–${offset + cases.length} of ${count.toLocaleString("en")}`;
  byId("earlier").disabled = !offset;
  byId("later").disabled = !docket.hasLater;
}
