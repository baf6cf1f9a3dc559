/** One tap answers a prompt. forms.js sends it. */

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.("[data-answer]");
  if (button) button.form.elements.answer.value = button.dataset.answer;
});

/** The server does not know the reader's time zone. */
class LocalTime extends HTMLElement {
  connectedCallback() {
    const at = new Date(this.getAttribute("at"));
    const day = at.toDateString() === new Date().toDateString() ? {} : { day: "numeric", month: "short" };
    this.textContent = at.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
  }
}
customElements.define("local-time", LocalTime);
