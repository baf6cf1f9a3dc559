/**
 * The row of labels for each tier that a card asks about.
 *
 * @typedef {import("../choices.js").Label} Label
 * @typedef {{tier: import("../choices.js").Tier, advice: string}} TierStanding
 */
import { choices } from "../choices.js";
import { byId, element } from "../dom.js";
import { ratingControl } from "./rating.js";

/** In letters. */
const WIDEST_NAME = 18;

let drawn = "";

/**
 * @param {import("./session.js").Card} card
 * @param {Map<number, TierStanding>} tiers
 * @param {string} denial in a hunt, the name of the answer that it has none of the hunt's labels
 * @param {{onChoose: (index: number, label: Label) => void, onRate: (index: number, rating: number) => void, onFind: (index: number) => void, onDeny: () => void, onNew: (index: number) => void}} handlers
 */
export function drawQuestions(card, tiers, denial, { onChoose, onRate, onFind, onDeny, onNew }) {
  const standings = card.questions.map(({ tier }) => tiers.get(tier));
  // Replacing a button between press and release would swallow the click.
  if (drawn === (drawn = JSON.stringify([card.questions, card.answers, card.asking, card.draft, card.verdict, standings.map(({ tier }) => tier)]))) return;

  const rows = card.questions.map(({ suggestion, someone_new }, index) => {
    const { tier } = standings[index];
    const active = index === card.asking;
    const section = (...children) =>
      element("section", { className: active ? "question active" : "question", ariaLabel: tier.name }, element("h2", {}, tier.name), ...children);
    if (tier.kind === "rating") {
      const state = { chosen: card.answers[tier.id]?.rating, suggested: suggestion?.rating, draft: active ? card.draft : undefined };
      return section(ratingControl(tier, state, (rating) => onRate(index, rating)));
    }
    const state = { chosen: card.answers[tier.id]?.label, suggestion };
    const { buttons, find } = choices(tier, state, { onChoose: (label) => onChoose(index, label), onFind: () => onFind(index) });
    const deny = element(
      "button",
      { className: "choice denial", ariaPressed: card.verdict === "denied", onclick: onDeny },
      element("kbd", {}, "0"),
      element("span", { className: "text" }, denial),
    );
    const newcomer = element(
      "button",
      { className: "choice suggested newcomer", title: "Add a speaker, who can be renamed in the settings", onclick: () => onNew(index) },
      element("span", { className: "text" }, "Someone new"),
      element("kbd", { title: "Enter adds the speaker" }, "↵"),
    );
    return section(element("div", { className: "row" }, denial && deny, ...buttons, someone_new && !state.chosen && newcomer, !buttons.length && find), buttons.length > 0 && find);
  });
  const longestWord = Math.max(...standings.flatMap(({ tier }) => tier.name.split(" ").map((word) => word.length)));
  byId("questions").style.setProperty("--name", `${Math.min(longestWord, WIDEST_NAME) * 0.55}rem`);
  byId("questions").replaceChildren(...rows);
  // Where the tiers do not fit the window, follow the keys down, and begin each card at its sound.
  if (card.asking) rows[card.asking].scrollIntoView({ block: "nearest" });
  else if (byId("stage").getBoundingClientRect().top < 0) scrollTo({ top: 0 });
}
