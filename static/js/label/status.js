/** What the label page says around the segment: the round, and why there is nothing to label. */
import { byId, count, percent } from "../dom.js";
import { outbox } from "../outbox.js";
import { written } from "../scale.js";

/** @param {import("./session.js").Session} session @param {import("./main.js").Setup} setup @param {import("./assignment.js").Assignment | null} assignment */
export function drawStatus({ feed: { standing, trouble }, card, question, said }, { naming, item }, assignment) {
  if (byId("said").textContent !== said) byId("said").textContent = said;
  const failure = standing?.failure && `The last round failed: ${standing.failure}`;
  Object.assign(byId("trouble"), { textContent: failure, hidden: !failure });
  if (standing) drawRound(standing);
  if (standing?.hunt) drawHunt(standing.hunt);

  byId("advice").textContent = standing?.tiers.find(({ tier }) => tier.id === question?.tier)?.advice ?? "";
  byId("work").hidden = !card;
  byId("tools").hidden = !card && !said;
  byId("empty").hidden = Boolean(card) || !(standing || trouble);
  if (byId("empty").hidden) return;
  const { title, text, working = false, offer = "" } = whyEmpty(standing, trouble, naming, assignment, item);
  byId("empty-title").textContent = title;
  byId("empty-title").classList.toggle("working", working);
  byId("empty-text").textContent = text;
  for (const way of byId("empty").querySelectorAll("a[id], button[id]")) way.hidden = !offer.split(" ").includes(way.id);
  if (!byId("unskip").hidden) byId("unskip").textContent = `Bring back ${count(standing.skipped, `skipped ${item}`)}`;
}

function drawRound({ round, training, pending, batch_size, tiers, hunt }) {
  const facts = [count(tiers.reduce((sum, { annotations }) => sum + annotations, 0), "label")];
  const { accuracy, correlation, confidence = null } = tiers.length === 1 && !hunt ? tiers[0] : {};
  if (accuracy) facts.push(`${Math.min(99, Math.round(100 * accuracy.low))}–${percent(accuracy.high)} right`);
  else if (correlation) facts.push(`correlation ${written(correlation.low.toFixed(2))} to ${written(correlation.high.toFixed(2))}`);
  else if (confidence !== null) facts.push(`${percent(confidence)} confident`);
  if (training) facts.push("training…");
  else if (round) facts.push(`round ${round + 1} after ${batch_size - pending} more`);
  byId("round").textContent = facts.join(" · ");
  byId("batch").value = pending / batch_size;
}

function drawHunt({ found, unnamed, outlook }) {
  byId("found").textContent = `${found.toLocaleString("en")} found.`;
  byId("outlook").textContent = outlook;
  if (byId("unnamed")) byId("unnamed").textContent = unnamed.toLocaleString("en");
}

function whyEmpty(standing, trouble, naming, assignment, item) {
  if (trouble?.passing === false) return { title: "This page is out of date", text: trouble.message, offer: "to-label" };
  if (trouble) return { title: "Waiting for Earmark", text: `${trouble.message} This page will go on by itself.`, working: true };
  if (naming && !standing.hunt.unnamed) return { title: "Nothing is waiting for a name", text: "What you mark as unusual comes here.", offer: "to-find" };
  if (assignment?.ending && !outbox.waiting.length && !standing.adding) return assignment.ending;
  if (standing.training || outbox.waiting.length) return { title: "Choosing what to ask next", text: "This takes a moment.", working: true };
  if (standing.adding) return { title: "Adding recordings", text: "The first segment will appear here as soon as one is ready.", working: true };
  if (standing.failure) return { title: "There is no queue", text: "The overview can run the round again." };
  if (!standing.round) return { title: "Nothing to label yet", text: "This project has no segments of voice.", offer: "to-add" };
  if (standing.tiers.every(({ has_items }) => !has_items)) return { title: `There are no ${item}s yet`, text: standing.tiers[0].advice, offer: "to-label" };
  if (assignment) return { title: "The rest is in other hands", text: "Another person or tab has what is left of this assignment. Whatever they do not label will come back here." };
  if (standing.is_assigned && !standing.hunt && !standing.skipped) return { title: "Nothing is left for you", text: "Whatever is still open here is assigned to other people, or in their hands." };
  if (standing.skipped) return { title: `Only skipped ${item}s are left`, text: standing.hunt ? "The hunt has nothing else to ask." : standing.is_assigned ? "Everything else has a label, or is assigned to other people." : "Everything else has a label.", offer: "unskip" };
  if (standing.held) return { title: "The rest is in other hands", text: "Another person or tab has what is left. Whatever they do not label will come back here." };
  if (standing.hunt?.unnamed) return { title: "Everything has been heard", text: "What you marked as unusual is waiting for its names.", offer: "to-name" };
  if (standing.hunt) return { title: "The hunt is over", text: "Every segment has been labelled or ruled out.", offer: "to-export" };
  return { title: "Everything is labelled", text: "Add more recordings, or take the corpus with you.", offer: "to-export" };
}
