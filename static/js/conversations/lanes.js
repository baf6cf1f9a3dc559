/** One conversation's lanes: their zoom and ruler, and the link into the timeline at the moment under the pointer. */
import { clock } from "../clock.js";
import { byId, element } from "../dom.js";

const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const TICK_ROOM = 80;
/** The finest zoom shows this much, unless the lanes would be wider than a browser draws well. */
const CLOSEST_MS = 20_000;
const MOST_DOUBLINGS = 7;

/** @param {HTMLAnchorElement} course @param {HTMLInputElement} zoom */
function explore(course, zoom) {
  const [start, end] = [course.dataset.start, course.dataset.end].map(Number);
  const [frame, pointer] = [course.parentElement, byId("pointer")];
  const place = (ms) => `${(100 * (ms - start)) / (end - start)}%`;

  function rule() {
    const msAPixel = (end - start) / course.clientWidth;
    const step = 1000 * (STEPS_S.find((seconds) => seconds * 1000 >= TICK_ROOM * msAPixel) ?? STEPS_S.at(-1));
    const ticks = [];
    for (let ms = Math.ceil(start / step) * step; ms < end - (TICK_ROOM / 2) * msAPixel; ms += step) {
      ticks.push(element("span", {}, clock(ms, 0)));
      ticks.at(-1).style.left = place(ms);
    }
    byId("ruler").replaceChildren(...ticks);
  }

  /** @param {PointerEvent} event */
  function point({ clientX }) {
    const box = course.getBoundingClientRect();
    const ms = Math.round(start + ((end - start) * (clientX - box.left)) / box.width);
    course.search = `?at=${ms}-${ms}`;
    pointer.style.left = place(ms);
    pointer.firstChild.textContent = clock(ms, 1);
    pointer.classList.toggle("late", clientX > frame.getBoundingClientRect().right - TICK_ROOM);
  }

  const doublings = Math.min(MOST_DOUBLINGS, Math.floor(Math.log2((end - start) / CLOSEST_MS)));
  zoom.max = String(doublings);
  zoom.parentElement.hidden = doublings < 1;
  zoom.addEventListener("input", () => {
    const middle = (frame.scrollLeft + frame.clientWidth / 2) / course.clientWidth;
    course.style.width = `${100 * 2 ** zoom.valueAsNumber}%`;
    frame.scrollLeft = middle * course.clientWidth - frame.clientWidth / 2;
  });
  for (const type of ["pointermove", "pointerdown"]) course.addEventListener(type, point);
  new ResizeObserver(rule).observe(course);
}

if (byId("course")) explore(byId("course"), byId("zoom"));
