/** The buttons that start a hunt. Each opens a dialog with a form. */

export function bindModes() {
  for (const button of document.querySelectorAll("[data-opens]")) {
    button.addEventListener("click", () => document.getElementById(button.dataset.opens).showModal());
  }
}
