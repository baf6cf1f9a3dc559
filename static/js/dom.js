/** Making and finding elements. Strings always become text, never markup. */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** What a template passed with `json_script`. @param {string} id */
export const fromPage = (id) => JSON.parse(byId(id).textContent);

/**
 * @param {string} tag
 * @param {Record<string, any>} properties
 * @param {...(Node | string | false | null | undefined)} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number | null} share */
export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);

/** @param {string} said what an action said of itself */
export const undone = (said, word = "Undone") => `${word}: ${said[0].toLowerCase()}${said.slice(1)}`;

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Show a message at the end of a form, in place of the last. @param {HTMLElement} form */
export function tell(form, text = "", kind = "") {
  form.querySelector(":scope > output")?.remove();
  if (text) form.append(element("output", { className: `note small ${kind}`, role: "alert" }, text));
}

/** The content security policy forbids `style` attributes, so templates write `data-style`. @param {ParentNode} root */
export function applyStyles(root) {
  for (const each of root.querySelectorAll("[data-style]")) each.style.cssText = each.dataset.style;
}

/** For canvases, which cannot use CSS variables. @param {string} name */
export const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** @param {() => void} redraw @param {AddEventListenerOptions} [options] */
export const onThemeChange = (redraw, options) => darkness.addEventListener("change", redraw, options);
const darkness = matchMedia("(prefers-color-scheme: dark)");
