/** The cells of a confusion matrix. Each click plays the cell's next check. */
import { soundOf } from "./clips.js";
import { byId, element } from "./dom.js";
import { timelineAt } from "./links.js";
import { Player } from "./player.js";

/** Made at the first click, so that a page that is only read never opens the sound device. @type {Player} */
let player;
/** How often each cell has been clicked, by its id, since a live page replaces its elements. */
const clicks = new Map();
let turn = 0;

/** @param {HTMLElement} cell */
async function play(cell) {
  const [own, places] = [++turn, cell.dataset.places.trim().split(" ")];
  const at = (clicks.get(cell.id) ?? 0) % places.length;
  clicks.set(cell.id, at + 1);
  const [recording, start_ms, end_ms, channel] = places[at].split(",").map(Number);
  const [span, note] = [{ start_ms, end_ms }, byId("playing")];
  player ??= new Player();
  const clip = await soundOf({ recording, channel }, span, player.context).catch((error) => error);
  if (own !== turn) return;
  note.hidden = false;
  if (clip instanceof Error) return note.replaceChildren(clip.message);
  player.play(clip, span);
  const link = element("a", { href: timelineAt({ recording, channel, ...span }, cell.dataset.tier) }, "Open in the timeline");
  note.replaceChildren(`${cell.title}, ${at + 1} of ${places.length}. `, link);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-places]")) play(target);
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  player?.stop();
  byId("playing").hidden = true;
});
