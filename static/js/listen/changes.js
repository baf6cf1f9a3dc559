/** Whatever changes something that the page shows says so here, and the page is drawn again. */
const changes = new EventTarget();

export const changed = () => changes.dispatchEvent(new Event("change"));

/** @param {() => void} draw */
export const onChange = (draw) => changes.addEventListener("change", draw);

/** Settles when `promise` does, or fails as soon as `signal` is aborted. @template T @param {Promise<T>} promise @param {AbortSignal} signal */
export function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Wait until `condition` holds, asking again after each change. @param {() => boolean} condition @param {AbortSignal} signal */
export async function until(condition, signal) {
  while (!condition()) await unlessAborted(new Promise((resolve) => changes.addEventListener("change", resolve, { once: true })), signal);
}
