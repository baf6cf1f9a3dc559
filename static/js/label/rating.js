/** The control for a rating: a button for each stop, and on a continuous scale a track to click or drag on. */
import { element } from "../dom.js";
import { keysOf, onScale, shareOf, written } from "../scale.js";

/**
 * @param {import("../choices.js").Tier} tier
 * @param {{chosen?: number, suggested?: number, draft?: number}} state `draft` is what Enter would give
 * @param {(rating: number) => void} onRate
 */
export function ratingControl(tier, state, onRate) {
  const keys = keysOf(tier);
  const offered = state.draft ?? state.suggested;
  const buttons = tier.stops.map(({ rating, anchor }, place) => {
    const isOffered = Boolean(tier.steps) && rating === offered;
    return element(
      "button",
      {
        className: isOffered ? "choice suggested" : "choice",
        ariaLabel: `${rating} ${anchor}`.trim(),
        ariaPressed: rating === state.chosen,
        onclick: () => onRate(rating),
      },
      // A key that is the value itself would only repeat it.
      keys[place] !== String(rating) && element("kbd", {}, keys[place] ?? "End"),
      element("span", { className: "value" }, written(rating)),
      isOffered && enter(),
      tier.steps && anchor && element("span", { className: "anchor" }, anchor),
    );
  });
  const kind = !tier.steps ? "continuous" : tier.stops.some(({ anchor }) => anchor) ? "worded" : "";
  return element(
    "div",
    { className: `scale ${kind}`, style: `--stops: ${tier.stops.length}` },
    ...(tier.steps ? [] : [track(tier, state, onRate)]),
    element("div", { className: "stops" }, ...buttons),
    kind === "continuous" && tier.stops.some(({ anchor }) => anchor) && anchors(tier),
  );
}

const enter = () => element("kbd", { title: "Enter gives this rating" }, "↵");

const anchors = ({ stops }) => element("div", { className: "anchors", ariaHidden: true }, ...stops.map(({ anchor }) => element("span", {}, anchor)));

/** The keys and the buttons do all that it does, so it takes no focus. */
function track(tier, { chosen, suggested, draft }, onRate) {
  const pin = (name, rating, ...more) =>
    rating !== undefined && element("span", { className: `pin ${name}`, style: `--at: ${shareOf(tier, rating)}` }, element("b", {}, written(rating), ...more));
  const pointed = Object.assign(pin("pointed", tier.low), { hidden: true });
  const rail = element(
    "div",
    { className: "rail" },
    pin("suggested", suggested, draft === undefined && enter()),
    pin("chosen", chosen),
    pin("draft", draft, enter()),
    pointed,
  );
  const under = ({ clientX }) => onScale(tier, (clientX - rail.getBoundingClientRect().left) / rail.offsetWidth);
  const follow = (event) => {
    pointed.style.setProperty("--at", shareOf(tier, under(event)));
    [pointed.hidden, pointed.firstChild.textContent] = [false, written(under(event))];
  };
  const handlers = {
    onpointerdown: (event) => {
      if (event.button === 0) event.currentTarget.setPointerCapture(event.pointerId);
      follow(event);
    },
    onpointermove: follow,
    onpointerleave: () => (pointed.hidden = true),
    onpointerup: (event) => event.currentTarget.hasPointerCapture(event.pointerId) && onRate(under(event)),
  };
  return element("div", { className: "track", ...handlers }, rail);
}
