/** The review page: a grid of one label's suggestions, of disputed labels, or of segments like a given one. */
import { clock } from "../clock.js";
import { byId, element, fromPage } from "../dom.js";
import { timelineAt } from "../links.js";
import { pictureOf } from "./card.js";
import { Deck, listed } from "./deck.js";
import { Grid } from "./grid.js";
import { Listener } from "./listener.js";

const setup = fromPage("setup");
const { view, tier, advice } = setup;
const like = setup.like && { ...setup.like, channel: new URLSearchParams(location.search).get("channel") };
const [deck, listener] = [new Deck(setup), new Listener()];
const form = /** @type {HTMLFormElement} */ (byId("choice"));
const field = (name) => form.elements[name];
const chosen = () => tier.labels.find(({ name }) => name === field("label").value);

const VIEWS = {
  suggested: {
    source: () => listed("suggested", { label: chosen().id, doubtful_first: field("order").value === "doubtful" }, { ticked: true }),
    empty: () => (advice ? ["No suggestions yet", advice] : ["Nothing more to review", `The model suggests “${chosen().name}” for no other segment.`]),
  },
  disputed: {
    source: () => listed("disputed", { tier: tier.id, ...(chosen() && { label: chosen().id }) }),
    empty: () => (advice ? ["No model to ask yet", advice] : ["Nothing more is disputed", "Trained without each label in turn, the model agrees with all the others."]),
  },
  similar: {
    source() {
      const [{ name, channel, ...place }, labelled] = [like, field("labelled").checked];
      return listed("similar", { ...place, tier: tier.id, labelled, ...(channel && { channel }) }, { keeps: labelled });
    },
    empty: () => ["No more like it", `Every other similar segment is labelled on ${tier.name}, or was passed over.`],
  },
};

function open() {
  if (view !== "suggested" || chosen()) return deck.open(VIEWS[view].source());
  deck.open({ load: async () => ({ cards: [], left: 0 }) });
}

form.addEventListener("change", ({ target }) => {
  const query = new URLSearchParams(new FormData(form));
  if (target.name === "tier") {
    for (const name of ["label", "show"]) query.delete(name);
    return location.assign(`?${query}`);
  }
  history.replaceState(null, "", `?${query}`);
  open();
});
if (like) {
  const link = element("a", { href: timelineAt(like, tier.id) }, `${like.name} at ${clock(like.start_ms)}`);
  byId("like").append(pictureOf(like, () => listener.play(like)), element("p", {}, "Segments that sound like ", link, ", the closest first."));
}
deck.addEventListener("change", () => {
  if (view === "suggested" && deck.source?.ticked && deck.isIdle) field("label").selectedOptions[0].text = `${chosen().name} (${(deck.left + deck.passed).toLocaleString("en")})`;
});
new Grid(deck, listener, { view, whyEmpty: VIEWS[view].empty });
open();
