/** Plays the example whose button is pressed, one at a time. */
import { tell } from "../dom.js";

const sound = new Audio();
/** @type {HTMLElement | null} */
let playing = null;

export function stopExample() {
  sound.pause();
  if (playing) playing.ariaPressed = false;
  playing = null;
}

/** @param {HTMLElement} root */
export function playExamplesIn(root) {
  sound.onended = stopExample;
  root.addEventListener("click", async ({ target }) => {
    const [button, last] = [target.closest("[data-plays]"), playing];
    if (!button) return;
    stopExample();
    tell(button.closest("section"));
    if (button === last) return;
    [playing, button.ariaPressed, sound.src] = [button, true, button.dataset.plays];
    await sound.play().catch(({ name }) => {
      if (name === "AbortError") return; // another was pressed first
      stopExample();
      tell(button.closest("section"), "That example cannot be played. Earmark may be out of reach, or its recording gone.", "error");
    });
  });
}
