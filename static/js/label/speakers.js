/** Who speaks when in a long stretch: a row for each speaker, in the place of the spectrogram. */
import { byId, element } from "../dom.js";

const MOST_ROWS = 6;
const OTHERS = { name: "Others", colour: "var(--muted)" };

/** @param {import("../clips.js").Clip} clip */
export function drawSpeakers({ window, speakers: { tier, contents } }) {
  const labels = new Map(tier.labels.map((label) => [label.id, label]));
  const said = contents.annotations.map(([, start, end, label]) => ({ start, end, label, kind: "said" }));
  const suggested = contents.suggestions.map(([start, end, label]) => ({ start, end, label, kind: "suggested" }));
  const talk = Map.groupBy([...said, ...suggested].filter(({ label }) => labels.has(label)), ({ label }) => labels.get(label));
  const length = (own) => own.reduce((sum, { start, end }) => sum + end - start, 0);
  const rows = [...talk].sort(([, a], [, b]) => length(b) - length(a));
  if (rows.length > MOST_ROWS) rows.push([OTHERS, rows.splice(MOST_ROWS - 1).flatMap(([, own]) => own)]);
  byId("speakers").replaceChildren(...rows.map(([{ name, colour }, own]) => element("div", {}, bars(own, colour, window), element("span", {}, name))));
}

function bars(intervals, colour, { start_ms, end_ms }) {
  const path = ([kind, own]) => svg("path", { class: kind, fill: colour, d: own.map(({ start, end }) => `M${start - start_ms} 1h${end - start}v4H${start - start_ms}z`).join("") });
  const paths = [...Map.groupBy(intervals, ({ kind }) => kind)].map(path);
  return svg("svg", { viewBox: `0 0 ${end_ms - start_ms} 6`, preserveAspectRatio: "none" }, ...paths);
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
