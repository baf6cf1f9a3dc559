/** What the server last said of this person's listening, and whether it can be reached. */
import { call, inProject } from "../api.js";
import { fromPage } from "../dom.js";
import { changed } from "./changes.js";

class Server {
  /** The answer of `GET listening/`. In a page that was opened without a connection, it is as old as the page's copy. */
  status = fromPage("status");
  /** Why the last request got no answer, if it did not. */
  trouble = "";
  #asked = 0;
  #taken = 0;

  /** Every answer under `listening/` brings the status up to date. @param {string} method @param {object} [body] */
  async ask(method, path = "", body = undefined) {
    const turn = ++this.#asked;
    try {
      const answer = await call(method, inProject(`listening/${path}`), body);
      if (turn > this.#taken) [this.status, this.#taken] = [{ ...this.status, ...answer }, turn];
      this.trouble = "";
      return answer;
    } catch (error) {
      this.trouble = error.status === 400 ? "" : error.message;
      throw error;
    } finally {
      changed();
    }
  }

  /** The same, where a failure needs no more than `trouble`. @type {(...args: Parameters<Server["ask"]>) => Promise<any>} */
  attempt(...args) {
    return this.ask(...args).catch(() => null);
  }
}

export const server = new Server();
