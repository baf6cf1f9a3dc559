/** The dialog in which a label is found by typing, or added. */
import { call, inProject } from "./api.js";
import { byId, element, tell } from "./dom.js";

const LISTED = 50;
const dialog = /** @type {HTMLDialogElement} */ (byId("finder"));
const [form, input] = [dialog.querySelector("form"), dialog.querySelector("input")];

/** Without case or accents. @param {string} text */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

/**
 * @param {import("./choices.js").Tier} tier
 * @param {Record<"onAdd" | "onChoose", (label: import("./choices.js").Label) => void>} handlers without `onAdd`, none can be added
 */
export function findLabel(tier, { onAdd, onChoose }) {
  let options = [];
  let selected = 0;

  function search() {
    const [name, wanted] = [input.value.trim(), plain(input.value)];
    const rank = (label) => {
      const text = plain(label.name);
      // "male" must not quietly become "female", nor "P1" become "P10": those come after the offer to add.
      const startsWord = (at) => text.startsWith(wanted, at) && !/\p{L}/u.test(text[at - 1] ?? "");
      const cutsNumber = (at) => /^\d\d$/.test(text.substr(at + wanted.length - 1, 2));
      const begins = [...text].some((_, at) => startsWord(at) && !cutsNumber(at));
      return label.id ? [label.name === name, text === wanted, begins, false, true].indexOf(true) : 3;
    };
    const found = tier.labels.filter((label) => plain(label.name).includes(wanted));
    const offer = onAdd && name && !found.some((label) => label.name === name) ? [{ name }] : [];
    options = [...found, ...offer].sort((a, b) => rank(a) - rank(b)).filter((option, place) => place < LISTED || !option.id);
    select(name ? 0 : -1); // a second Enter must not give the first label
  }

  function select(index) {
    selected = Math.max(-1, Math.min(options.length - 1, index));
    const rows = options.map((option, place) =>
      element(
        "li",
        { id: `match-${place}`, role: "option", ariaSelected: place === selected, onclick: () => choose(option) },
        option.id && element("span", { className: "dot", style: `--colour: ${option.colour}` }),
        option.id ? option.name : `Add “${option.name}” as a new label`,
      ),
    );
    byId("matches").replaceChildren(...rows);
    input.setAttribute("aria-activedescendant", `match-${selected}`);
    rows[selected]?.scrollIntoView({ block: "nearest" });
  }

  async function choose(option) {
    if (!option || input.readOnly) return;
    input.readOnly = true;
    try {
      const label = option.id ? option : await call("POST", inProject("labels/"), { tier: tier.id, name: option.name });
      if (!option.id) onAdd(label);
      if (!dialog.open) return;
      dialog.close();
      input.blur();
      onChoose(label);
    } catch (error) {
      tell(form, error.message, "error");
    } finally {
      input.readOnly = false;
    }
  }

  input.oninput = search;
  input.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    select(selected + step);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    choose(options[selected]);
  };
  Object.assign(input, { value: "", placeholder: `Find ${onAdd ? "or add " : ""}a label on ${tier.name}` });
  tell(form);
  search();
  dialog.showModal();
}
