/** Recordings dropped on the overview, or chosen there. Each goes up in pieces, and is added as soon as it is whole. */
import { byId, count, element, fromPage, sleep } from "./dom.js";
import { receiveFiles } from "./files.js";
import { isLabelFile, offerImport } from "./importer.js";
import { refresh } from "./live.js";
import { sendInPieces } from "./pieces.js";

const AT_ONCE = 3;
const companions = fromPage("companions");

/** @type {import("./pieces.js").Entry[]} */
const waiting = [];
let senders = 0;
let tally = { files: 0, done: 0, bytes: 0, sent: 0 };

/** @param {{name: string, file: File}[]} found */
function add(found) {
  if (!senders) {
    tally = { files: 0, done: 0, bytes: 0, sent: 0 };
    byId("upload-remarks").replaceChildren();
  }
  const visible = found.filter(({ name }) => !/\/(\.|__MACOSX)/.test(name));
  const wanted = visible.filter(({ name }) => !isCompanion(name)).sort((a, b) => a.name.localeCompare(b.name));
  const labels = visible.filter(({ name }) => isLabelFile(name) && isCompanion(name) && !/(readme|licen[cs]e)[^/]*$/i.test(name));
  const others = visible.length - wanted.length - labels.length;
  if (others) remark(`Passed over ${count(others, "file")} of other kinds.`);
  if (labels.length) offer(labels);
  else if (!wanted.length) remark("There are no recordings in that.", "warning");
  for (const entry of wanted) {
    waiting.push({ ...entry, clips: byId("clips").checked });
    tally.files += 1;
    tally.bytes += entry.file.size;
  }
  while (senders < AT_ONCE && waiting.length) sendWaiting();
  draw();
}

/** Label files and documents inside a folder. Any other file that was chosen by itself is tried. @param {string} name */
function isCompanion(name) {
  const base = name.toLowerCase().split("/").pop();
  const extension = base.includes(".") && base.split(".").pop();
  return (name.includes("/") || isLabelFile(name)) && (companions.extensions.includes(extension) || companions.names.includes(base));
}

async function sendWaiting() {
  senders += 1;
  for (let entry; (entry = waiting.shift()); ) {
    await upload(entry).catch((error) => remark(`${entry.name}: ${error.message}`, "error"));
    tally.done += 1;
    if (!document.querySelector("[data-busy]")) refresh();
  }
  senders -= 1;
  draw();
}

/** @param {import("./pieces.js").Entry} entry */
async function upload(entry) {
  let counted = 0;
  await sendInPieces(entry, (sent, news) => {
    tally.sent += sent - counted;
    counted = sent;
    draw(news);
  });
}

/** @param {import("./files.js").Found[]} labels */
function offer(labels) {
  const button = element("button", {}, "Preview their import");
  const note = element("li", { className: "note row apart" }, `Found ${count(labels.length, "label file")} among them.`, button);
  button.onclick = async () => {
    Object.assign(button, { disabled: true, textContent: "Waiting for the recordings…" });
    do await Promise.all([sleep(300), refresh()]);
    while (senders || document.querySelector("[data-adding]"));
    note.remove();
    draw();
    offerImport(labels);
  };
  byId("upload-remarks").append(note);
}

function remark(text, kind = "") {
  byId("upload-remarks").append(element("li", { className: `note ${kind}` }, text));
}

function draw(news = "") {
  byId("uploading").hidden = !senders && !byId("upload-remarks").children.length;
  byId("upload-title").textContent = senders ? "Uploading" : "Upload finished";
  byId("upload-title").classList.toggle("working", senders > 0);
  byId("upload-count").textContent = senders ? news || `${tally.done} of ${count(tally.files, "file")}` : "";
  Object.assign(byId("upload-progress"), { hidden: !senders, value: tally.sent / (tally.bytes || 1) });
}

receiveFiles(add, (message) => {
  remark(message, "error");
  draw();
});
addEventListener("beforeunload", (event) => {
  if (senders) event.preventDefault();
});
// Leaving the page would end the upload, so labelling opens beside it.
addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link) link.target = senders ? "_blank" : "";
});
