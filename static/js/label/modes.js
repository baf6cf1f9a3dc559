/** The buttons that start a hunt. Each opens a dialog with a form, and so does a link to that dialog. */

export function bindModes() {
  for (const button of document.querySelectorAll("[data-opens]")) {
    button.addEventListener("click", () => document.getElementById(button.dataset.opens).showModal());
    if (location.hash !== `#${button.dataset.opens}`) continue;
    history.replaceState(null, "", location.search);
    button.click();
  }
}
