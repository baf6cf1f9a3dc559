/** What every page does once someone is signed in. */
import { guardBelongings } from "./belongings.js";
import { applyStyles } from "./dom.js";
import { sendForms } from "./forms.js";
import { keepLive } from "./live.js";
import { watchOutbox } from "./unsaved.js";
import { watchWorkers } from "./workers.js";

applyStyles(document);
sendForms();
keepLive();
watchOutbox();
watchWorkers();
guardBelongings();
// This comes once every module of the page has run.
addEventListener("DOMContentLoaded", () => document.body.classList.remove("starting"));
