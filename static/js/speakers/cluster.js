/**
 * One cluster of voices: some of its segments to hear and untick, and the field that names it.
 *
 * @typedef {import("../label/feed.js").Place & {row: number, name: string}} Member
 * @typedef {{number: number, segments: number, voice_ms: number, recordings: number, samples: Member[]}} Cluster
 */
import { call, inProject, newId } from "../api.js";
import { clock } from "../clock.js";
import { byId, count, element, tell } from "../dom.js";
import { timelineAt } from "../links.js";
import { pictureOf } from "../review/card.js";

const MORE = 12;

/**
 * @param {Cluster} cluster
 * @param {string} stem names the clustering
 * @param {import("../review/listener.js").Listener} listener
 * @param {(conflict?: string) => void} onNamed
 * @returns {{form: HTMLFormElement, hint: (like: string) => void}}
 */
export function drawCluster(cluster, stem, listener, onNamed) {
  const form = byId("cluster").content.firstElementChild.cloneNode(true);
  const part = (name) => form.querySelector(`.${name}`);
  /** @type {Map<number, {member: Member, cell: HTMLElement, tick: HTMLInputElement}>} */
  const shown = new Map();
  const [id, leftOut] = [newId(), () => [...shown.keys()].filter((row) => !shown.get(row).tick.checked)];
  let offset = 0;

  function update() {
    const kept = cluster.segments - leftOut().length;
    Object.assign(part("primary"), { textContent: `Name ${count(kept, "segment")}`, disabled: !kept });
    part("doubtful").hidden = shown.size >= cluster.segments;
    part("play").textContent = isPlaying() ? "Stop" : "Play them";
    for (const { member, cell } of shown.values()) cell.classList.toggle("playing", member === listener.current);
  }

  const isPlaying = () => Boolean(listener.current) && shown.get(listener.current.row)?.member === listener.current;

  /** @param {Member[]} members */
  function show(members) {
    for (const member of members.filter(({ row }) => !shown.has(row))) {
      const where = `${clock(member.start_ms, 0)} ${member.name.split("/").at(-1)}`;
      const tick = element("input", { type: "checkbox", className: "card-tick", checked: true, ariaLabel: `Include ${where}`, onchange: update });
      const picture = Object.assign(pictureOf(member, () => listener.play(member)), { type: "button" });
      const link = element("a", { href: timelineAt(member, byId("clusters").dataset.tier), title: member.name, tabIndex: -1 }, where);
      const cell = element("li", { className: "cell" }, picture, element("label", { className: "tick" }, tick), element("p", { className: "from" }, link));
      shown.set(member.row, { member, cell, tick });
      part("members").append(cell);
    }
    update();
  }

  part("size").textContent = count(cluster.segments, "segment");
  part("facts").textContent = `${clock(cluster.voice_ms, 0)} of voice in ${count(cluster.recordings, "recording")}`;
  part("play").onclick = () => (isPlaying() ? listener.stop() : listener.play(...[...shown.values()].filter(({ tick }) => tick.checked).map(({ member }) => member)));
  part("doubtful").onclick = async () => {
    try {
      show(await call("GET", inProject(`clusters/${cluster.number}/members/`, { stem, offset, limit: MORE })));
      offset += MORE;
    } catch (error) {
      fail(error);
    }
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    part("primary").disabled = true;
    try {
      await call("POST", inProject("namings/"), { id, stem, cluster: cluster.number, name: form.elements.speaker.value, left_out: leftOut() }, { signal: null });
      onNamed();
    } catch (error) {
      fail(error);
      update();
    }
  };
  const fail = (error) => (error.status === 409 ? onNamed(error.message) : tell(form, error.message, "error"));
  listener.addEventListener("change", update);
  show(cluster.samples);

  const hint = (like) => {
    const use = element("button", { type: "button", className: "quiet", onclick: () => (form.elements.speaker.value = like) }, `Sounds like ${like}`);
    if (part("like").textContent !== (like && use.textContent)) part("like").replaceChildren(like && use);
  };
  return { form, hint };
}
