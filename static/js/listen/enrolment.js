/** Half a minute of the user's voice, as features, which stay in memory until the server has taken them. */
import { changed } from "./changes.js";
import { base64, WINDOW_MS } from "./features.js";
import { microphone } from "./microphone.js";
import { server } from "./server.js";
import { sitting } from "./sitting.js";

const WINDOWS = 12;
const MOST_WINDOWS = 48;

class Enrolment {
  /** "short" has too little voice, and "unsent" did not reach the server. @type {"" | "talking" | "sending" | "short" | "unsent"} */
  step = "";
  trouble = "";
  /** @type {string[]} */
  features = [];
  wanted = WINDOWS;

  async start() {
    Object.assign(this, { features: [], wanted: WINDOWS });
    await this.goOn();
  }

  async goOn() {
    Object.assign(this, { step: "talking", trouble: "" });
    changed();
    await sitting.begin("enrolling", async (signal) => {
      for await (const { features } of microphone.windows(signal)) if (this.features.push(base64(features)) >= this.wanted) return;
    });
    if (this.features.length < this.wanted) this.cancel();
    else await this.send();
  }

  async send() {
    Object.assign(this, { step: "sending", trouble: "" });
    changed();
    try {
      await server.ask("PUT", "voice/", { features: this.features.slice(-MOST_WINDOWS) });
      Object.assign(this, { step: "", features: [] });
    } catch (error) {
      const missing = error.details?.missing_ms;
      // One more, for the pauses.
      if (missing) this.wanted += Math.ceil(missing / WINDOW_MS) + 1;
      Object.assign(this, { step: missing ? "short" : "unsent", trouble: error.message });
    }
    changed();
  }

  cancel() {
    Object.assign(this, { step: "", trouble: "", features: [] });
    if (sitting.purpose === "enrolling") sitting.stop();
    changed();
  }
}

export const enrolment = new Enrolment();
