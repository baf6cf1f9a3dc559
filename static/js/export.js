/** The export page: downloading the corpus, and making releases. */
import { call, inProject } from "./api.js";
import { byId, element, sleep, tell } from "./dom.js";
import { refresh } from "./live.js";

const LISTS = ["tier", "annotator", "withdraw"];

const settings = /** @type {HTMLFormElement} */ (byId("export"));
let latest = 0;

/** @param {string} id of a form @param {(form: HTMLFormElement, data: FormData) => Promise<void>} act */
function onSubmit(id, act) {
  const form = /** @type {HTMLFormElement} */ (byId(id));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const data = new FormData(form, event.submitter);
    form.inert = true;
    await act(form, data).catch((error) => tell(form, error.message, "error"));
    form.inert = false;
    refresh();
  });
}

/** Resolves once the suggestions reflect every label. */
async function retrain() {
  let job = await call("POST", inProject("rounds/"));
  while (job.state === "waiting" || job.state === "running") {
    await sleep(150);
    job = await call("GET", inProject(`jobs/${job.id}/`)).catch((error) => {
      if (error.status === 404) return { state: "done" }; // a later round has finished too
      throw error;
    });
  }
  if (job.state === "failed") throw new Error(`Training failed: ${job.message}`);
}

/** The settings that are filled in, but for the packing, which only a download takes. */
const chosen = () => new URLSearchParams([...new FormData(settings)].filter(([name, value]) => value && name !== "zip"));

/** Retrain, if the export depends on the models. @param {HTMLFormElement} form that shows the wait */
async function catchUp(form) {
  const query = chosen();
  if (query.get("source") === "person" && !query.has("split") && !query.has("withdraw")) return;
  tell(form, "Bringing the suggestions up to date…", "working");
  await retrain();
}

/** Say what the export would hold and leave out. Rejects if it cannot be made. */
async function preview() {
  const turn = ++latest;
  const box = byId("preview");
  box.ariaBusy = "true";
  try {
    const { summary, left_out, remarks } = await call("GET", inProject("export/preview/", chosen()), undefined, { signal: null });
    if (turn !== latest) return;
    box.replaceChildren(
      element("p", {}, summary),
      element("p", {}, left_out.length ? `Left out – ${left_out.join("; ")}.` : "Nothing is left out."),
      ...remarks.map((remark) => element("p", { className: "note warning" }, remark)),
    );
    box.style.visibility = "";
  } catch (error) {
    if (turn !== latest) return;
    box.style.visibility = "hidden"; // it keeps its room, so that the button stays under the pointer
    throw error;
  } finally {
    if (turn === latest) box.ariaBusy = "false";
  }
}

function describeFormat() {
  const { hint, file, groups } = /** @type {HTMLSelectElement} */ (byId("format")).selectedOptions[0].dataset;
  byId("hint").textContent = hint;
  byId("grouping").hidden = byId("gap").disabled = groups === undefined;
  const seconds = byId("gap").disabled ? "" : byId("gap").value;
  Object.assign(byId("gap-ms"), { value: Math.round(seconds * 1000), disabled: !seconds });
  byId("download").textContent = `Download ${(!new FormData(settings).has("zip") && file) || "ZIP"}`;
}

settings.addEventListener("change", () => {
  describeFormat();
  tell(settings);
  preview().catch((error) => tell(settings, error.message, "error"));
});

onSubmit("export", async (form) => {
  await catchUp(form);
  // A download that is refused would replace this page with the error.
  await preview();
  tell(form);
  form.submit();
});

onSubmit("release", async (form, data) => {
  await catchUp(form);
  tell(form, "Writing the release…", "working");
  const query = chosen();
  const lists = Object.fromEntries(LISTS.map((name) => [name, query.getAll(name)]));
  await call("POST", inProject("releases/"), { ...Object.fromEntries(query), ...lists, name: data.get("name") }, { signal: null });
  tell(form);
  form.reset();
});

describeFormat();
preview().catch(() => {}); // the models may be mid-round, and a download waits for them
