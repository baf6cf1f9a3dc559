/** The only module that talks to the API. */

const TIMEOUT_MS = 20_000;

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if no answer came @param {any} [details] its JSON */
  constructor(message, status, details) {
    super(message);
    Object.assign(this, { status, details });
  }

  /** Whether the same request could work later. */
  get passing() {
    if (this.details?.code === "role") return false;
    return this.status === 0 || this.status >= 500 || [401, 403, 408, 429].includes(this.status);
  }
}

/** A URL under this page's project. @param {string} path @param {Record<string, any>} [query] */
export const inProject = (path, query) => document.body.dataset.api + path + (query ? `?${new URLSearchParams(query)}` : "");

export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";

/** A random UUID. `crypto.randomUUID` is missing on a site served over plain HTTP. */
export const newId = () =>
  "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16));

/**
 * @param {string} method
 * @param {string} url
 * @param {object | Blob | FormData} [body] a plain object is sent as JSON
 * @param {RequestInit} [options]
 * @returns {Promise<Response>} always a success: anything else is thrown as an ApiError
 */
export async function request(method, url, body, options = {}) {
  const isFile = body instanceof Blob || body instanceof FormData;
  const headers = { "X-CSRFToken": csrfToken(), "X-Earmark-Account": document.body.dataset.account };
  if (body && !isFile) headers["Content-Type"] = "application/json";
  const signal = isFile ? null : AbortSignal.timeout(TIMEOUT_MS);
  let response;
  try {
    response = await fetch(url, { method, headers, signal, body: isFile ? body : JSON.stringify(body), ...options });
  } catch {
    throw new ApiError("Earmark cannot be reached.", 0);
  }
  if (!response.ok) throw await failure(response);
  return response;
}

/** Like `request`, but returns the JSON of the answer, if it has any. @type {(...args: Parameters<typeof request>) => Promise<any>} */
export async function call(...args) {
  const response = await request(...args);
  const text = await response.text().catch(() => {
    throw new ApiError("The connection was lost.", 0);
  });
  return text ? JSON.parse(text) : null;
}

/** @param {Response} response */
async function failure(response) {
  const details = await response.json().catch(() => null);
  return new ApiError(details?.code === "role" ? details.detail : explain(response, details), response.status, details);
}

function explain(response, details) {
  if (response.status === 403) return "You are signed out. Sign in again in another tab.";
  if (response.status === 413) return "That is too large to send from a page. Use the command line.";
  const messages = (value) => (typeof value === "string" ? [value] : Object.values(value).flatMap(messages));
  return details ? messages(details).join(" ") : `The server failed (${response.status}).`;
}
