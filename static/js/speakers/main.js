/** The Speakers page. The server draws the known speakers. The clusters are drawn here, so no refresh loses a tick. */
import { call, inProject } from "../api.js";
import { byId, count } from "../dom.js";
import { refresh } from "../live.js";
import { Listener } from "../review/listener.js";
import { drawCluster } from "./cluster.js";
import { bindSamples } from "./samples.js";

const PAGE = 6;

const listener = new Listener();
/** The cards on show, by what they hold. @type {Map<string, ReturnType<typeof drawCluster>>} */
let cards = new Map();
let limit = PAGE;
let latest = 0;
let stem = byId("state").dataset.stem;

function complain(message = "") {
  Object.assign(byId("trouble"), { textContent: message, hidden: !message });
}

async function load() {
  const turn = ++latest;
  const answer = await call("GET", inProject("clusters/", { limit })).catch((error) => complain(error.message));
  if (!answer || turn !== latest) return;
  cards = new Map(
    answer.results.map((cluster) => {
      const key = `${answer.stem} ${cluster.number} ${cluster.segments}`;
      const card = cards.get(key) ?? drawCluster(cluster, answer.stem, listener, named);
      card.hint(cluster.like);
      return [key, card];
    }),
  );
  // Cards that stay are not moved, which would take the focus from someone who is typing.
  const [list, forms] = [byId("clusters"), [...cards.values()].map(({ form }) => form)];
  for (const form of [...list.children]) if (!forms.includes(form)) form.remove();
  forms.forEach((form, at) => list.children[at] === form || list.insertBefore(form, list.children[at] ?? null));
  const hidden = answer.count - cards.size;
  Object.assign(byId("more"), { hidden: !hidden, textContent: `Show more (${count(hidden, "cluster")})` });
  const strays = answer.strays ? `${count(answer.strays, "unlabelled segment")} ${answer.strays === 1 ? "is" : "are"} in no cluster. The label page asks about them.` : "";
  byId("strays").textContent = answer.stem && !answer.count ? `No cluster is left to name. ${strays}` : strays;
}

/** @param {string} [conflict] why the naming was refused, if the clusters had changed */
async function named(conflict) {
  listener.stop();
  complain(conflict);
  await Promise.all([load(), refresh()]);
  byId("clusters").querySelector("input[name]")?.focus({ preventScroll: true });
}

byId("more").addEventListener("click", () => {
  limit += PAGE;
  load();
});
listener.addEventListener("change", () => listener.trouble && complain(listener.trouble));
document.addEventListener("earmark:sent", load); // an undo
new MutationObserver(() => {
  const { dataset } = byId("state");
  if (stem !== (stem = dataset.stem) || !("busy" in dataset)) load();
}).observe(byId("state").parentElement, { childList: true });

if (byId("enrol")) bindSamples();
load();
call("POST", inProject("clusters/")).then(refresh, (error) => complain(error.message));
